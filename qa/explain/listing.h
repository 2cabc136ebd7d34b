/* The lists that `explain --find` prints and the viewer steps through. */
#ifndef QA_EXPLAIN_LISTING_H
#define QA_EXPLAIN_LISTING_H

#include <math.h>

#include "qa/explain/changes.h"
#include "qa/explain/suspects.h"

#define LIST_NAMES "lost|split|mismerged|suspects|changed|worse|better"
typedef enum { LIST_LOST, LIST_SPLIT, LIST_MISMERGED, LIST_SUSPECTS, LIST_CHANGED, LIST_WORSE, LIST_BETTER } ListKind;

enum { ANY_SECTOR = -1 };

/* It goes by the particle if the subject is one, and else by the track. */
typedef struct {
    float min_pt, max_pt;
    int sector;     /* in which it has a cluster */
    bool primaries; /* a track counts as one if it points to the beam line */
} ListFilter;

#define NO_LIST_FILTER ((ListFilter){0, INFINITY, ANY_SECTOR, false})

typedef struct {
    const HistoryIndex *index;
    const Changes *changes;
    ListKind kind;
    Suspects suspects;
    Numbers entries; /* particles with a fault, or positions among the suspects or the changes */
} Listing;

/* It points to the index and the changes. After a failure there is nothing to close. */
bool listing_open(Listing *listing, const HistoryIndex *index, const Changes *changes, ListKind kind, ListFilter filter,
                  TpcError *error);
void listing_close(Listing *listing);

Subject listing_subject(const Listing *listing, uint32_t position);
bool listing_diagnose(Diagnosis *diagnosis, const Listing *listing, uint32_t position, TpcError *error);

/* Counts the causes of a list of faults. Each takes a pass over the history, so of more than MOST_DIAGNOSED particles
 * an even sample is taken. */
enum { MOST_DIAGNOSED = 4000 };
bool listing_causes(CauseTally *tally, const Listing *listing, TpcError *error);

/* The suspects of one grade, or the changes of one kind. They follow each other in the list. */
typedef struct {
    String what;
    uint32_t count;
    int expected_percent; /* of suspects: so many were real on the simulation */
    uint32_t real;        /* and so many are here, if there is truth */
} ListGroup;

/* The group that begins at a position. */
ListGroup listing_group(const Listing *listing, uint32_t first);

#endif
