/* The contest of tracks for their hits. */
#ifndef TPC_TRACK_CLAIMS_CLAIMS_H
#define TPC_TRACK_CLAIMS_CLAIMS_H

#include "track/claims/kernels.h"
#include "track/sets/track_set.h"

typedef struct {
    Bids bids;
    const Claims *claims; /* per track */
} Contest;

/* Raises `highest`, which has the highest bid for each hit or 0, to the tracks' bids: `base` plus their rank by score.
 * Tracks lose the other parts of a crossing that go to a better one. It is quickest if neighbours in the set are so in
 * space. The contest is the caller's scratch. */
Contest contest_hits(Run *run, TrackSet *tracks, int32_t base, int32_t *highest);

#endif
