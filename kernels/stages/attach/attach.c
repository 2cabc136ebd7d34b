/* See attach.h. */
#include "stages/attach/attach.h"

#include "track/order/order.h"

ATTACH_KERNELS(USE_KERNEL)

Owners claim_listed_hits(Run *run, const TrackSet *legs, const TrackFit *fits, Flights flights, int32_t hit_count) {
    STAGE(run, "finish");
    if (legs->count >= OWNER_LEGS)
        device_fail(run->device, TPC_NO_RESOURCE, "the event is too large: it has 2^27 legs or more");
    Owners owners = {0};
    TAKE_FILLED(run, owners.of_hit, hit_count, NO_OWNER);
    TAKE(run, owners.mark, legs->count);
    TAKE_FILLED(run, owners.won, legs->count, 0);
    LAUNCH(run, mark_legs, legs->count, .fits = fits, .flights = flights, .owners = owners);
    LAUNCH(run, claim_leg_hits, legs->count, .legs = VIEW_OF(*legs), .owners = owners);
    return owners;
}

static void claim_looper_paths(Run *run, const HitSet *hits, const TrackSet *legs, const TrackFit *fits,
                               Flights flights, const Owners *owners) {
    const int32_t ends = LEG_ENDS * legs->count;
    const SortPairs pairs = take_sort_pairs(run, ends);
    float *length;
    SCRATCH(run, length, ends);
    LAUNCH(run, key_loopers, ends, .legs = VIEW_OF(*legs), .fits = fits, .flights = flights, .length = length,
           .out = pairs);
    const int32_t *order = sorted_order(run, pairs, ends, LOOPER_KEY_BITS);
    LAUNCH(run, follow_loopers, ends, .source = source_of(hits, legs), .fits = fits, .order = order, .length = length,
           .owners = *owners);
}

void attach_other_hits(Run *run, HitSet *hits, const TrackSet *legs, const TrackFit *fits, Flights flights,
                       Owners *owners) {
    STAGE(run, "finish");
    const Planes planes = planes_in(hits->starts, ALL_SECTORS);
    TAKE(run, owners->fate, hits->count);
    LAUNCH_PLANES(run, judge_hits, &planes, .hits = index_of(hits), .tags = hits->tags, .owners = *owners);
    if (run->context.settings.follow_loopers != LOOPERS_OFF) claim_looper_paths(run, hits, legs, fits, flights, owners);
    LAUNCH(run, protect_gaps, legs->count, .source = source_of(hits, legs), .owners = *owners);
}

ClusterOwners list_cluster_owners(Run *run, const HitSet *hits, const Owners *owners, const uint32_t *track_of) {
    STAGE(run, "finish");
    ClusterOwners listed;
    TAKE(run, listed.track, hits->count);
    TAKE(run, listed.kind, hits->count);
    TAKE(run, listed.fate, hits->count);
    LAUNCH(run, classify_clusters, hits->count, .owners = *owners, .cluster_of = hits->cluster_of, .track_of = track_of,
           .out = listed);
    return listed;
}
