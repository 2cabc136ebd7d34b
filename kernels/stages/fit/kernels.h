/* The kernel of the last fit. */
#ifndef TPC_FIT_KERNELS_H
#define TPC_FIT_KERNELS_H

#include "track/sets/records.h"

typedef struct {
    TrackSource source;
    const int32_t *order;
    TrackSet judged; /* the source's tracks: their hits get the fit's verdict */
    TrackFit *fits;
    int32_t with_residuals;
    Residual *residuals; /* per row of the pool */
} FitTracks;

#define FIT_KERNELS(X) X(fit_tracks, LANES, FitTracks)

#endif
