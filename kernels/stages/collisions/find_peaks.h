/* The primaries of a collision at the time t and the height z all point to t - z / v on side A, and to t + z / v on
 * side C. These kernels find where pointing times pile up, and what else the legs there say of t. */
#ifndef TPC_COLLISIONS_FIND_PEAKS_H
#define TPC_COLLISIONS_FIND_PEAKS_H

#include "stages/collisions/time_likelihood.h"

/* A leg points sharply if its variance (bins^2) is below this. */
#define SHARP_VARIANCE 6.0f
enum { NOT_SHARP = 2 };

INLINE int32_t pointing_tick(const TimeClues *clues) {
    return clues->origin + (int32_t)scalar_clamp(clues->pointing * TICKS_PER_BIN, -(float)HIT_TIME, (float)HIT_TIME);
}

/* It must also lie within about a drift time of its clusters. */
INLINE bool points_sharply(const TimeClues *clues) {
    const float margin = PROFILE_MIDDLE;
    return clues->pointing_variance < SHARP_VARIANCE && clues->aimless < 0.5f &&
           clues->pointing > clues->earliest - margin && clues->pointing < clues->latest + margin;
}

KERNEL key_by_pointing(const Context *ctx, const KeyByPointing *args, int32_t item, int32_t member) {
    (void)ctx;
    int32_t highest = 0, lowest = 0;
    for (int32_t leg = item * LEGS_PER_TEAM + member; leg < min_int((item + 1) * LEGS_PER_TEAM, args->legs.count);
         leg += TEAM_SIZE) {
        const TimeClues *clues = &args->clues[leg];
        const bool sharp = args->legs.at[leg].hits > 0 && points_sharply(clues);
        args->out.keys[leg] = sharp ? time_key(clues->side, pointing_tick(clues)) : time_key(NOT_SHARP, 0);
        args->out.order[leg] = leg;
        if (!sharp) continue;
        highest = max_int(highest, SPAN_BIAS + pointing_tick(clues));
        lowest = max_int(lowest, SPAN_BIAS - pointing_tick(clues));
    }
    if (highest > atomic_read(&args->span[0])) atomic_max(&args->span[0], highest);
    if (lowest > atomic_read(&args->span[1])) atomic_max(&args->span[1], lowest);
}

KERNEL index_pointing(const Context *ctx, const PointingIndex *args, int32_t entry) {
    (void)ctx;
    const int32_t side = entry / (args->cells + 1), cell = entry % (args->cells + 1);
    args->before[entry] = first_key_from(&args->sorted, time_key(side, args->first_tick + (cell << CELL_SHIFT)));
}

/* The place of the first leg in or after a cell, which may lie outside the index. */
INLINE int32_t legs_before(const PointingIndex *index, int32_t side, int32_t cell) {
    return index->before[side * (index->cells + 1) + max_int(min_int(cell, index->cells), 0)];
}

INLINE int32_t legs_within(const PointingIndex *index, int32_t side, int32_t cell, int32_t reach) {
    return legs_before(index, side, cell + reach + 1) - legs_before(index, side, cell - reach);
}

/* The legs around a cell, smoothed: three times the number within about a bin. */
INLINE int32_t height_at(const PointingIndex *index, int32_t side, int32_t cell) {
    return legs_within(index, side, cell, 1) + legs_within(index, side, cell, 2) + legs_within(index, side, cell, 3);
}

/* In cells: a peak has nothing higher within the first, and its legs lie within the second. The third is how far a
 * valley is looked for. */
enum { PEAK_APART = 4, PEAK_HALF_WIDTH = 5, VALLEY_REACH = 16 };
/* It needs this height, and must rise above its valleys by so many standard deviations. Heights scatter by the root of
 * the last number times their value. */
enum { LEAST_HEIGHT = 9 };
#define LEAST_PROMINENCE 2.5f
#define HEIGHT_VARIANCE 2.5f

/* The lowest point on the way to higher ground; the peak's own height if that is too near. Of equal ones, the first
 * counts. */
INLINE int32_t valley_beside(const PointingIndex *index, int32_t side, int32_t cell, int32_t height, int32_t way) {
    int32_t lowest = height;
    for (int32_t step = 1; step <= VALLEY_REACH; step++) {
        const int32_t there = height_at(index, side, cell + way * step);
        if (there + (way < 0) > height) return step <= PEAK_APART ? height : lowest;
        lowest = min_int(lowest, there);
    }
    return lowest;
}

KERNEL mark_peaks(const Context *ctx, const FindPeaks *args, int32_t item) {
    (void)ctx;
    const PointingIndex *index = &args->index;
    const int32_t side = item / index->cells, cell = item % index->cells, height = height_at(index, side, cell);
    args->peaks_before[item] = 0;
    if (height < LEAST_HEIGHT) return;
    const int32_t valley =
        max_int(valley_beside(index, side, cell, height, -1), valley_beside(index, side, cell, height, 1));
    const float rise = (float)(height - valley);
    args->peaks_before[item] =
        rise * rise > LEAST_PROMINENCE * LEAST_PROMINENCE * HEIGHT_VARIANCE * 0.5f * (float)(height + valley);
}

/* The centre is the mean of the legs with weights that fall off in a parabola, found in a few rounds. */
KERNEL describe_peaks(const Context *ctx, const FindPeaks *args, int32_t item) {
    (void)ctx;
    if (args->peaks_before[item + 1] == args->peaks_before[item]) return;
    const PointingIndex *index = &args->index;
    const int32_t side = item / index->cells, cell = item % index->cells;
    float centre = 0.0f;
    for (int round = 0; round < 4; round++) {
        float sum = 0.0f, moment = 0.0f;
        for (int32_t k = -PEAK_HALF_WIDTH - 1; k <= PEAK_HALF_WIDTH + 1; k++) {
            const float off = ((float)k - centre) / PEAK_HALF_WIDTH;
            const float weight = scalar_max(1.0f - off * off, 0.0f) * (float)legs_within(index, side, cell + k, 0);
            sum += weight;
            moment += weight * (float)k;
        }
        centre = scalar_clamp(moment / scalar_max(sum, 1e-3f), -1.5f, 1.5f);
    }
    Peak peak;
    peak.side = side;
    peak.tick = index->first_tick + (cell << CELL_SHIFT) + (int32_t)((centre + 0.5f) * (1 << CELL_SHIFT));
    peak.first = legs_before(index, side, cell - PEAK_HALF_WIDTH);
    peak.end = legs_before(index, side, cell + PEAK_HALF_WIDTH + 1);
    peak.size = (float)(peak.end - peak.first);
    peak.variance = 0.5f * SHARP_VARIANCE / peak.size;
    args->peaks[args->peaks_before[item]] = peak;
}

/* So many of a peak's legs have a say. Any of them may be of another collision, so none can rule a time out. */
enum { PROFILED_LEGS = 64 };
#define FOREIGN_LIKELIHOOD 0.1f
/* A measured time is so many bins likelier to be right than to be any other. */
#define MEASURED_ODDS 200.0f

KERNEL profile_peaks(const Context *ctx, const ProfilePeaks *args, Int item, Mask live) {
    (void)ctx;
    const Int peak = item / PROFILE_BINS, first = GATHER_INT(args->peaks, peak, first, live);
    const Int tick = GATHER_INT(args->peaks, peak, tick, live) + (item % PROFILE_BINS - PROFILE_MIDDLE) * TICKS_PER_BIN;
    const Int legs = GATHER_INT(args->peaks, peak, end, live) - first, used = vmin_int(legs, PROFILED_LEGS);
    const Real stride = to_real(legs) / to_real(vmax_int(used, 1));
    Real sum = REAL(0.0f);
    for (int32_t k = 0, most = largest(used); k < most; k++) {
        const Mask has = live & (k < used);
        const Clues clues =
            load_clues(args->clues, load_ints(args->order, first + to_int(stride * (float)k), has), has);
        const Real odds = pick(clues.measured_variance < UNKNOWN_VARIANCE, MEASURED_ODDS, 1.0f);
        const Real likelihood = likelihood_of_place(&clues, bins_between(clues.origin, tick), REAL(1.0f / 12));
        sum += pick(has, rough_log(mad(odds, likelihood, FOREIGN_LIKELIHOOD)), 0.0f);
    }
    store_own((int32_t *)args->profiles, item, as_int(sum), live);
}

KERNEL sample_clues(const Context *ctx, const SampleClues *args, int32_t item) {
    (void)ctx;
    const int32_t sharp = legs_before(&args->index, 1, args->index.cells);
    const int32_t place = sharp > args->count ? (int32_t)((int64_t)item * sharp / args->count) : item;
    if (place < sharp)
        args->sample[item] = args->clues[args->index.sorted.order[place]];
    else
        args->sample[item].side = NONE;
}

KERNEL count_stray_cells(const Context *ctx, const CountStrayCells *args, int32_t item) {
    (void)ctx;
    const int32_t each = 1 << (STRAY_SHIFT - CELL_SHIFT), first = item * each;
    int32_t count = 0;
    for (int32_t side = 0; side < 2; side++)
        count += legs_before(&args->index, side, first + each) - legs_before(&args->index, side, first);
    args->counts[item] = (float)count;
}

#endif
