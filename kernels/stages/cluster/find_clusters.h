/* Finds the clusters of a tile, as O2 does: each is the moments of a peak's share of the 5 x 5 cells around it. */
#ifndef TPC_CLUSTER_FIND_CLUSTERS_H
#define TPC_CLUSTER_FIND_CLUSTERS_H

#include "stages/cluster/moments.h"
#include "stages/cluster/peaks.h"

/* A peak's share of a cell with n owners is charge div n, which is the high word of the cell's level times 2^31 / n,
 * rounded up. These factors are odd if n > 1, as the level is if there is a sample: both, and the sample is split. */
INLINE uint32_t share_factor(int32_t owners) {
#define FACTOR(n) ((0x80000000u / (n) + 1) | 1)
    static const uint32_t FACTORS[] = {0x80000000u, 0x80000000u, FACTOR(2), FACTOR(3), FACTOR(4),
                                       FACTOR(5),   FACTOR(6),   FACTOR(7), FACTOR(8)};
#undef FACTOR
    return FACTORS[owners];
}

/* The peaks that are near a cell own it; if there are none, those that claim it from afar. */
INLINE void list_factors(Tile *tile, int32_t kind) {
    const int32_t near = kind * FAR_CLAIM / NEAR_CLAIM;
    tile->inner_factors[kind] = share_factor(near);
    tile->outer_factors[kind] = near ? 0 : share_factor(kind);
}

INLINE uint32_t factor_of(const uint32_t *factors, uint32_t claims) {
    return *(const uint32_t *)((const char *)factors + claims);
}

typedef struct {
    uint32_t level[5], claims[5];
} FiveCells;

/* Those of a line, from `bins` after `first` on. A GPU reads whole words, which halves its accesses. */
INLINE FiveCells read_five(const TileView *view, int32_t first, int32_t bins) {
    const TileMaps *maps = &view->tile->maps;
    FiveCells cells;
#if TPC_GPU
    const uint32_t *levels = &maps->level.words[(first >> 1) + bins * (view->slab.line_cells >> 1)];
    const int32_t *claims = &maps->turn.claim_words[(first >> 2) + bins * (view->slab.line_cells >> 2)];
    const uint32_t pairs[3] = {join_words(levels[0], levels[1], 16 * first),
                               join_words(levels[1], levels[2], 16 * first), join_words(levels[2], 0, 16 * first)};
    const uint32_t quads[2] = {join_words(claims[0], claims[1], 8 * first), join_words(claims[1], 0, 8 * first)};
    UNROLL for (int32_t i = 0; i < 5; i++) {
        cells.level[i] = pairs[i / 2] >> 16 * (i % 2) & 0xffff;
        cells.claims[i] = byte_of(quads[i / 4], i % 4);
    }
#else
    UNROLL for (int32_t i = 0; i < 5; i++) {
        cells.level[i] = maps->level.at[first + cell_step(view, i, bins)];
        cells.claims[i] = maps->turn.claims[first + cell_step(view, i, bins)];
    }
#endif
    return cells;
}

/* A cluster's charge by pad and by time bin, from 2 before its peak. */
typedef struct {
    int32_t by_pad[5], by_time[5];
    uint32_t split[2][2]; /* in bit 0; by whether the cell is off the peak's bin, and off its pad */
    int32_t peak_level, faint_sides;
} Profiles;

/* Returns the share. */
INLINE int32_t add_share(Profiles *sums, int32_t pads, int32_t bins, uint32_t level, uint32_t factor) {
    const int32_t share = (int32_t)high_product(level, factor);
    sums->by_pad[pads + 2] += share;
    sums->by_time[bins + 2] += share;
    sums->split[bins != 0][pads != 0] |= level & factor;
    return share;
}

/* A cell of the outer ring belongs to the cluster only if the inner one before it gave charge. */
INLINE Profiles sum_cells_around(const TileView *view, int32_t peak) {
    Profiles sums = {{0, 0, 0, 0, 0}, {0, 0, 0, 0, 0}, {{0, 0}, {0, 0}}, 0, 0};
    UNROLL for (int32_t side = -1; side <= 1; side++) {
        const FiveCells near = read_five(view, peak - 2, side);
        uint32_t passes[3]; /* a mask for the levels behind each */
        UNROLL for (int32_t pads = -1; pads <= 1; pads++) {
            const uint32_t factor = factor_of(view->tile->inner_factors, near.claims[pads + 2]);
            passes[pads + 1] =
                0xffff * (uint32_t)min_int(add_share(&sums, pads, side, near.level[pads + 2], factor), 1);
        }
        UNROLL for (int32_t pads = -2; pads <= 2; pads += 4)
            add_share(&sums, pads, side, near.level[pads + 2] & passes[step_sign(pads) + 1],
                      factor_of(view->tile->outer_factors, near.claims[pads + 2]));
        if (side == 0) {
            sums.peak_level = (int32_t)near.level[2];
            sums.faint_sides = faint_sides_of(near.level[1], near.level[3]);
            continue;
        }
        const FiveCells far = read_five(view, peak - 2, 2 * side);
        UNROLL for (int32_t pads = -2; pads <= 2; pads++)
            add_share(&sums, pads, 2 * side, far.level[pads + 2] & passes[step_sign(pads) + 1],
                      factor_of(view->tile->outer_factors, far.claims[pads + 2]));
    }
    return sums;
}

INLINE int32_t first_moment(const int32_t *profile) { return profile[3] - profile[1] + 2 * (profile[4] - profile[0]); }
INLINE int32_t second_moment(const int32_t *profile) { return profile[3] + profile[1] + 4 * (profile[4] + profile[0]); }

INLINE Moments measure_peak(const Context *ctx, const TileView *view, int32_t peak) {
    const Profiles sums = sum_cells_around(view, peak);
    const int32_t charge = sums.by_pad[0] + sums.by_pad[1] + sums.by_pad[2] + sums.by_pad[3] + sums.by_pad[4];
    const uint32_t split_pad = (sums.split[0][1] | sums.split[1][1]) & 1;
    const uint32_t split_time = (sums.split[1][0] | sums.split[1][1]) & 1;
    const Moments moments = {total_counts(charge) > SETTING(ctx, cluster_threshold) ? charge : 0,
                             first_moment(sums.by_pad),
                             first_moment(sums.by_time),
                             second_moment(sums.by_pad),
                             second_moment(sums.by_time),
                             (int32_t)(split_pad * TPC_CLUSTER_SPLIT_PAD | split_time * TPC_CLUSTER_SPLIT_TIME),
                             sums.peak_level / (2 * CHARGE_STEPS),
                             peak,
                             sums.faint_sides};
    return moments;
}

/* The charge of a candidate that gives no cluster is 0. */
INLINE void measure_candidate(const Context *ctx, const TileView *view, int32_t candidate, PackedMoments *to,
                              int32_t *kept) {
    Moments moments = {0, 0, 0, 0, 0, 0, 0, 0, 0};
    if (candidate & IS_PEAK) moments = measure_peak(ctx, view, candidate & ~IS_PEAK);
    if (!moments.charge) atomic_add(kept, -1);
    *to = pack_moments(moments);
}

/* A whole team calls it. */
INLINE void take_found_room(const FindTileClusters *args, const TileView *view, int32_t number, int32_t member) {
    Tile *tile = view->tile;
    const int32_t slab_start = cell_step(view, 0, HALO_BINS);
    const int32_t slab_end = cell_step(view, 0, HALO_BINS + view->slab.bins);
    const int32_t early = count_candidates(tile, 0, slab_start, member);
    const int32_t count = tile->candidate_count - early - count_candidates(tile, slab_end, TILE_CELLS, member);
    if (member != 0) return;
    const FoundRange range = {(int32_t)atomic_add_wide(args->found_count, (uint64_t)count), count};
    args->ranges[number] = range;
    args->kept[number] = count;
    tile->first_in_slab = early;
    tile->found.first = range.first;
    tile->found.count = range.first + count <= args->room ? count : 0;
}

/* Each table falls to other members. */
INLINE void list_tables(const TileView *view, const NoisyPads *noisy, int32_t member) {
    const int32_t from_end = block_size() - 1 - member;
    EACH_SHARE (bit, from_end, 32) view->tile->rivals[bit] = rival_steps(view, bit);
    EACH_SHARE (kind, member, CLAIM_KINDS) list_factors(view->tile, kind);
    block_copy(&view->tile->noisy, noisy, sizeof *noisy, (member + block_size() / 2) % block_size());
}

KERNEL find_tile_clusters(const Context *ctx, const FindTileClusters *args, int32_t item, int32_t member) {
    BLOCK_SHARED Tile tile;
    const Tiling *tiling = &args->tiling;
    const int32_t row = (int32_t)((uint32_t)item % MAX_REGION_ROWS);
    const Slab slab = tiling->slabs[(uint32_t)item / MAX_REGION_ROWS];
    const int32_t number = slab.first_tile + row * slab.row_tiles;
    const MapSource source = map_source(tiling, &slab, row, slab.first_bin - HALO_BINS, slab.bins + 2 * HALO_BINS);
    if ((row >= slab.rows) | !source.batches) {
        if (row < slab.rows && member == 0)
            args->ranges[number].first = args->ranges[number].count = args->kept[number] = 0;
        return;
    }
    TileView view = {&tile, slab, args->peak_level, false};
    block_clear(&tile.maps, sizeof tile.maps, member);
    MapReader reader = reader_at(tiling, &source, team_of(member));
    list_tables(&view, &args->noisy[slab.first_plane + row], member);
    block_sync();
    while (reader.batch < source.batches) {
        const LoadedSamples loaded = read_on(tiling, &source, &reader, member);
        put_samples(&view, &loaded, member);
    }
    block_sync();
    view.has_noise = tile.noisy.any;
    find_candidates(&view, member);
    block_sync();
    for (int32_t part = team_of(member); part < MEMBER_WORDS / PART_WORDS; part += block_teams())
        list_candidates(&tile, part, place_in_team(member));
    block_sync();
    /* The last team is the least likely to have a candidate. */
    if (team_of(member) == block_teams() - 1) take_found_room(args, &view, number, place_in_team(member));
    const int32_t candidates = tile.candidate_count;
    EACH_SHARE (i, member, candidates) test_peak(ctx, &view, &tile.candidates[i]);
    block_sync();
    const FoundRange found = tile.found;
    EACH_SHARE (i, member, found.count)
        measure_candidate(ctx, &view, tile.candidates[tile.first_in_slab + i], &args->found[found.first + i],
                          &args->kept[number]);
}

#endif
