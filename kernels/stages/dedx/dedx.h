/* Stage dedx: each track's specific energy loss. */
#ifndef TPC_DEDX_DEDX_H
#define TPC_DEDX_DEDX_H

#include "stages/dedx/kernels.h"
#include "track/sets/track_set.h"

typedef struct {
    MeasureDedx arguments;
    Arrival done; /* NULL unless the kernel is at work already */
} DedxJob;

/* After the last fit. The work may go on beside later kernels, so these must leave the arguments alone until its end.
 */
DedxJob begin_dedx(Run *run, const HitSet *hits, const TrackSet *tracks, const TrackFit *fits, const int32_t *order);
/* Per track. All are 0 if the setting dedx is off, or if charges were not measured. */
const Dedx *end_dedx(Run *run, const DedxJob *job);

#endif
