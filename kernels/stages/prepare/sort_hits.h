/* Turns clusters into hits, sorted by time within each plane, with an index of cells over time.
 *
 * A counting sort puts the clusters into their cells in whatever order they arrive; each then finds its rank within
 * the cell, so that order never shows. */
#ifndef TPC_PREPARE_SORT_HITS_H
#define TPC_PREPARE_SORT_HITS_H

#include "stages/prepare/kernels.h"

/* Occupancy is measured over so many hits to either side in time. The margin (time bins) is about a cluster's length,
 * and keeps the area from vanishing. */
enum { OCCUPANCY_REACH = 10, OCCUPANCY_MARGIN = 4 };

INLINE int32_t cell_of(const CellLayout *layout, int32_t plane, const TpcCluster *cluster) {
    const int32_t cell = (cluster_tick(cluster) - layout->first_time) >> layout->cell_shift;
    return plane * (layout->cells + 1) + max_int(0, min_int(cell, layout->cells - 1));
}

KERNEL count_cells(const Context *ctx, const CountCells *args, int32_t plane, int32_t cluster) {
    (void)ctx;
    const int32_t cell = cell_of(&args->layout, plane, &args->clusters[cluster]);
    args->scratch.place_in_cell[cluster - args->scratch.first_cluster] = atomic_add(&args->cell_counts[cell], 1);
}

/* Turns the counts of one plane's cells into the hits at which they start. */
KERNEL sum_cells(const Context *ctx, const SumCells *args, int32_t item, int32_t member) {
    (void)ctx;
    const int32_t plane = args->first_plane + item, entries = args->layout.cells + 1;
    int32_t *cells = &args->cell_start[(int64_t)plane * entries], start = args->plane_start[plane], all;
    for (int32_t first = 0; first < entries; first += TEAM_SIZE, start += all) {
        const bool exists = first + member < entries;
        const int32_t before = team_prefix(exists ? cells[first + member] : 0, member, &all);
        if (exists) cells[first + member] = start + before;
    }
}

KERNEL fill_cells(const Context *ctx, const FillCells *args, int32_t plane, int32_t cluster) {
    (void)ctx;
    const CellScratch *scratch = &args->scratch;
    const int32_t start = args->cell_start[cell_of(&args->layout, plane, &args->clusters[cluster])];
    const int32_t place = start + scratch->place_in_cell[cluster - scratch->first_cluster];
    scratch->cell_members[place - scratch->first_cluster] = cluster;
}

INLINE Hit pack_hit(const TpcCluster *cluster, const RowGeometry *row) {
    const uint32_t flags = cluster->time_flags >> 24;
    const int32_t charge = encode_logarithm((float)cluster->q_total, CHARGE_ZERO, CHARGE_STEP_BITS, HIT_CHARGE_CODES);
    const bool single_pad = (flags & TPC_CLUSTER_SINGLE) && cluster->sigma_time;
    const int32_t pad_width = single_pad ? 0 : min_int(cluster->sigma_pad, HIT_WIDTH_CODES);
    /* A cluster beyond the end of its row is kept out of every search. */
    const bool outside = (float)cluster->pad * row->pad_width > STEPS_PER_PAD * (2 * row->half_width + row->pad_width);
    Hit hit;
    hit.when = cluster_tick(cluster) | charge << HIT_CHARGE_SHIFT |
               (flags & TPC_CLUSTER_SPLIT_PAD ? HIT_SPLIT_PAD : 0) |
               (flags & TPC_CLUSTER_SPLIT_TIME ? HIT_SPLIT_TIME : 0);
    hit.where = (outside ? HIT_PAD | HIT_TAKEN : min_int(cluster->pad, HIT_PAD)) | pad_width << HIT_PAD_WIDTH_SHIFT |
                min_int(cluster->sigma_time, HIT_WIDTH_CODES) << HIT_TIME_WIDTH_SHIFT |
                (flags & TPC_CLUSTER_EDGE ? HIT_EDGE : 0);
    return hit;
}

INLINE uint64_t cluster_key(const TpcCluster *cluster) { return (uint64_t)cluster_tick(cluster) << 16 | cluster->pad; }

KERNEL pack_hits(const Context *ctx, const PackHits *args, int32_t plane, int32_t index) {
    const FillCells *cells = &args->cells;
    const CellScratch *scratch = &cells->scratch;
    const TpcCluster cluster = cells->clusters[index];
    const int32_t cell = cell_of(&cells->layout, plane, &cluster);
    const int32_t begin = cells->cell_start[cell], end = cells->cell_start[cell + 1];
    const uint64_t key = cluster_key(&cluster);
    const bool overfull = end - begin > FULLEST_CELL;
    if (overfull) atomic_max_wide(args->overfull_plane, (uint64_t)plane + 1);
    int32_t hit = begin + (overfull ? scratch->place_in_cell[index - scratch->first_cluster] : 0);
    for (int32_t member = begin; member < end && !overfull; member++) {
        const int32_t other = scratch->cell_members[member - scratch->first_cluster];
        hit += cluster_key(&cells->clusters[other]) < key + (other < index);
    }
    args->hits[hit] = pack_hit(&cluster, &ctx->geometry->rows[plane % TPC_ROWS]);
    args->cluster_of[hit] = index;
    args->charges[hit] = (int32_t)((uint32_t)cluster.q_max << 16 | cluster.q_total);
}

/* The local occupancy, from the time that a hit's nearest neighbours in its row span. */
KERNEL measure_crowding(const Context *ctx, const MeasureOccupancy *args, int32_t plane, int32_t hit) {
    const RowGeometry *row = &ctx->geometry->rows[plane % TPC_ROWS];
    const int32_t first = max_int(hit - OCCUPANCY_REACH, args->plane_start[plane]);
    const int32_t last = min_int(hit + OCCUPANCY_REACH, args->plane_start[plane + 1] - 1);
    const int32_t ticks =
        (args->hits[last].when & HIT_TIME) - (args->hits[first].when & HIT_TIME) + OCCUPANCY_MARGIN * TICKS_PER_BIN;
    const float area = (float)ticks * ctx->drift_per_tick * (2 * row->half_width + row->pad_width);
    args->hits[hit].where |=
        encode_logarithm((float)(last - first) / area, OCCUPANCY_ZERO, OCCUPANCY_STEP_BITS, HIT_OCCUPANCY_CODES)
        << HIT_OCCUPANCY_SHIFT;
}

#endif
