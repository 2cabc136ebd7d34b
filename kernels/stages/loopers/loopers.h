/* Stage loopers: joins the legs of particles that curl in the gas. */
#ifndef TPC_LOOPERS_LOOPERS_H
#define TPC_LOOPERS_LOOPERS_H

#include "track/pairing/pairing.h"
#include "track/track_set.h"

typedef struct {
    PairLinks links; /* from leg to leg, towards lower z */
    PairList pairs;  /* every candidate, with its verdict */
} JoinedLegs;

/* If the setting merge_loopers is off, no leg has a link. */
JoinedLegs join_looper_legs(Chain *chain, const TrackSet *legs, const TrackFit *fits);

#endif
