/* Stage loopers: joins the legs of particles that turn round, by curling or by passing through the TPC. */
#ifndef TPC_LOOPERS_LOOPERS_H
#define TPC_LOOPERS_LOOPERS_H

#include "context/contract.h"
#include "stages/loopers/kernels.h"
#include "track/pairing/pairing.h"
#include "track/sets/track_set.h"

typedef struct {
    Flights flights;
    PairList pairs;            /* every candidate, with its verdict */
    const int32_t *beam_turns; /* per cell of beam_turns.h */
} JoinedLegs;

/* If the setting merge_loopers is off, each leg is a flight of its own. */
JoinedLegs join_looper_legs(Run *run, const TrackSet *legs, const TrackFit *fits);

Breach breach_of_loopers(Audit *audit, TrackSet legs, JoinedLegs joined);

#endif
