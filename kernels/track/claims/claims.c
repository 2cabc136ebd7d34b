/* See claims.h. */
#include "track/claims/claims.h"

#include "track/order/order.h"

CLAIMS_KERNELS(USE_KERNEL)

Contest contest_hits(Chain *chain, TrackSet *tracks, int32_t base, int32_t *highest) {
    const Ranking ranking = rank_by_quality(chain, tracks);
    const Bids bids = {ranking.rank, ranking.track_of_rank, base};
    Claims *claims;
    TAKE_FILLED(chain, claims, tracks->count, 0);
    LAUNCH(chain, claim_hits, tracks->count, .tracks = tracks->at, .row_hits = tracks->row_hits, .bids = bids,
           .highest = highest, .claims = claims);
    return (Contest){bids, claims};
}

void release_contest(Chain *chain, const Contest *contest) {
    RELEASE(chain, contest->bids.rank, contest->bids.track_of_rank, contest->claims);
}
