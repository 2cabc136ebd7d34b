/* See fit.h. */
#include "stages/fit/fit.h"

#include "stages/fit/kernels.h"
#include "track/order/order.h"

FIT_KERNELS(USE_KERNEL)

FittedTracks fit_final_tracks(Run *run, const HitSet *hits, TrackSet *tracks, TrackFit *fits, FitDetail detail) {
    STAGE(run, "fit");
    FittedTracks fitted = {.fits = fits};
    if (detail == WITH_RESIDUALS) TAKE_FILLED(run, fitted.residuals, tracks->rows_used, 0);

    const int32_t *order = order_by_rows(run, hits, tracks);
    LAUNCH(run, fit_tracks, tracks->count, .source = source_of(hits, tracks), .order = order, .judged = *tracks,
           .fits = fitted.fits, .with_residuals = detail == WITH_RESIDUALS, .residuals = fitted.residuals);
    return fitted;
}
