/* Finds the clusters of a tile, as O2 does: each is the moments of a peak's share of the 5 x 5 cells around it. */
#ifndef TPC_CLUSTER_FIND_CLUSTERS_H
#define TPC_CLUSTER_FIND_CLUSTERS_H

#include "math/scalar.h"
#include "stages/cluster/peaks.h"

/* Sums of q, q d and q d^2 over a cluster's cells, with d the distance from its peak in pads and in time bins. */
typedef struct {
    int32_t charge, by_pad, by_time, by_pad2, by_time2;
    uint32_t flags;
} Moments;

INLINE void add_cell(Moments *sums, int32_t charge, bool split, int32_t pads, int32_t bins) {
    sums->charge += charge;
    sums->by_pad += charge * pads;
    sums->by_time += charge * bins;
    sums->by_pad2 += charge * pads * pads;
    sums->by_time2 += charge * bins * bins;
    sums->flags |= (uint32_t)split * ((pads ? TPC_CLUSTER_SPLIT_PAD : 0) | (bins ? TPC_CLUSTER_SPLIT_TIME : 0));
}

/* A cell of the outer ring belongs to the cluster if the inner one before it gave charge, and no peak is near it. */
INLINE Moments sum_cells_around(const Tile *tile, int32_t peak) {
    Moments sums = {0, 0, 0, 0, 0, 0};
    bool gave[3][3];
    UNROLL for (int32_t bins = -1; bins <= 1; bins++) {
        UNROLL for (int32_t pads = -1; pads <= 1; pads++) {
            const CellShare share = share_of_cell(tile, peak + cell_step(pads, bins));
            gave[bins + 1][pads + 1] = share.charge > 0;
            add_cell(&sums, share.charge, share.split, pads, bins);
        }
    }
    UNROLL for (int32_t bins = -2; bins <= 2; bins++) {
        UNROLL for (int32_t pads = -2; pads <= 2; pads++) {
            if (pads * pads <= 1 && bins * bins <= 1) continue;
            const CellShare share = share_of_cell(tile, peak + cell_step(pads, bins));
            const bool belongs = gave[step_sign(bins) + 1][step_sign(pads) + 1] & !share.near;
            add_cell(&sums, share.charge * belongs, share.split & belongs, pads, bins);
        }
    }
    return sums;
}

typedef struct {
    float mean, width;
} Spread;

INLINE Spread spread_of(int32_t charge, int32_t first_moment, int32_t second_moment) {
    const float mean = (float)first_moment / (float)charge;
    const float variance = (float)second_moment / (float)charge - mean * mean;
    const Spread spread = {mean, sqrtf(scalar_max(variance, 0.0f))};
    return spread;
}

/* In 2024 the two outermost pads are the edge, and a centre there may not lie further inside than its peak. Later only
 * the outermost is, and the centre stays. */
INLINE TpcCluster make_cluster(const Moments *sums, int32_t peak_charge, int32_t pad, int32_t time, int32_t pads,
                               bool rules_of_2024) {
    enum { WIDTH_STEPS = 32, FLAGS_SHIFT = 24 };
    const Spread across = spread_of(sums->charge, sums->by_pad, sums->by_pad2);
    const Spread along = spread_of(sums->charge, sums->by_time, sums->by_time2);
    const int32_t edge = rules_of_2024 ? 2 : 1;
    const bool low = pad < edge, high = pad >= pads - edge;
    float centre = across.mean + (float)pad;
    if (rules_of_2024 && low) centre = scalar_min(centre, (float)pad);
    if (rules_of_2024 && high) centre = scalar_max(centre, (float)pad);
    const uint32_t flags = sums->flags | (low || high ? TPC_CLUSTER_EDGE : 0) |
                           (across.width == 0 || along.width == 0 ? TPC_CLUSTER_SINGLE : 0);
    TpcCluster cluster;
    cluster.time_flags = (uint32_t)round_half_up(TICKS_PER_BIN * (along.mean + (float)time)) | flags << FLAGS_SHIFT;
    cluster.pad = (uint16_t)round_half_up(STEPS_PER_PAD * centre);
    cluster.sigma_time = (uint8_t)round_half_up(WIDTH_STEPS * along.width);
    cluster.sigma_pad = (uint8_t)round_half_up(WIDTH_STEPS * across.width);
    cluster.q_max = (uint16_t)(peak_charge / CHARGE_STEPS);
    cluster.q_total = (uint16_t)((sums->charge + CHARGE_STEPS / 2) / CHARGE_STEPS);
    return cluster;
}

/* One team numbers the slab's peaks by time and pad, and takes room for their clusters. */
INLINE void number_peaks(const FindTileClusters *args, Tile *tile, int32_t item, int32_t member) {
    enum { FIRST_WORD = HALO_BINS * LINE_CELLS / 32, MEMBER_WORDS = SLAB_WORDS * LINE_CELLS / TEAM_SIZE };
    const int32_t first_word = FIRST_WORD + member * MEMBER_WORDS;
    int32_t own = 0, all;
    for (int32_t i = 0; i < MEMBER_WORDS; i++) own += count_bits(tile->maps.is_peak[first_word + i]);
    int32_t before = team_prefix(own, member, &all);
    for (int32_t i = 0; i < MEMBER_WORDS; i++) {
        tile->peaks_before[first_word + i] = (uint16_t)before;
        before += count_bits(tile->maps.is_peak[first_word + i]);
    }
    if (member != 0) return;
    const int32_t first = (int32_t)atomic_add_wide(args->found_count, (uint64_t)all);
    tile->first_found = first + all <= args->room ? first : NONE;
    args->ranges[item].first = first;
    args->ranges[item].count = all;
}

INLINE void measure_cluster(const Context *ctx, const FindTileClusters *args, const TileSource *source, Tile *tile,
                            int32_t cell) {
    if (!has_bit(tile->maps.is_peak, cell)) return;
    const Moments sums = sum_cells_around(tile, cell);
    const int32_t pad = column_of(cell) - LINE_MARGIN, time = source->slab_start - HALO_BINS + cell / LINE_CELLS;
    FoundCluster found;
    found.cluster = make_cluster(&sums, charge_at(tile, cell), pad, time, row_pads(args->tiling.pads, source->row),
                                 args->rules_of_2024);
    const bool kept = found.cluster.q_total > SETTING(ctx, cluster_threshold);
    found.peak = kept ? TPC_PEAK(time, pad) : TPC_NONE;
    if (kept) shared_add(&tile->maps.kept, 1);
    const uint32_t earlier = tile->maps.is_peak[cell >> 5] & ((1u << (cell & 31)) - 1);
    args->found[tile->first_found + tile->peaks_before[cell >> 5] + count_bits(earlier)] = found;
}

KERNEL find_tile_clusters(const Context *ctx, const FindTileClusters *args, int32_t item, int32_t member) {
    BLOCK_SHARED Tile tile;
    const Tiling *tiling = &args->tiling;
    const int32_t plane = item / tiling->slabs;
    const TileSource source = tile_source(tiling, plane, item % tiling->slabs);
    if (!source.batches) {
        if (member == 0) args->ranges[item].first = args->ranges[item].count = args->kept[item] = 0;
        return;
    }
    const int32_t first_time = source.slab_start - HALO_BINS;
    block_clear(&tile.maps, sizeof tile.maps, member);
    EACH_SHARE (column, member, LINE_CELLS) tile.noisy[column] = args->noisy[plane * LINE_CELLS + column];
    block_sync();
    EACH_TILE_SAMPLE(tiling, &source, member, first_time, TILE_LINES, put_sample(&tile, cell, charge))
    block_sync();
    EACH_TILE_SAMPLE(tiling, &source, member, first_time, TILE_LINES, (void)charge, test_candidate(ctx, &tile, cell))
    block_sync();
    const int32_t candidates = tile.maps.candidate_count;
    EACH_SHARE (i, member, candidates) test_peak(ctx, &tile, tile.candidates[i]);
    block_sync();
    if (member < TEAM_SIZE) number_peaks(args, &tile, item, member);
    block_sync();
    if (tile.first_found == NONE) return;
    EACH_SHARE (i, member, candidates) measure_cluster(ctx, args, &source, &tile, tile.candidates[i]);
    block_sync();
    if (member == 0) args->kept[item] = tile.maps.kept;
}

/* Puts a tile's kept clusters after those of all earlier tiles. */
KERNEL gather_clusters(const Context *ctx, const GatherClusters *args, int32_t tile, int32_t member) {
    (void)ctx;
    if (member == 0 && tile % args->slabs == 0)
        args->plane_counts[tile / args->slabs] =
            (uint32_t)(args->tile_start[tile + args->slabs] - args->tile_start[tile]);
    const FoundRange range = args->ranges[tile];
    int32_t next = args->first_cluster + args->tile_start[tile], all;
    for (int32_t first = 0; first < range.count; first += TEAM_SIZE, next += all) {
        const FoundCluster found = args->found[range.first + min_int(first + member, range.count - 1)];
        const bool kept = first + member < range.count && found.peak != TPC_NONE;
        const int32_t index = next + team_prefix(kept, member, &all);
        if (kept) args->clusters[index] = found.cluster;
        if (kept && args->with_peaks) args->peaks[index] = found.peak;
    }
}

#endif
