/* Turns the tiles' moments into clusters, in their order. This is the only step in floating point. */
#ifndef TPC_CLUSTER_GATHER_CLUSTERS_H
#define TPC_CLUSTER_GATHER_CLUSTERS_H

#include "math/scalar.h"
#include "stages/cluster/moments.h"
#include "stages/cluster/tiles.h"

typedef struct {
    float mean, width;
} Spread;

/* A GPU divides a 0, and takes its root, in a slow routine, and a warp nearly always has one. */
INLINE float mean_of(int32_t sum, int32_t charge) {
    const float mean = (float)(sum ? sum : 1) / (float)charge;
    return sum ? mean : 0.0f;
}

INLINE Spread spread_of(int32_t charge, int32_t sum, int32_t sum_of_squares) {
    const float mean = mean_of(sum, charge), variance = mean_of(sum_of_squares, charge) - mean * mean;
    const float width = sqrtf(variance > 0 ? variance : 1.0f);
    const Spread spread = {mean, variance > 0 ? width : 0.0f};
    return spread;
}

/* The outermost pad is always the edge. The second is too in 2024, and in 2025 unless the outermost is faint. */
INLINE bool is_at_edge(int32_t pads_beyond, bool faint_beyond, TpcClusterRules rules) {
    const bool second_counts = rules == TPC_RULES_OF_2024 || (rules == TPC_RULES_OF_2025 && !faint_beyond);
    return pads_beyond < (second_counts ? 2 : 1);
}

/* Up to 2025, a centre at the edge may not lie further inside than its peak. */
INLINE TpcCluster make_cluster(const Moments *sums, int32_t pad, int32_t time, int32_t pads, TpcClusterRules rules) {
    enum { WIDTH_STEPS = 32, FLAGS_SHIFT = 24 };
    const Spread across = spread_of(sums->charge, sums->by_pad, sums->by_pad2);
    const Spread along = spread_of(sums->charge, sums->by_time, sums->by_time2);
    const bool low = is_at_edge(pad, sums->faint_sides & FAINT_BEFORE, rules);
    const bool high = is_at_edge(pads - 1 - pad, sums->faint_sides & FAINT_AFTER, rules);
    float centre = across.mean + (float)pad;
    if (rules != TPC_RULES_LATER && low) centre = scalar_min(centre, (float)pad);
    if (rules != TPC_RULES_LATER && high) centre = scalar_max(centre, (float)pad);
    const uint32_t flags = (uint32_t)sums->flags | (low || high ? TPC_CLUSTER_EDGE : 0) |
                           (across.width == 0 || along.width == 0 ? TPC_CLUSTER_SINGLE : 0);
    TpcCluster cluster;
    cluster.time_flags = (uint32_t)round_half_up(TICKS_PER_BIN * (along.mean + (float)time)) | flags << FLAGS_SHIFT;
    cluster.pad = (uint16_t)round_half_up(STEPS_PER_PAD * centre);
    cluster.sigma_time = (uint8_t)round_half_up(WIDTH_STEPS * along.width);
    cluster.sigma_pad = (uint8_t)round_half_up(WIDTH_STEPS * across.width);
    cluster.q_max = (uint16_t)sums->peak_counts;
    cluster.q_total = (uint16_t)total_counts(sums->charge);
    return cluster;
}

/* A cluster with a peak of so many ADC counts is strong. The survey takes each tile's first clusters, in one row of so
 * many. */
enum { STRONG_PEAK = 32, SURVEY_STEP = 16 };

/* The whole team calls it. */
INLINE void survey_widths(const Moments *sums, bool kept, WidthSurvey *survey, int32_t member) {
    const bool is_strong = kept && sums->peak_counts >= STRONG_PEAK;
    int32_t strong, single;
    team_count(is_strong, member, &strong);
    team_count(is_strong && !sums->by_pad2, member, &single);
    if (member == 0 && strong) atomic_add(&survey->strong, strong);
    if (member == 0 && single) atomic_add(&survey->single, single);
}

/* Puts a tile's clusters after those of all earlier tiles. */
KERNEL gather_clusters(const Context *ctx, const GatherClusters *args, int32_t item, int32_t member) {
    (void)ctx;
    const int32_t row = item % MAX_REGION_ROWS;
    const Slab slab = args->tiling.slabs[item / MAX_REGION_ROWS];
    if (row >= slab.rows) return;
    const int32_t tile = slab.first_tile + row * slab.row_tiles, plane = slab.first_plane + row;
    if (member == 0 && slab.first_bin == args->tiling.first_bin)
        args->tally->plane_counts[args->tiling.first_sector * TPC_ROWS + plane] =
            (uint32_t)(args->tile_start[tile + slab.row_tiles] - args->tile_start[tile]);
    const int32_t pads = row_pads(args->tiling.pads, plane % TPC_ROWS);
    const FoundRange range = args->ranges[tile];
    int32_t next = args->first_cluster + args->tile_start[tile], all;
    if (!range.count) return;
    const bool is_surveyed = plane % TPC_ROWS % SURVEY_STEP == 0;
    const PackedMoments *found = args->found + range.first;
    PackedMoments ahead = found[min_int(member, range.count - 1)];
    NO_UNROLL for (int32_t first = 0; first < range.count; first += TEAM_SIZE, next += all) {
        const Moments sums = unpack_moments(ahead);
        ahead = found[min_int(first + TEAM_SIZE + member, range.count - 1)];
        const bool kept = first + member < range.count && sums.charge;
        const int32_t index = next + team_count(kept, member, &all);
        if (is_surveyed && first < GPU_TEAM_SIZE) survey_widths(&sums, kept, &args->tally->survey, member);
        if (!kept) continue;
        const int32_t pad = column_of(&slab, sums.peak_cell) - LINE_MARGIN;
        const int32_t time = slab.first_bin - HALO_BINS + line_of(&slab, sums.peak_cell);
        args->clusters[index] = make_cluster(&sums, pad, time, pads, args->rules);
        if (args->with_peaks) args->peaks[index] = TPC_PEAK(time, pad);
    }
}

KERNEL start_planes(const Context *ctx, const StartPlanes *args, int32_t item, int32_t member) {
    (void)ctx, (void)item;
    for (int32_t first = 0, start = args->start[0], all; first < args->planes; first += TEAM_SIZE, start += all) {
        const int32_t plane = first + member, count = plane < args->planes ? (int32_t)args->counts[plane] : 0;
        const int32_t before = team_prefix(count, member, &all);
        if (plane < args->planes) args->start[plane + 1] = start + before + count;
    }
}

#endif
