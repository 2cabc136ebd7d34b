/* See claims.h. */
#include "track/claims/claims.h"

#include "track/order/order.h"

CLAIMS_KERNELS(USE_KERNEL)

Contest contest_hits(Run *run, TrackSet *tracks, int32_t base, int32_t *highest) {
    const int32_t *order = order_by_quality(run, tracks);
    int32_t *rank;
    Claims *claims;
    SCRATCH(run, rank, tracks->count);
    SCRATCH(run, claims, tracks->count);
    LAUNCH(run, note_ranks, tracks->count, .order = order, .rank = rank, .claims = claims);
    const Bids bids = {rank, order, base};
    LAUNCH(run, claim_hits, tracks->count, .tracks = tracks->at, .row_hits = tracks->row_hits, .bids = bids,
           .highest = highest, .claims = claims);
    return (Contest){bids, claims};
}
