/* See export.h. */
#include "stages/export/export.h"

#include "track/order/order.h"
#include "track/time_key.h"

EXPORT_KERNELS(USE_KERNEL)

/* The table of the `count` tracks that begin with the legs of `first_leg`. */
static TrackTable tabulate(Chain *chain, const LegSet *set, int32_t *first_leg, int32_t count) {
    const int32_t legs = set->legs.count;
    TrackTable table = {.first_leg = first_leg};
    int32_t *track_offset;
    TAKE(chain, table.track_of, legs);
    TAKE(chain, table.leg_offset, legs);
    TAKE(chain, table.leg_listing, legs);
    TAKE(chain, track_offset, count + 1);
    LAUNCH(chain, count_leg_hits, legs, .set = *set, .leg_hits = table.leg_offset, .leg_listing = table.leg_listing,
           .track_of = table.track_of);
    LAUNCH(chain, count_track_hits, count, .paths = set->flights.paths, .first_leg = first_leg,
           .leg_hits = table.leg_offset, .track_hits = track_offset);
    table.arrays.count = (uint64_t)count;
    table.arrays.hit_count = (uint64_t)device_scan(chain->device, track_offset, count);

    TAKE_FILLED(chain, table.arrays.hit_offset, count + 1, 0);
#define TAKE_PER_TRACK(name, type, width) TAKE_FILLED(chain, table.arrays.name, (int64_t)count *(width), 0);
    TPC_TRACK_ARRAYS(TAKE_PER_TRACK)
    if (set->progress == FINISHED) {
        TPC_DEDX_ARRAYS(TAKE_PER_TRACK)
#define TAKE_UNFILLED(name, type, width) TAKE(chain, table.arrays.name, (int64_t)count *(width));
        TPC_HYPOTHESIS_ARRAYS(TAKE_UNFILLED)
    }
    LAUNCH(chain, export_tracks, count, .set = *set, .first_leg = first_leg, .track_offset = track_offset,
           .leg_offset = table.leg_offset, .leg_listing = table.leg_listing, .track_of = table.track_of,
           .out = table.arrays);
    RELEASE(chain, track_offset);
    return table;
}

TrackTable tabulate_tracks(Chain *chain, const LegSet *set) {
    const SortPairs by_time = take_sort_pairs(chain, set->legs.count);
    Counter *tracks = take_counter(chain);
    LAUNCH(chain, key_by_time, set->legs.count, .set = *set, .out = by_time, .tracks = tracks);
    int32_t *first_leg = sorted_order(chain, by_time, set->legs.count, KEY_TIME_BITS + 1);
    return tabulate(chain, set, first_leg, (int32_t)read_counter(chain, tracks));
}

/* The track arrays travel while the hits are listed. `args` comes with what concerns residuals. */
static TpcTracks hand_over(Chain *chain, const HitSet *hits, const TrackSet *legs, const LegSet *set, TrackTable *table,
                           ExportHits args) {
    TpcTracks tracks = {0}, *arrays = &table->arrays;
#define TAKE_PER_HIT(name, type, width) TAKE(chain, arrays->name, arrays->hit_count *(width));
    TPC_HIT_ARRAYS(TAKE_PER_HIT)
    const int32_t *order = order_by_place(chain, hits, legs);
    hand_over_track_arrays(chain, arrays, &tracks);
    LAUNCH(chain, export_hits, legs->count, .set = *set, .order = order, .leg_offset = table->leg_offset,
           .leg_listing = table->leg_listing, .cluster_of = hits->cluster_of, .hit_cluster = arrays->hit_cluster,
           .hit_state = arrays->hit_state, .with_residuals = args.with_residuals, .row_residuals = args.row_residuals,
           .hit_residuals = args.hit_residuals);
    hand_over_hit_arrays(chain, arrays, &tracks);
    RELEASE(chain, order, table->first_leg, table->leg_offset, table->leg_listing);
    *table = (TrackTable){.track_of = table->track_of};
    return tracks;
}

void export_table(Chain *chain, const HitSet *hits, const TrackSet *legs, const LegSet *set, const Residual *residuals,
                  TrackTable *table, TpcResult *result) {
    ExportHits args = {.with_residuals = wants_residuals(chain), .row_residuals = residuals};
    if (args.with_residuals) TAKE(chain, args.hit_residuals, table->arrays.hit_count);
    result->tracks = hand_over(chain, hits, legs, set, table, args);
    if (args.with_residuals) result->history.hit_residual = EXPORT(chain, args.hit_residuals, result->tracks.hit_count);
}

static TpcTracks export_as_they_are(Chain *chain, const HitSet *hits, const TrackSet *tracks, LegSet set) {
    int32_t *no_links, *first_leg;
    TAKE_FILLED(chain, no_links, tracks->count, ALL_NONE);
    set.legs = set.before = (TrackView)VIEW_OF(*tracks);
    set.flights.paths = (Paths){no_links, no_links};
    TAKE(chain, first_leg, tracks->count);
    LAUNCH(chain, number_tracks, tracks->count, .order = first_leg);
    TrackTable table = tabulate(chain, &set, first_leg, tracks->count);
    const TpcTracks exported = hand_over(chain, hits, tracks, &set, &table, (ExportHits){.with_residuals = false});
    RELEASE(chain, no_links, table.track_of);
    return exported;
}

TpcTracks export_hit_lists(Chain *chain, const HitSet *hits, const TrackSet *tracks) {
    return export_as_they_are(chain, hits, tracks, (LegSet){.progress = HIT_LISTS_ONLY});
}

TpcTracks export_fitted_tracks(Chain *chain, const HitSet *hits, const TrackSet *tracks, const TrackFit *fits) {
    return export_as_they_are(chain, hits, tracks, (LegSet){.progress = ENDS_FITTED, .fits = fits});
}
