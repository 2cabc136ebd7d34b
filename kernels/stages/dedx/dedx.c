/* See dedx.h. */
#include "stages/dedx/dedx.h"

#include "stages/dedx/kernels.h"

DEDX_KERNELS(USE_KERNEL)

Dedx *measure_energy_loss(Chain *chain, const HitSet *hits, const TrackSet *tracks, const TrackFit *fits,
                          const int32_t *order) {
    Dedx *dedx;
    TAKE_FILLED(chain, dedx, tracks->count, 0);
    if (!chain->context.settings.dedx || !chain->context.model.measured.charges) return dedx;
    LAUNCH(chain, measure_dedx, tracks->count, .source = source_of(hits, tracks), .fits = fits, .order = order,
           .charges = hits->charges, .dedx = dedx);
    return dedx;
}
