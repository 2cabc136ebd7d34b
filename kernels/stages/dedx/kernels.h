/* The kernels of dE/dx. */
#ifndef TPC_DEDX_KERNELS_H
#define TPC_DEDX_KERNELS_H

#include "track/sets/records.h"

typedef struct {
    TrackSource source;
    const TrackFit *fits;
    const int32_t *charges, *previous;
    Dedx *dedx;
} MeasureDedx;

#define DEDX_KERNELS(X) X(measure_dedx, LANES, MeasureDedx) X(measure_corrected_dedx, LANES, MeasureDedx)

#endif
