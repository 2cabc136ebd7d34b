/* The kernels of the rebuild. */
#ifndef TPC_REBUILD_KERNELS_H
#define TPC_REBUILD_KERNELS_H

#include "track/claims/kernels.h"
#include "track/removal.h"

typedef struct {
    TrackSource old;
    const int32_t *order;
    TrackWriter made;
    Removal *removals;
} RebuildTracks;

/* For the kernels that follow the first round of bidding. */
typedef struct {
    Bids bids;
    int32_t *highest; /* per hit */
    TrackSet tracks;
    Hit *hits; /* get their `shared` bit */
    Removal *removals;
} Contest;

typedef struct {
    Track *tracks;
    Removal *removals;
} RemoveShortTracks;

typedef struct {
    TrackView tracks;
    int32_t *counts;
} CountCandidates;

/* A candidate's `cluster` is a hit until mark_candidates. */
typedef struct {
    TrackView tracks;
    const int32_t *first_candidate;
    TpcCandidate *candidates;
} ListCandidates;

typedef struct {
    TrackView tracks;
    const int32_t *cluster_of;
    TpcCandidate *candidates;
} MarkCandidates;

#define REBUILD_KERNELS(X)                                                                                             \
    X(rebuild_tracks, LANES, RebuildTracks)                                                                            \
    X(remove_clones, ITEM, Contest)                                                                                    \
    X(settle_hits, ITEM, Contest)                                                                                      \
    X(remove_short_tracks, ITEM, RemoveShortTracks)                                                                    \
    X(count_candidates, ITEM, CountCandidates)                                                                         \
    X(list_candidates, ITEM, ListCandidates)                                                                           \
    X(mark_candidates, ITEM, MarkCandidates)

#endif
