/* The kernels that settle which track gets a hit. */
#ifndef TPC_TRACK_CLAIMS_KERNELS_H
#define TPC_TRACK_CLAIMS_KERNELS_H

#include "track/hit.h"
#include "track/records.h"

/* A track's bid is `base` plus its rank. */
typedef struct {
    const int32_t *rank;
    int32_t base;
} Bids;

/* Whether a track may bid for the further parts of a crossing that an earlier sector track has taken. */
typedef enum { FREE_PARTS_ONLY, ALL_PARTS } Parts;

typedef struct {
    TrackView tracks;
    const int32_t *order;
    const Hit *hits;
    Parts parts;
    Bids bids;
    int32_t *highest;
} ClaimHits;

typedef struct {
    const Track *tracks;
    const int32_t *order;
    Bids bids;
    const int32_t *highest;
    RowHit *row_hits;
} MarkLosses;

#define CLAIMS_KERNELS(X)                                                                                              \
    X(claim_hits, TEAM, ClaimHits)                                                                                     \
    X(mark_losses, TEAM, MarkLosses)

#endif
