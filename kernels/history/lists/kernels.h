/* The kernels that list links, seeds and candidates for the history. */
#ifndef TPC_LISTS_KERNELS_H
#define TPC_LISTS_KERNELS_H

#include "stages/sector/kernels.h"

typedef struct {
    Origins origins;
    int32_t first_hit;
    const int32_t *up, *cluster_of;
    uint32_t *cluster_link;
} RecordLinks;

/* Seeds are listed in the order of their first hits. */
enum { FIRST_HIT_KEY_BITS = 31 };

typedef struct {
    SegmentList segments;
    const int32_t *plane_start;
    Origins origins;
    SortPairs sort;
    Counter *seeds, *rows;
    TrackWriter made;
} RecordSeeds;

typedef struct {
    TrackView tracks;
    int32_t *counts;
} CountCandidates;

typedef struct {
    TrackView tracks;
    const int32_t *first_candidate;
    TpcCandidate *candidates;
    int32_t *hits; /* per candidate */
} ListCandidates;

typedef struct {
    TrackView tracks;
    const int32_t *hits, *cluster_of;
    TpcCandidate *candidates;
} MarkCandidates;

#define LISTS_KERNELS(X)                                                                                               \
    X(record_links, ITEM, RecordLinks)                                                                                 \
    X(key_seeds, ITEM, RecordSeeds)                                                                                    \
    X(record_seeds, ITEM, RecordSeeds)                                                                                 \
    X(count_candidate_hits, ITEM, CountCandidates)                                                                     \
    X(list_candidate_hits, ITEM, ListCandidates)                                                                       \
    X(mark_candidates, ITEM, MarkCandidates)

#endif
