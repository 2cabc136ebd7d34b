/* Stage 5: the last fit. It leaves `fits`, and `order` for the kernels that go through the same rows after it. */
#include "stage.h"

void fit_final_tracks(Chain *chain) {
    Work *w = &chain->work;
    if (chain->want & TPC_WANT_CLUSTER_OWNERS) TAKE_FILLED(chain, owners, w->hit_count, 0);
    if (wants_history(chain)) TAKE_FILLED(chain, slot_residual, 4 * (int64_t)w->tracks.slots_used, 0);
    TAKE_FILLED(chain, fits, w->tracks.count, 0);
    order_by_rows(chain);
    LAUNCH(chain, fit_tracks, w->tracks.count);
    w->judged = true;
}
