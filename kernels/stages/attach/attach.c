/* See attach.h. */
#include "stages/attach/attach.h"

#include "stages/attach/kernels.h"
#include "track/order/order.h"

ATTACH_KERNELS(USE_KERNEL)

ClusterOwners attach_clusters(Chain *chain, const HitSet *hits, const TrackSet *legs, const TrackFit *fits,
                              const uint32_t *track_of) {
    const TrackSource source = source_of(hits, legs);
    const int32_t *order = order_by_rows(chain, hits, legs);
    int32_t *hit_owners;
    TAKE_FILLED(chain, hit_owners, hits->count, 0);
    LAUNCH(chain, claim_track_hits, legs->count, .source = source, .order = order, .fits = fits, .owners = hit_owners);
    if (chain->context.settings.follow_loopers != LOOPERS_OFF)
        LAUNCH(chain, follow_loopers, legs->count, .source = source, .order = order, .fits = fits,
               .owners = hit_owners);
    ClusterOwners owners;
    TAKE(chain, owners.track, hits->count);
    TAKE(chain, owners.kind, hits->count);
    LAUNCH(chain, classify_clusters, hits->count, .owners = hit_owners, .cluster_of = hits->cluster_of,
           .track_of = track_of, .cluster_track = owners.track, .cluster_class = owners.kind);
    RELEASE(chain, order, hit_owners);
    return owners;
}
