/* See dedx.h. */
#include "stages/dedx/dedx.h"

DEDX_KERNELS(USE_KERNEL)

static bool needs_corrections(const Run *run) {
    for (int chamber = 0; chamber < TPC_CHAMBERS; chamber++)
        if (run->geometry.per_chamber_gain[chamber] != 1) return true;
    return run->context.has_distortion || run->context.has_pad_gains;
}

const Dedx *measure_dedx(Run *run, const HitSet *hits, const TrackSet *legs, const TrackFit *fits, Paths flights) {
    STAGE(run, "finish");
    Dedx *dedx;
    TAKE_FILLED(run, dedx, legs->count, 0);
    if (!run->context.settings.dedx || !run->context.model.measured.charges) return dedx;
    const MeasureDedx arguments = {source_of(hits, legs), fits, hits->charges, flights.previous, dedx};
    if (needs_corrections(run))
        LAUNCH_WITH(run, measure_corrected_dedx, legs->count, arguments);
    else
        LAUNCH_WITH(run, measure_dedx, legs->count, arguments);
    return dedx;
}
