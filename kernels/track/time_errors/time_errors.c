/* See time_errors.h. */
#include "track/time_errors/time_errors.h"

#include "track/time_errors/kernels.h"

TIME_ERRORS_KERNELS(USE_KERNEL)

void add_time_errors(Run *run, const HitSet *hits, const TrackSet *tracks, const float *errors, TrackFit *fits) {
    STAGE(run, "fit");
    if (run->context.has_distortion)
        LAUNCH(run, spread_time_errors, tracks->count, .source = source_of(hits, tracks), .errors = errors,
               .fits = fits);
}
