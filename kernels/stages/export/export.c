/* See export.h. */
#include "stages/export/export.h"

#include "track/order/order.h"
#include "track/sets/time_key.h"

EXPORT_KERNELS(USE_KERNEL)

/* Where each leg's hits go, and how they are listed. */
typedef struct {
    int32_t *offset, *listing;
} LegPlaces;

/* The table of the `count` tracks that begin with the legs of `first_leg`, with what their fits give. */
static TrackTable begin_table(Run *run, const LegSet *set, int32_t *first_leg, int64_t count) {
    TrackTable table = take_table(run, count, set->progress == FINISHED);
    table.first_leg = first_leg;
    if (set->progress != HIT_LISTS_ONLY)
        LAUNCH(run, export_fits, count, .set = *set, .first_leg = first_leg, .out = table.arrays);
    return table;
}

static LegPlaces place_tracks(Run *run, const LegSet *set, TrackTable *table) {
    const int32_t legs = set->legs.count, count = (int32_t)table->arrays.count;
    LegPlaces places;
    TAKE(run, table->track_of, legs);
    TAKE(run, table->track_offset, count + 1);
    TAKE(run, places.offset, legs);
    TAKE(run, places.listing, legs);
    LAUNCH(run, count_leg_hits, legs, .set = *set, .leg_hits = places.offset, .leg_listing = places.listing,
           .track_of = table->track_of);
    LAUNCH(run, count_track_hits, count, .paths = set->flights.paths, .first_leg = table->first_leg,
           .leg_hits = places.offset, .track_hits = table->track_offset);
    table->arrays.hit_count = (uint64_t)device_scan(run->device, table->track_offset, count);
    LAUNCH(run, place_legs, count, .flights = set->flights, .first_leg = table->first_leg,
           .track_offset = table->track_offset, .leg_offset = places.offset, .leg_listing = places.listing,
           .track_of = table->track_of);
    return places;
}

/* Releases the places. `args` comes with what concerns residuals. */
static void hand_over_hits(Run *run, const HitSet *hits, const LegSet *set, LegPlaces places, ExportHits args,
                           TpcTracks *tracks) {
    TpcTracks arrays = {.hit_count = tracks->hit_count};
    TPC_EACH_TRACK_ARRAY (array)
        if (array->per == TPC_PER_HIT) take_array(run, &arrays, array);
    LAUNCH(run, export_hits, set->legs.count, .set = *set, .leg_offset = places.offset, .leg_listing = places.listing,
           .cluster_of = hits->cluster_of, .hit_cluster = arrays.hit_cluster, .hit_state = arrays.hit_state,
           .with_residuals = args.with_residuals, .row_residuals = args.row_residuals,
           .hit_residuals = args.hit_residuals);
    RELEASE(run, places.offset, places.listing);
    hand_over_arrays(run, &arrays, tracks);
}

TrackTable list_tracks(Run *run, const LegSet *set) {
    const SortPairs by_time = take_sort_pairs(run, set->legs.count);
    Counter *tracks = take_counter(run);
    LAUNCH(run, key_by_time, set->legs.count, .set = *set, .out = by_time, .tracks = tracks);
    int32_t *first_leg = sorted_order(run, by_time, set->legs.count, KEY_TIME_BITS + 1);
    return begin_table(run, set, first_leg, read_counter(run, tracks));
}

void export_track_hits(Run *run, const HitSet *hits, const LegSet *set, const Residual *residuals, TrackTable *table,
                       TpcResult *result) {
    const LegPlaces places = place_tracks(run, set, table);
    const uint64_t count = result->tracks.hit_count = table->arrays.hit_count;
    ExportHits args = {.with_residuals = wants_residuals(run), .row_residuals = residuals};
    if (args.with_residuals) TAKE(run, args.hit_residuals, count);
    hand_over_hits(run, hits, set, places, args, &result->tracks);
    if (args.with_residuals) result->history.hit_residual = EXPORT(run, args.hit_residuals, count);
}

void tabulate_tracks(Run *run, const LegSet *set, const Dedx *dedx, const TrackTable *table) {
    const int64_t count = (int64_t)table->arrays.count;
    LAUNCH(run, export_tracks, count, .set = *set, .first_leg = table->first_leg, .track_offset = table->track_offset,
           .dedx = dedx, .out = table->arrays);
}

static TpcTracks export_as_they_are(Run *run, const HitSet *hits, const TrackSet *tracks, LegSet set) {
    int32_t *no_links, *first_leg;
    TAKE_FILLED(run, no_links, tracks->count, ALL_NONE);
    set.legs = set.before = (TrackView)VIEW_OF(*tracks);
    set.flights.paths = (Paths){no_links, no_links};
    TAKE(run, first_leg, tracks->count);
    LAUNCH(run, number_tracks, tracks->count, .order = first_leg);
    TrackTable table = begin_table(run, &set, first_leg, tracks->count);
    const LegPlaces places = place_tracks(run, &set, &table);
    TpcTracks exported = {.hit_count = table.arrays.hit_count};
    hand_over_hits(run, hits, &set, places, (ExportHits){.with_residuals = false}, &exported);
    tabulate_tracks(run, &set, NULL, &table);
    hand_over_table(run, &table, &exported);
    RELEASE(run, no_links, first_leg, table.track_offset, table.track_of);
    return exported;
}

TpcTracks export_hit_lists(Run *run, const HitSet *hits, const TrackSet *tracks) {
    return export_as_they_are(run, hits, tracks, (LegSet){.progress = HIT_LISTS_ONLY});
}

TpcTracks export_fitted_tracks(Run *run, const HitSet *hits, const TrackSet *tracks, const TrackFit *fits) {
    return export_as_they_are(run, hits, tracks, (LegSet){.progress = ENDS_FITTED, .fits = fits});
}
