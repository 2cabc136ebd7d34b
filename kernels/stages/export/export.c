/* See export.h. */
#include "stages/export/export.h"

#include "track/order/order.h"
#include "track/sets/time_key.h"

EXPORT_KERNELS(USE_KERNEL)

static Listing place_hits(Run *run, const LegSet *set, const int32_t *first_leg, int32_t count) {
    const int32_t legs = set->legs.count;
    Listing listing = {.count = count};
    device_copy(run->device, TAKE(run, listing.first_leg, count), first_leg, (uint64_t)count * sizeof *first_leg);
    TAKE(run, listing.track_offset, count + 1);
    TAKE(run, listing.track_of, legs);
    TAKE(run, listing.leg_offset, legs);
    TAKE(run, listing.leg_role, legs);
    int32_t *leg_hits;
    SCRATCH(run, leg_hits, legs);
    LAUNCH(run, count_leg_hits, legs, .set = *set, .leg_hits = leg_hits, .listing = listing);
    LAUNCH(run, count_track_hits, count, .flights = set->flights, .leg_hits = leg_hits, .listing = listing);
    listing.hit_count = device_scan(run->device, listing.track_offset, count);
    LAUNCH(run, place_legs, count, .flights = set->flights, .leg_hits = leg_hits, .listing = listing);
    return listing;
}

Listing list_tracks(Run *run, const LegSet *set) {
    STAGE(run, "finish");
    const SortPairs by_time = take_sort_pairs(run, set->legs.count);
    Counter *tracks = take_counter(run);
    LAUNCH(run, key_by_time, set->legs.count, .set = *set, .out = by_time, .tracks = tracks);
    const int32_t *first_leg = sorted_order(run, by_time, set->legs.count, KEY_TIME_BITS + 1);
    return place_hits(run, set, first_leg, (int32_t)read_counter(run, tracks));
}

Listing list_as_they_are(Run *run, const LegSet *set) {
    OWN_SCRATCH(run);
    int32_t *numbers;
    LAUNCH(run, number_tracks, set->legs.count, .order = SCRATCH(run, numbers, set->legs.count));
    return place_hits(run, set, numbers, set->legs.count);
}

void release_listing(Run *run, const Listing *listing) {
    RELEASE(run, listing->first_leg, listing->track_offset, listing->track_of, listing->leg_offset, listing->leg_role);
}

void export_tracks(Run *run, const LegSet *set, const Listing *listing, const TpcTracks *out) {
    STAGE(run, "finish");
    const ExportTracks args = {*set, *listing, *out};
    device_fill(run->device, out->hit_offset, 0, sizeof *out->hit_offset);
    if (set->progress != HIT_LISTS_ONLY) LAUNCH_WITH(run, export_fits, listing->count, args);
    LAUNCH_WITH(run, export_tracks, listing->count, args);
}

void export_trd_matches(Run *run, const LegSet *set, const TrdMatch *matches, const Listing *listing,
                        const TpcTracks *out) {
    STAGE(run, "finish");
    LAUNCH(run, export_trd_matches, listing->count, .tracks = {*set, *listing, *out}, .matches = matches);
}

void export_dedx(Run *run, const Dedx *dedx, const Listing *listing, const TpcTracks *out) {
    STAGE(run, "finish");
    LAUNCH(run, export_dedx, listing->count, .dedx = dedx, .first_leg = listing->first_leg, .out = *out);
}

void count_collision_tracks(Run *run, const TpcTracks *tracks, TpcCollision *collisions) {
    STAGE(run, "finish");
    LAUNCH(run, count_collision_tracks, (int64_t)tracks->count, .collision = tracks->collision,
           .collisions = collisions);
}

void export_hit_clusters(Run *run, const HitSet *hits, const LegSet *set, const Listing *listing,
                         const TpcTracks *out) {
    STAGE(run, "finish");
    LAUNCH(run, export_hit_clusters, set->legs.count, .set = *set, .listing = *listing, .cluster_of = hits->cluster_of,
           .hit_cluster = out->hit_cluster);
}

void export_hit_states(Run *run, const LegSet *set, const Listing *listing, const TpcTracks *out) {
    STAGE(run, "finish");
    LAUNCH(run, export_hit_states, set->legs.count, .set = *set, .listing = *listing, .hit_state = out->hit_state);
}

Residual *export_residuals(Run *run, const Residual *of_rows, const LegSet *set, const Listing *listing) {
    STAGE(run, "finish");
    Residual *of_hits;
    TAKE(run, of_hits, listing->hit_count);
    LAUNCH(run, export_residuals, set->legs.count, .set = *set, .listing = *listing, .row_residuals = of_rows,
           .hit_residuals = of_hits);
    return of_hits;
}
