/* See dedx.h. */
#include "stages/dedx/dedx.h"

DEDX_KERNELS(USE_KERNEL)

const Dedx *measure_dedx(Run *run, const HitSet *hits, const TrackSet *tracks, const TrackFit *fits) {
    STAGE(run, "finish");
    Dedx *dedx;
    TAKE_FILLED(run, dedx, tracks->count, 0);
    if (!run->context.settings.dedx || !run->context.model.measured.charges) return dedx;
    LAUNCH(run, measure_dedx, tracks->count, .source = source_of(hits, tracks), .fits = fits, .charges = hits->charges,
           .dedx = dedx);
    return dedx;
}
