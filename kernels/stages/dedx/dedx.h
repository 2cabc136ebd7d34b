/* Stage dedx: each track's specific energy loss. */
#ifndef TPC_DEDX_DEDX_H
#define TPC_DEDX_DEDX_H

#include "track/track_set.h"

/* Per track, after the last fit. All are 0 if the setting dedx is off, or if charges were not measured. */
Dedx *measure_energy_loss(Chain *chain, const HitSet *hits, const TrackSet *tracks, const TrackFit *fits,
                          const int32_t *order);

#endif
