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

/* In 2024 the two outermost pads are the edge, and a centre there may not lie further inside than its peak. Later only
 * the outermost is, and the centre stays. */
INLINE TpcCluster make_cluster(const Moments *sums, int32_t pad, int32_t time, int32_t pads, bool rules_of_2024) {
    enum { WIDTH_STEPS = 32, FLAGS_SHIFT = 24 };
    const Spread across = spread_of(sums->charge, sums->by_pad, sums->by_pad2);
    const Spread along = spread_of(sums->charge, sums->by_time, sums->by_time2);
    const int32_t edge = rules_of_2024 ? 2 : 1;
    const bool low = pad < edge, high = pad >= pads - edge;
    float centre = across.mean + (float)pad;
    if (rules_of_2024 && low) centre = scalar_min(centre, (float)pad);
    if (rules_of_2024 && high) centre = scalar_max(centre, (float)pad);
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

/* Puts a tile's clusters after those of all earlier tiles. */
KERNEL gather_clusters(const Context *ctx, const GatherClusters *args, int32_t item, int32_t member) {
    (void)ctx;
    const int32_t row = item % MAX_REGION_ROWS;
    const Slab slab = args->tiling.slabs[item / MAX_REGION_ROWS];
    if (row >= slab.rows) return;
    const int32_t tile = slab.first_tile + row * slab.row_tiles, plane = slab.first_plane + row;
    if (member == 0 && slab.first_bin == args->tiling.first_bin)
        args->plane_counts[plane] = (uint32_t)(args->tile_start[tile + slab.row_tiles] - args->tile_start[tile]);
    const int32_t pads = row_pads(args->tiling.pads, plane % TPC_ROWS);
    const FoundRange range = args->ranges[tile];
    int32_t next = args->first_cluster + args->tile_start[tile], all;
    if (!range.count) return;
    const PackedMoments *found = args->found + range.first;
    PackedMoments ahead = found[min_int(member, range.count - 1)];
    NO_UNROLL for (int32_t first = 0; first < range.count; first += TEAM_SIZE, next += all) {
        const Moments sums = unpack_moments(ahead);
        ahead = found[min_int(first + TEAM_SIZE + member, range.count - 1)];
        const bool kept = first + member < range.count && sums.charge;
        const int32_t index = next + team_count(kept, member, &all);
        if (!kept) continue;
        const int32_t pad = column_of(&slab, sums.peak_cell) - LINE_MARGIN;
        const int32_t time = slab.first_bin - HALO_BINS + line_of(&slab, sums.peak_cell);
        args->clusters[index] = make_cluster(&sums, pad, time, pads, args->rules_of_2024);
        if (args->with_peaks) args->peaks[index] = TPC_PEAK(time, pad);
    }
}

#endif
