/* See dedx.h. */
#include "stages/dedx/dedx.h"

DEDX_KERNELS(USE_KERNEL)

const Dedx *measure_dedx(Run *run, const HitSet *hits, const TrackSet *legs, const TrackFit *fits, Paths flights) {
    STAGE(run, "finish");
    Dedx *dedx;
    TAKE_FILLED(run, dedx, legs->count, 0);
    if (!run->context.settings.dedx || !run->context.model.measured.charges) return dedx;
    LAUNCH(run, measure_dedx, legs->count, .source = source_of(hits, legs), .fits = fits, .charges = hits->charges,
           .previous = flights.previous, .dedx = dedx);
    return dedx;
}
