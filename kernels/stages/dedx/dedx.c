/* See dedx.h. */
#include "stages/dedx/dedx.h"

#include "stages/dedx/kernels.h"
#include "track/order/order.h"

DEDX_KERNELS(USE_KERNEL)

Dedx *measure_energy_loss(Chain *chain, const HitSet *hits, const TrackSet *tracks, const TrackFit *fits) {
    Dedx *dedx;
    TAKE_FILLED(chain, dedx, tracks->count, 0);
    if (!chain->context.settings.dedx || !chain->context.model.measured.charges) return dedx;
    const int32_t *order = order_by_rows(chain, hits, tracks);
    LAUNCH(chain, measure_dedx, tracks->count, .source = source_of(hits, tracks), .fits = fits, .order = order,
           .charges = hits->charges, .dedx = dedx);
    RELEASE(chain, order);
    return dedx;
}
