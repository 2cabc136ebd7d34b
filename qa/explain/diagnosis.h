/* Everything that the history holds about one track or one particle, and what went wrong with it. */
#ifndef QA_EXPLAIN_DIAGNOSIS_H
#define QA_EXPLAIN_DIAGNOSIS_H

#include "qa/explain/causes.h"

/* A track alone, or a particle with all its tracks, of which `track` comes first (TPC_NONE: its best). */
typedef struct {
    uint32_t track, particle;
} Subject;

#define NO_SUBJECT ((Subject){TPC_NONE, TPC_NONE})

typedef struct {
    Subject subject;
    uint32_t track, particle; /* the subject's first track and its particle, or TPC_NONE */
    Numbers tracks;
    Numbers sector_tracks; /* of these tracks, and those of a particle that ended up elsewhere */
    Numbers pairs;  /* every candidate pair of these sector tracks; wrong decisions first, then by verdict and chi2 */
    String finding; /* the diagnosis in a sentence or two; empty without truth */
    TpcCause cause; /* of a split, a loss or a wrong merge; its pair, if it has one, is the first of `pairs` */
} Diagnosis;

/* Fails if there is no such track or particle. After a failure there is nothing to free. */
bool diagnosis_compile(Diagnosis *diagnosis, const HistoryIndex *index, Subject subject, TpcError *error);
/* Likewise, for a list of the particles with these FAULT_ bits: one that has other faults too tells of those asked. */
bool diagnosis_of_fault(Diagnosis *diagnosis, const HistoryIndex *index, Subject subject, unsigned faults,
                        TpcError *error);
void diagnosis_free(Diagnosis *diagnosis);
static inline bool diagnosis_empty(const Diagnosis *diagnosis) {
    return diagnosis->track == TPC_NONE && diagnosis->particle == TPC_NONE;
}

/* Counts the causes of the particles with one of the FAULT_ bits. Each takes a pass over the history, so of more than
 * MOST_DIAGNOSED particles an even sample is taken. */
enum { MOST_DIAGNOSED = 4000 };
bool diagnosis_tally(CauseTally *tally, const HistoryIndex *index, unsigned faults, TpcError *error);

bool subject_check_truth(const HistoryIndex *index, TpcError *error);
bool subject_check(const HistoryIndex *index, Subject subject, TpcError *error);
/* The position of a number in a list, or -1. */
int numbers_find(Numbers numbers, uint32_t number);

/* True if the pair should have gone the other way: it left a particle on two tracks, or joined two particles. */
bool pair_misjudged(const HistoryIndex *index, const TpcMergePair *pair);

#endif
