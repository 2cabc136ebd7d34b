/* See refit.h. */
#include "stages/refit/refit.h"

#include "stages/refit/kernels.h"
#include "track/order/order.h"
#include "track/time_errors/time_errors.h"

REFIT_KERNELS(USE_KERNEL)

/* The pool is first taken for one empty row in so many hits. */
enum { HITS_PER_EMPTY_ROW = 4 };

static TrackSet load_tracks(Run *run, const HitSet *hits, const TpcTracks *stored, int32_t count, TrackFit *fits) {
    OWN_SCRATCH(run);
    int32_t *hit_of;
    SCRATCH(run, hit_of, hits->count);
    LAUNCH(run, index_clusters, hits->count, .cluster_of = hits->cluster_of, .hit_of = hit_of);
    int32_t *listings;
    SCRATCH_FILLED(run, listings, hits->count, 0);
    LAUNCH(run, mark_shared_hits, (int64_t)stored->hit_count, .hit_cluster = stored->hit_cluster,
           .hit_state = stored->hit_state, .hit_of = hit_of, .listings = listings, .hits = hits->at);

    TrackWriter made = begin_tracks(run, count, (int64_t)(stored->hit_count + stored->hit_count / HITS_PER_EMPTY_ROW));
    do {
        LAUNCH(run, load_stored_tracks, count, .stored = *stored, .plane_start = hits->starts.on_device,
               .hit_of = hit_of, .made = made, .fits = fits);
    } while (!tracks_fitted(run, &made));

    return made.set;
}

void refit_stored_tracks(Run *run, const HitSet *hits, const TpcTracks *arrays) {
    STAGE(run, "refit");
    const int32_t count = checked_count(run, (int64_t)arrays->count);
    TrackFit *fits;
    SCRATCH_FILLED(run, fits, count, 0);
    TrackSet tracks = load_tracks(run, hits, arrays, count, fits);
    const int32_t *order = order_by_rows(run, hits, &tracks);
    LAUNCH(run, refit_tracks, count, .source = source_of(hits, &tracks), .order = order, .row_hits = tracks.row_hits,
           .fits = fits);
    add_time_errors(run, hits, &tracks, arrays->time0_error, fits);
    LAUNCH(run, export_refits, count, .fits = fits, .out = *arrays);

    release_tracks(run, &tracks);
}
