/* See attach.h. */
#include "stages/attach/attach.h"

#include "stages/attach/kernels.h"
#include "track/order/order.h"

ATTACH_KERNELS(USE_KERNEL)

ClusterOwners attach_clusters(Run *run, const HitSet *hits, const TrackSet *legs, const TrackFit *fits,
                              const uint32_t *track_of) {
    STAGE(run, "finish");
    const TrackSource source = source_of(hits, legs);
    const int32_t *order = order_by_rows(run, hits, legs);
    int32_t *hit_owners;
    SCRATCH_FILLED(run, hit_owners, hits->count, 0);
    LAUNCH(run, claim_track_hits, legs->count, .source = source, .order = order, .fits = fits, .owners = hit_owners);
    if (run->context.settings.follow_loopers != LOOPERS_OFF)
        LAUNCH(run, follow_loopers, legs->count, .source = source, .order = order, .fits = fits, .owners = hit_owners);
    ClusterOwners owners;
    TAKE(run, owners.track, hits->count);
    TAKE(run, owners.kind, hits->count);
    LAUNCH(run, classify_clusters, hits->count, .owners = hit_owners, .cluster_of = hits->cluster_of,
           .track_of = track_of, .cluster_track = owners.track, .cluster_class = owners.kind);

    return owners;
}
