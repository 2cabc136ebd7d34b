/* Stage dedx: each track's specific energy loss. */
#ifndef TPC_DEDX_DEDX_H
#define TPC_DEDX_DEDX_H

#include "context/contract.h"
#include "stages/dedx/kernels.h"
#include "track/sets/track_set.h"

Breach breach_of_dedx(Audit *audit, TrackSet legs, const Dedx *dedx);

/* Per leg, but only for those that begin a flight. All are 0 if the setting dedx is off, or if charges were not
 * measured. */
const Dedx *measure_dedx(Run *run, const HitSet *hits, const TrackSet *legs, const TrackFit *fits, Paths flights);

#endif
