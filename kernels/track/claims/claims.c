/* See claims.h. */
#include "track/claims/claims.h"

#include "track/order/order.h"

CLAIMS_KERNELS(USE_KERNEL)

Contest contest_hits(Chain *chain, TrackSet *tracks, int32_t base, int32_t *highest) {
    const int32_t *order = order_by_quality(chain, tracks);
    int32_t *rank;
    Claims *claims;
    TAKE(chain, rank, tracks->count);
    TAKE(chain, claims, tracks->count);
    LAUNCH(chain, note_ranks, tracks->count, .order = order, .rank = rank, .claims = claims);
    const Bids bids = {rank, order, base};
    LAUNCH(chain, claim_hits, tracks->count, .tracks = tracks->at, .row_hits = tracks->row_hits, .bids = bids,
           .highest = highest, .claims = claims);
    return (Contest){bids, claims};
}

void release_contest(Chain *chain, const Contest *contest) {
    RELEASE(chain, contest->bids.rank, contest->bids.track_of_rank, contest->claims);
}
