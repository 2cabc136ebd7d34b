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

/* A peak's share of a cell with n owners is charge div n, which is the high word of the cell's level times 2^31 / n,
 * rounded up. These factors are odd if n > 1, as the level is if there is a sample: both, and the sample is split. */
enum { MOST_OWNERS = 8, NO_SHARE = MOST_OWNERS + 1 };
INLINE uint32_t share_factor(uint32_t owners) {
#define FACTOR(n) ((0x80000000u / (n) + 1) | 1)
    static const uint32_t FACTORS[NO_SHARE + 1] = {0x80000000u, 0x80000000u, FACTOR(2), FACTOR(3), FACTOR(4),
                                                   FACTOR(5),   FACTOR(6),   FACTOR(7), FACTOR(8), 0};
#undef FACTOR
    return FACTORS[owners];
}

/* A cluster's charge by pad and by time bin, from 2 before its peak. */
typedef struct {
    int32_t by_pad[5], by_time[5];
    uint32_t split_pad, split_time; /* in bit 0 */
} Profiles;

/* Returns the share. */
INLINE int32_t add_share(Profiles *sums, const Tile *tile, int32_t peak, int32_t pads, int32_t bins, uint32_t owners) {
    const uint32_t level = tile->maps.level.at[peak + cell_step(pads, bins)], factor = share_factor(owners);
    const int32_t share = (int32_t)((uint64_t)level * factor >> 32);
    sums->by_pad[pads + 2] += share;
    sums->by_time[bins + 2] += share;
    if (pads) sums->split_pad |= level & factor;
    if (bins) sums->split_time |= level & factor;
    return share;
}

INLINE int32_t first_moment(const int32_t *profile) { return profile[3] - profile[1] + 2 * (profile[4] - profile[0]); }
INLINE int32_t second_moment(const int32_t *profile) { return profile[3] + profile[1] + 4 * (profile[4] + profile[0]); }

/* The peaks that are near a cell own it; if there are none, those that claim it from afar. A cell of the outer ring
 * belongs to the cluster only if the inner one before it gave charge. */
INLINE Moments sum_cells_around(const Tile *tile, int32_t peak) {
    const uint8_t *claims = &tile->turn.claims[peak];
    Profiles sums = {{0, 0, 0, 0, 0}, {0, 0, 0, 0, 0}, 0, 0};
    int32_t fewest_owners[3][3]; /* of the cells behind: NO_SHARE if this one gave nothing */
    UNROLL for (int32_t bins = -1; bins <= 1; bins++) {
        UNROLL for (int32_t pads = -1; pads <= 1; pads++) {
            const int32_t share = add_share(&sums, tile, peak, pads, bins, claims[cell_step(pads, bins)] / NEAR_CLAIM);
            fewest_owners[bins + 1][pads + 1] = (share == 0) * NO_SHARE;
        }
    }
    UNROLL for (int32_t bins = -2; bins <= 2; bins++) {
        UNROLL for (int32_t pads = -2; pads <= 2; pads++) {
            if (pads * pads <= 1 && bins * bins <= 1) continue;
            const int32_t fewest = fewest_owners[step_sign(bins) + 1][step_sign(pads) + 1];
            const int32_t owners = min_int(claims[cell_step(pads, bins)] + fewest, NO_SHARE);
            add_share(&sums, tile, peak, pads, bins, (uint32_t)owners);
        }
    }
    const int32_t *by_pad = sums.by_pad;
    const Moments moments = {by_pad[0] + by_pad[1] + by_pad[2] + by_pad[3] + by_pad[4],
                             first_moment(by_pad),
                             first_moment(sums.by_time),
                             second_moment(by_pad),
                             second_moment(sums.by_time),
                             (sums.split_pad & 1) * TPC_CLUSTER_SPLIT_PAD |
                                 (sums.split_time & 1) * TPC_CLUSTER_SPLIT_TIME};
    return moments;
}

typedef struct {
    float mean, width;
} Spread;

INLINE Spread spread_of(int32_t charge, int32_t sum, int32_t sum_of_squares) {
    const float mean = (float)sum / (float)charge;
    const float variance = (float)sum_of_squares / (float)charge - mean * mean;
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
    args->ranges[item].count = args->kept[item] = all;
}

INLINE void measure_cluster(const Context *ctx, const FindTileClusters *args, const TileSource *source,
                            const Tile *tile, int32_t item, int32_t cell) {
    if (!near_slab(cell, 0) || !has_bit(tile->maps.is_peak, cell)) return;
    const Moments sums = sum_cells_around(tile, cell);
    const int32_t pad = column_of(cell) - LINE_MARGIN, time = source->slab_start - HALO_BINS + cell / LINE_CELLS;
    FoundCluster found;
    found.cluster = make_cluster(&sums, charge_at(tile, cell), pad, time, row_pads(args->tiling.pads, source->row),
                                 args->rules_of_2024);
    const bool kept = found.cluster.q_total > SETTING(ctx, cluster_threshold);
    found.peak = kept ? TPC_PEAK(time, pad) : TPC_NONE;
    if (!kept) atomic_add(&args->kept[item], -1);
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
    block_sync();
    EACH_TILE_LOAD(tiling, &source, member, first_time, TILE_LINES, put_samples(ctx, &tile, &loaded))
    /* The last members are the least likely to have work, here and below. */
    EACH_SHARE (column, block_size() - 1 - member, LINE_CELLS)
        tile.noisy[column] = args->noisy[plane * LINE_CELLS + column];
    block_sync();
    find_candidates(ctx, &tile, member);
    block_sync();
    const int32_t candidates = tile.maps.candidate_count;
    EACH_SHARE (i, member, candidates) test_peak(ctx, &tile, tile.candidates[i]);
    block_clear(&tile.turn, sizeof tile.turn, member);
    block_sync();
    if (member >= block_size() - TEAM_SIZE) number_peaks(args, &tile, item, member % TEAM_SIZE);
    EACH_SHARE (i, member, candidates)
        if (has_bit(tile.maps.is_peak, tile.candidates[i])) claim_cells(&tile, tile.candidates[i]);
    block_sync();
    if (tile.first_found == NONE) return;
    EACH_SHARE (i, member, candidates) measure_cluster(ctx, args, &source, &tile, item, tile.candidates[i]);
}

/* Puts a tile's kept clusters after those of all earlier tiles. */
KERNEL gather_clusters(const Context *ctx, const GatherClusters *args, int32_t tile, int32_t member) {
    (void)ctx;
    if (member == 0 && tile % args->slabs == 0)
        args->plane_counts[tile / args->slabs] =
            (uint32_t)(args->tile_start[tile + args->slabs] - args->tile_start[tile]);
    const FoundRange range = args->ranges[tile];
    int32_t next = args->first_cluster + args->tile_start[tile], all;
    NO_UNROLL for (int32_t first = 0; first < range.count; first += TEAM_SIZE, next += all) {
        const FoundCluster found = args->found[range.first + min_int(first + member, range.count - 1)];
        const bool kept = first + member < range.count && found.peak != TPC_NONE;
        const int32_t index = next + team_prefix(kept, member, &all);
        if (kept) args->clusters[index] = found.cluster;
        if (kept && args->with_peaks) args->peaks[index] = found.peak;
    }
}

#endif
