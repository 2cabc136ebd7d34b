/* The kernel that turns errors of time into errors of the parameters. */
#ifndef TPC_TIME_ERRORS_KERNELS_H
#define TPC_TIME_ERRORS_KERNELS_H

#include "track/sets/records.h"

typedef struct {
    TrackSource source;
    const float *errors;
    TrackFit *fits;
} SpreadTimeErrors;

#define TIME_ERRORS_KERNELS(X) X(spread_time_errors, LANES, SpreadTimeErrors)

#endif
