/* The kernels of the rebuild. */
#ifndef TPC_REBUILD_KERNELS_H
#define TPC_REBUILD_KERNELS_H

#include "track/claims/kernels.h"
#include "track/search/search_start.h"
#include "track/sets/removal.h"

typedef struct {
    TrackSource old;
    const int32_t *order;
    SearchStart *starts;
    Track *tracks; /* one that cannot be started has NONE for its rows */
} StartRebuild;

typedef struct {
    TrackView old, found;
    Track *tracks; /* get their ends and their score */
    uint8_t *keeps_old;
    int32_t *rows;
    Removal *removals;
} CompareHits;

typedef struct {
    TrackView old, found;
    const uint8_t *keeps_old;
    const int32_t *rows_before;
    TrackSet made;
} AdoptHits;

/* For the kernels that follow the first round of bidding. */
typedef struct {
    Bids bids;
    int32_t *highest;     /* per hit */
    const Claims *claims; /* of the first round */
    TrackSet tracks;
    Hit *hits; /* get their `shared` bit */
    Removal *removals;
} SettleHits;

typedef struct {
    Track *tracks;
    Removal *removals;
} RemoveShortTracks;

#define REBUILD_KERNELS(X)                                                                                             \
    X(start_rebuild, LANES, StartRebuild)                                                                              \
    X(rebuild_tracks, QUEUE, FollowStarts)                                                                             \
    X(compare_hits, TEAM, CompareHits)                                                                                 \
    X(adopt_hits, TEAM, AdoptHits)                                                                                     \
    X(remove_clones, ITEM, SettleHits)                                                                                 \
    X(settle_hits, ITEM, SettleHits)                                                                                   \
    X(remove_short_tracks, ITEM, RemoveShortTracks)

#endif
