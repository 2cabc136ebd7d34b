/* The contest of tracks for their hits. */
#ifndef TPC_TRACK_CLAIMS_CLAIMS_H
#define TPC_TRACK_CLAIMS_CLAIMS_H

#include "track/claims/kernels.h"
#include "track/hit_set.h"
#include "track/track_set.h"

/* Raises `highest`, which has the highest bid for each hit or 0, to the tracks' bids. Then marks the hits that each
 * track has lost. `order` is that of order_by_place. */
void contest_hits(Chain *chain, const HitSet *hits, TrackSet *tracks, const int32_t *order, Bids bids, Parts parts,
                  int32_t *highest);

#endif
