/* See collisions.h. */
#include "stages/collisions/collisions.h"

#include "stages/collisions/host/fit_peaks.h"
#include "track/order/order.h"
#include "track/time_errors/time_errors.h"

#include <stdlib.h>

COLLISIONS_KERNELS(USE_KERNEL)

/* So many legs show what the widths mean. */
enum { SAMPLED_LEGS = 1024 };
/* A peak hides the smaller collisions within so many bins. Three stray cells are taken to have at least so many legs.
 */
static const float PEAK_BINS = 5, FEWEST_STRAYS = 3;
/* Bunches cross every 25 ns, which is a little more than this. */
static const float CROSSING_BINS = 0.1F;
/* Besides its statistical error, a vertex's z has this one (cm). */
static const float LEAST_Z_ERROR = 0.05F;

static Outlines outline(Run *run, const HitSet *hits, TrackSet *legs, QuickFit kind) {
    STAGE(run, "collisions");
    Outlines outlines;
    TAKE_FILLED(run, outlines.fits, legs->count, 0);
    TAKE(run, outlines.clues, legs->count);
    LAUNCH(run, outline_legs, legs->count, .source = source_of(hits, legs), .kind = kind,
           .order = order_by_rows(run, hits, legs), .tracks = legs->at, .fits = outlines.fits, .clues = outlines.clues);
    return outlines;
}

Outlines outline_legs(Run *run, const HitSet *hits, TrackSet *legs) { return outline(run, hits, legs, USUAL_FIT); }

static PointingIndex index_by_pointing(Run *run, const TrackSet *legs, const TimeClues *clues) {
    const SortPairs pairs = take_sort_pairs(run, legs->count);
    int32_t *span, biased[2];
    SCRATCH_FILLED(run, span, 2, 0);
    LAUNCH(run, key_by_pointing, (legs->count + LEGS_PER_TEAM - 1) / LEGS_PER_TEAM, .legs = VIEW_OF(*legs),
           .clues = clues, .out = pairs, .span = span);
    device_sort(run->device, pairs.keys, pairs.order, legs->count, POINTING_KEY_BITS);
    device_download(run->device, biased, span, sizeof biased);
    const int32_t last = biased[0] ? biased[0] - SPAN_BIAS : 0, first = biased[1] ? SPAN_BIAS - biased[1] : 0;
    PointingIndex index = {.sorted = {pairs.keys, pairs.order, legs->count}, .first_tick = first - (1 << STRAY_SHIFT)};
    index.cells = (last + (2 << STRAY_SHIFT) - index.first_tick) >> CELL_SHIFT;
    SCRATCH(run, index.before, 2 * (index.cells + 1));
    LAUNCH_WITH(run, index_pointing, 2 * (index.cells + 1), index);
    return index;
}

/* They end up in host memory. */
static Peaks find_peaks(Run *run, const PointingIndex *index, const TimeClues *clues) {

    FindPeaks finding = {.index = *index};
    SCRATCH(run, finding.peaks_before, 2 * index->cells + 1);
    LAUNCH_WITH(run, mark_peaks, 2 * index->cells, finding);
    const int32_t count = device_scan(run->device, finding.peaks_before, 2 * index->cells);
    float *profiles;
    SCRATCH(run, finding.peaks, count);
    SCRATCH(run, profiles, count * PROFILE_BINS);
    LAUNCH_WITH(run, describe_peaks, 2 * index->cells, finding);
    LAUNCH(run, profile_peaks, count * PROFILE_BINS, .peaks = finding.peaks, .order = index->sorted.order,
           .clues = clues, .profiles = profiles);
    return (Peaks){HOST_COPY(run, finding.peaks, count), HOST_COPY(run, profiles, count * PROFILE_BINS), count};
}

static int32_t stray_cell_of(const CollisionSet *set, int32_t tick) {
    return max_int(min_int((tick - set->first_tick) >> STRAY_SHIFT, set->stray_cells - 1), 0);
}

/* Turns the numbers of sharply pointing legs into the density of those that no collision explains, over three cells. */
static void count_strays(const CollisionSet *set, const Collision *collisions, const float *counts, float *strays) {
    const float window = 3 * (float)(1 << STRAY_SHIFT) / TICKS_PER_BIN;
    const Collision *first = collisions, *end = collisions + set->count;
    for (int32_t cell = 0; cell < set->stray_cells; cell++) {
        float all = 0, explained = 0, peaks = 0;
        for (int32_t k = max_int(cell - 1, 0); k < min_int(cell + 2, set->stray_cells); k++) all += counts[k];
        while (first < end && stray_cell_of(set, first->tick) < cell - 2) first++;
        for (const Collision *collision = first; collision < end && stray_cell_of(set, collision->tick) <= cell + 2;
             collision++)
            for (int side = 0; side < 2; side++) {
                if (abs(stray_cell_of(set, collision->tick + (int32_t)(collision->pointing[side] * TICKS_PER_BIN)) -
                        cell) > 1)
                    continue;
                explained += collision->size[side];
                peaks += 0.5F;
            }
        const float hidden = all * fminf(peaks * PEAK_BINS / window, 1);
        strays[cell] = fmaxf(fmaxf(all - explained, hidden), FEWEST_STRAYS) / (2 * window);
    }
}

static TpcCollision listed(const Context *ctx, const Collision *collision) {
    const float bin = ctx->drift_per_tick * TICKS_PER_BIN, *variance = collision->pointing_variance;
    const float on_side[2] = {variance[0] + collision->variance, variance[1] + collision->variance};
    const float z_variance = fminf((variance[0] + variance[1]) / 4, fminf(on_side[0], on_side[1]));
    return (TpcCollision){.time0 = (float)collision->tick / TICKS_PER_BIN,
                          .time0_error = sqrtf(collision->variance),
                          .z = bin * (collision->pointing[1] - collision->pointing[0]) / 2,
                          .z_error = sqrtf(bin * bin * z_variance + LEAST_Z_ERROR * LEAST_Z_ERROR)};
}

/* The given times and the trigger's, without those that follow another within less than a bunch crossing. */
static TpcCollisionTimes known_times(Run *run, TpcCollisionTimes given) {
    float *times = device_take_host(run->device, (uint64_t)given.count + 1, sizeof *times);
    uint32_t count = 0;
    bool trigger_is_due = !run->context.continuous;
    for (uint32_t i = 0; times && i <= given.count; i++) {
        if (trigger_is_due && (i == given.count || given.time0[i] > -CROSSING_BINS)) {
            times[count++] = 0;
            trigger_is_due = false;
        }
        if (i < given.count && (!count || given.time0[i] >= times[count - 1] + CROSSING_BINS))
            times[count++] = given.time0[i];
    }
    return (TpcCollisionTimes){times, count};
}

CollisionSet find_collisions(Run *run, const TrackSet *legs, const Outlines *outlines, TpcCollisionTimes given) {
    STAGE(run, "collisions");
    given = known_times(run, given);
    const PointingIndex index = index_by_pointing(run, legs, outlines->clues);
    CollisionSet set = {.first_tick = index.first_tick, .stray_cells = (index.cells >> (STRAY_SHIFT - CELL_SHIFT)) + 1};
    const int32_t sampled = min_int(legs->count, SAMPLED_LEGS);
    TimeClues *sample;
    float *counts;
    LAUNCH(run, sample_clues, sampled, .index = index, .clues = outlines->clues, .count = sampled,
           .sample = SCRATCH(run, sample, sampled));
    LAUNCH(run, count_stray_cells, set.stray_cells, .index = index, .counts = SCRATCH(run, counts, set.stray_cells));
    /* Given times need the peaks too, for their sizes and vertices. */
    const bool needs_peaks = run->context.settings.find_collisions || given.count;
    const Peaks peaks = needs_peaks ? find_peaks(run, &index, outlines->clues) : (Peaks){0};
    const TimeClues *host_sample = HOST_COPY(run, sample, sampled);
    float *host_counts = HOST_COPY(run, counts, set.stray_cells);

    const uint64_t most = (uint64_t)peaks.count + given.count;
    Collision *collisions = device_take_host(run->device, most, sizeof *collisions);
    TpcCollision *list = device_take_host(run->device, most, sizeof *list);
    float *strays = device_take_host(run->device, (uint64_t)set.stray_cells, sizeof *strays);
    if (device_failed(run->device)) return (CollisionSet){0};
    set.count = pair_peaks(run, peaks, given, collisions);
    set.widths = fit_width_scale(&run->context, host_sample, sampled);
    count_strays(&set, collisions, host_counts, strays);
    for (int32_t i = 0; i < set.count; i++) list[i] = listed(&run->context, &collisions[i]);
    set.at = device_import(run->device, "collisions", collisions, (uint64_t)set.count, sizeof *collisions);
    set.strays = device_import(run->device, "strays", strays, (uint64_t)set.stray_cells, sizeof *strays);
    device_upload(run->device, TAKE(run, set.listed, set.count), list, (uint64_t)set.count * sizeof *list);
    return set;
}

static ChooseTimes begin_choosing(Run *run, const CollisionSet *collisions, TrackSet *legs, const Outlines *outlines) {
    ChooseTimes choosing = {
        .collisions = *collisions, .clues = outlines->clues, .legs = legs->at, .fits = outlines->fits};
    TAKE(run, choosing.times.collision, legs->count);
    TAKE(run, choosing.times.error, legs->count);
    TAKE(run, choosing.times.core_error, legs->count);
    SCRATCH(run, choosing.moved, legs->count);
    return choosing;
}

void time_roughly(Run *run, const HitSet *hits, TpcCollisionTimes given, TrackSet *tracks) {
    STAGE(run, "collisions");
    const Outlines outlines = outline(run, hits, tracks, ROUGH_FIT);
    const CollisionSet collisions = find_collisions(run, tracks, &outlines, given);
    const ChooseTimes choosing = begin_choosing(run, &collisions, tracks, &outlines);
    LAUNCH_WITH(run, choose_times, tracks->count, choosing);
    RELEASE(run, outlines.fits, outlines.clues, collisions.listed, choosing.times.collision, choosing.times.error,
            choosing.times.core_error);
}

void time_legs(Run *run, const HitSet *hits, const CollisionSet *collisions, TrackSet *legs, const Outlines *outlines) {
    STAGE(run, "collisions");
    const ChooseTimes choosing = begin_choosing(run, collisions, legs, outlines);
    LAUNCH_WITH(run, choose_times, legs->count, choosing);
    LAUNCH(run, fit_moved_legs, legs->count, .source = source_of(hits, legs), .order = order_by_rows(run, hits, legs),
           .moved = choosing.moved, .fits = outlines->fits);
    add_time_errors(run, hits, legs, choosing.times.core_error, outlines->fits);
    RELEASE(run, choosing.times.collision, choosing.times.error, choosing.times.core_error);
}

LegTimes time_flights(Run *run, const CollisionSet *collisions, Flights flights, TrackSet *legs,
                      const Outlines *outlines) {
    STAGE(run, "collisions");
    ChooseTimes choosing = begin_choosing(run, collisions, legs, outlines);
    choosing.flights = flights;
    choosing.follows_flights = true;
    LAUNCH_WITH(run, choose_times, legs->count, choosing);
    return choosing.times;
}
