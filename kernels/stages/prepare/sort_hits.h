/* Turns clusters into hits, sorted by time within each plane, with an index of cells over time.
 *
 * A counting sort puts the clusters into their cells in whatever order they arrive; each then finds its rank within
 * the cell, so that order never shows. */
#ifndef TPC_PREPARE_SORT_HITS_H
#define TPC_PREPARE_SORT_HITS_H

#include "math/block.h"
#include "stages/prepare/full_cells.h"

/* Occupancy is measured over so many hits to either side in time. The margin (time bins) is about a cluster's length,
 * and keeps the area from vanishing. */
enum { OCCUPANCY_REACH = 10, OCCUPANCY_MARGIN = 4 };

KERNEL count_cells(const Context *ctx, const CountCells *args, int32_t plane, int32_t cluster) {
    (void)ctx;
    const int32_t cell = cell_of(&args->layout, plane, &args->clusters[cluster]);
    args->scratch.place_in_cell[cluster - args->scratch.first_cluster] = shared_add(&args->cell_counts[cell], 1);
}

/* Turns the counts of one plane's cells into the hits at which they start. */
KERNEL sum_cells(const Context *ctx, const SumCells *args, int32_t item, int32_t member) {
    (void)ctx;
    const int32_t plane = args->first_plane + item, entries = args->cells.layout.cells + 1;
    int32_t *cells = &args->cell_start[(int64_t)plane * entries], start = args->plane_start[plane], all, fullest = 0;
    for (int32_t first = 0; first < entries; first += TEAM_SIZE, start += all) {
        const bool exists = first + member < entries;
        const int32_t count = exists ? cells[first + member] : 0, before = team_prefix(count, member, &all);
        if (exists) cells[first + member] = start + before;
        fullest = max_int(fullest, count);
    }
    team_prefix(fullest > FULLEST_RANKED_CELL, member, &all);
    if (all) rank_full_cells(args->cells, plane, args->plane_start[plane], start, member);
}

KERNEL fill_cells(const Context *ctx, const FillCells *args, int32_t plane, int32_t cluster) {
    (void)ctx;
    const CellScratch *scratch = &args->scratch;
    const int32_t start = args->cell_start[cell_of(&args->layout, plane, &args->clusters[cluster])];
    const int32_t place = start + scratch->place_in_cell[cluster - scratch->first_cluster];
    scratch->cell_members[place - scratch->first_cluster] = cluster;
}

/* A cluster has its widths in steps of 1/32. Rounding up keeps the code 0 for a width of 0. */
INLINE int32_t width_code(int32_t sigma) { return min_int((sigma + 1) / 2, HIT_WIDTH_CODES); }

/* Such a cluster is kept out of every search. */
INLINE bool is_beyond_row(const TpcCluster *cluster, const RowGeometry *row) {
    return (float)cluster->pad * row->pad_width > STEPS_PER_PAD * (2 * row->half_width + row->pad_width);
}

INLINE Hit pack_hit(const TpcCluster *cluster, const RowGeometry *row) {
    const uint32_t flags = cluster->time_flags >> 24;
    const int32_t charge = encode_logarithm((float)cluster->q_total, CHARGE_ZERO, CHARGE_STEP_BITS, HIT_CHARGE_CODES);
    const bool single_pad = (flags & TPC_CLUSTER_SINGLE) && cluster->sigma_time;
    const int32_t pad_width = single_pad ? 0 : width_code(cluster->sigma_pad);
    const bool outside = is_beyond_row(cluster, row);
    Hit hit;
    hit.when = cluster_tick(cluster) | charge << HIT_CHARGE_SHIFT |
               (flags & TPC_CLUSTER_SPLIT_PAD ? HIT_SPLIT_PAD : 0) |
               (flags & TPC_CLUSTER_SPLIT_TIME ? HIT_SPLIT_TIME : 0);
    hit.where = (outside ? HIT_PAD | HIT_BEYOND : min_int(cluster->pad, HIT_PAD)) | pad_width << HIT_PAD_WIDTH_SHIFT |
                width_code(cluster->sigma_time) << HIT_TIME_WIDTH_SHIFT | (flags & TPC_CLUSTER_EDGE ? HIT_EDGE : 0);
    return hit;
}

/* Clusters are taken in the order of their cells, so neighbours write side by side even if the input is unsorted. */
KERNEL pack_hits(const Context *ctx, const PackHits *args, int32_t plane, int32_t place) {
    const FillCells *cells = &args->cells;
    const CellScratch *scratch = &cells->scratch;
    const int32_t index = scratch->cell_members[place - scratch->first_cluster];
    const TpcCluster cluster = cells->clusters[index];
    const int32_t cell = cell_of(&cells->layout, plane, &cluster);
    const int32_t begin = cells->cell_start[cell], end = cells->cell_start[cell + 1];
    const uint64_t key = cluster_key(&cluster);
    const bool ranked = end - begin > FULLEST_RANKED_CELL; /* by sum_cells */
    int32_t hit = begin + (ranked ? scratch->place_in_cell[index - scratch->first_cluster] : 0);
    for (int32_t member = begin; member < end && !ranked; member++) {
        const int32_t other = scratch->cell_members[member - scratch->first_cluster];
        hit += cluster_key(&cells->clusters[other]) < key + (other < index);
    }
    const RowGeometry *row = &ctx->geometry->rows[plane % TPC_ROWS];
    args->hits[hit] = pack_hit(&cluster, row);
    if (is_beyond_row(&cluster, row)) atomic_add(&args->findings->beyond_rows, 1);
    args->cluster_of[hit] = index;

    args->charges[hit] = (int32_t)((uint32_t)cluster.q_max << 16 | cluster.q_total);
}

/* A pad that keeps firing is no particle. A hit is such a pad's if so many of its neighbours in time lie within a pad
 * of it, at a mean distance of fewer than so many bins. */
enum { NOISY_NEIGHBOURS = 16, NOISY_SPACING = 25 };

/* A GPU reads a hit's pad while its own thread adds to the other bits of that word. */
INLINE bool on_same_pad(const Hit *hits, int32_t hit, int32_t other) {
    const int32_t distance = (hits[other].where & HIT_PAD) - (hits[hit].where & HIT_PAD);
    return distance > -STEPS_PER_PAD && distance < STEPS_PER_PAD;
}

INLINE bool is_on_noisy_pad(const Hit *hits, int32_t hit, int32_t first, int32_t last, int32_t ticks) {
    if (last - first < NOISY_NEIGHBOURS || ticks > (last - first) * NOISY_SPACING * TICKS_PER_BIN) return false;
    /* A quick first test: one of the two nearest must be there. */
    if (!((hit > first && on_same_pad(hits, hit, hit - 1)) | (hit < last && on_same_pad(hits, hit, hit + 1))))
        return false;
    int32_t elsewhere = 0;
    for (int32_t other = first; other <= last && last - first - elsewhere >= NOISY_NEIGHBOURS; other++)
        elsewhere += !on_same_pad(hits, hit, other);
    return last - first - elsewhere >= NOISY_NEIGHBOURS;
}

/* Whether the hit's pad has most of the row's first hits after so many more ticks. */
INLINE bool fires_after(const Hit *hits, int32_t hit, int32_t plane_end, int32_t ticks) {
    enum { LOOKED_AT = 4 };
    const int32_t time = (hits[hit].when & HIT_TIME) + ticks;
    int32_t low = hit, same = 0;
    for (int32_t high = plane_end; low < high;) {
        const int32_t middle = low + (high - low) / 2;
        const bool before = (hits[middle].when & HIT_TIME) < time;
        low = before ? middle + 1 : low;
        high = before ? high : middle;
    }
    for (int32_t other = low; other < min_int(low + LOOKED_AT, plane_end); other++)
        same += on_same_pad(hits, hit, other);
    return 2 * same > LOOKED_AT;
}

/* An electron that curls along z looks like a noisy pad, but it is over within one drift time. */
INLINE bool outlasts_particles(const Context *ctx, const Hit *hits, int32_t hit, int32_t plane_end) {
    const int32_t drift = (int32_t)(ctx->drift_length * ctx->ticks_per_cm);
    return fires_after(hits, hit, plane_end, drift) && fires_after(hits, hit, plane_end, 2 * drift);
}

/* A search spans up to so many bins. There can be too many hits in them only where nearest neighbours span fewer than
 * the second. */
enum { LONGEST_SEARCH = 10, CROWDED_NEIGHBOURS = 2 };

/* Whether a search that starts at this hit could meet more than it can see. */
INLINE bool starts_crowd(const Hit *hits, int32_t hit, int32_t plane_end) {
    return plane_end - hit > WINDOW_HITS &&
           (hits[hit + WINDOW_HITS].when & HIT_TIME) - (hits[hit].when & HIT_TIME) < LONGEST_SEARCH * TICKS_PER_BIN;
}

/* The local occupancy, from the time that a hit's nearest neighbours in its row span. The hits of noisy pads are marked
 * as taken, so that they make no tracks. */
KERNEL measure_crowding(const Context *ctx, const MeasureOccupancy *args, int32_t plane, int32_t hit) {
    const RowGeometry *row = &ctx->geometry->rows[plane % TPC_ROWS];
    const int32_t begin = args->plane_start[plane], end = args->plane_start[plane + 1];
    const int32_t first = max_int(min_int(hit - OCCUPANCY_REACH, end - 1 - 2 * OCCUPANCY_REACH), begin);
    const int32_t last = min_int(first + 2 * OCCUPANCY_REACH, end - 1);
    const int32_t ticks =
        (args->hits[last].when & HIT_TIME) - (args->hits[first].when & HIT_TIME) + OCCUPANCY_MARGIN * TICKS_PER_BIN;
    const float area = (float)ticks * ctx->drift_per_tick * (2 * row->half_width + row->pad_width);
    const int32_t code =
        encode_logarithm((float)(last - first) / area, OCCUPANCY_ZERO, OCCUPANCY_STEP_BITS, HIT_OCCUPANCY_CODES);
    const bool noisy = is_on_noisy_pad(args->hits, hit, first, last, ticks);
    if (noisy) atomic_add(&args->findings->on_noisy_pads, 1);
    if (noisy && outlasts_particles(ctx, args->hits, hit, end)) atomic_add(&args->findings->outlasting, 1);
    if (ticks < (CROWDED_NEIGHBOURS + OCCUPANCY_MARGIN) * TICKS_PER_BIN && starts_crowd(args->hits, hit, end))
        atomic_add(&args->findings->in_crowds, 1);
    const int32_t where = args->hits[hit].where;
    args->hits[hit].where = where | code << HIT_OCCUPANCY_SHIFT;
    args->tags[hit] = (uint8_t)(((where & HIT_PAD) / STEPS_PER_PAD & TAG_PAD) | (noisy || where < 0 ? TAG_TAKEN : 0));
}

#endif
