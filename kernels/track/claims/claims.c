/* See claims.h. */
#include "track/claims/claims.h"

CLAIMS_KERNELS(USE_KERNEL)

void contest_hits(Chain *chain, const HitSet *hits, TrackSet *tracks, const int32_t *order, Bids bids, Parts parts,
                  int32_t *highest) {
    LAUNCH(chain, claim_hits, tracks->count, .tracks = VIEW_OF(*tracks), .order = order, .hits = hits->at,
           .parts = parts, .bids = bids, .highest = highest);
    LAUNCH(chain, mark_losses, tracks->count, .tracks = tracks->at, .order = order, .bids = bids, .highest = highest,
           .row_hits = tracks->row_hits);
}
