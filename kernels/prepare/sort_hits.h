/* Turns clusters into hits, sorted by time within each plane, with an index of cells over time.
 *
 * A counting sort puts the clusters into their cells in whatever order they arrive; each then finds its rank within
 * the cell, so that order never shows. */
#ifndef TPC_SORT_HITS_H
#define TPC_SORT_HITS_H

#include "prepare/hit.h"
#include "work.h"

enum { CROWDING_REACH = 10 };

INLINE int32_t cell_of(const Work *w, int32_t plane, const TpcCluster *cluster) {
    const int32_t cell = (cluster_time(cluster) - w->first_time) >> w->cell_shift;
    return plane * (w->cells + 1) + max_int(0, min_int(cell, w->cells - 1));
}

KERNEL count_cells(const Work *w, int32_t plane, int32_t cluster) {
    w->place_in_cell[cluster] = atomic_add(&w->cell_start[cell_of(w, plane, &w->clusters[cluster])], 1);
}

/* Turns the counts of one plane's cells into the hits at which they start. */
KERNEL sum_cells(const Work *w, int32_t item, int32_t member) {
    const int32_t plane = w->first_plane + item;
    int32_t *cells = &w->cell_start[(int64_t)plane * (w->cells + 1)], start = w->plane_start[plane], all;
    for (int32_t first = 0; first <= w->cells; first += TEAM_SIZE, start += all) {
        const bool exists = first + member <= w->cells;
        const int32_t before = team_prefix(exists ? cells[first + member] : 0, member, &all);
        if (exists) cells[first + member] = start + before;
    }
}

KERNEL fill_cells(const Work *w, int32_t plane, int32_t cluster) {
    w->cell_members[w->cell_start[cell_of(w, plane, &w->clusters[cluster])] + w->place_in_cell[cluster]] = cluster;
}

INLINE Hit pack_hit(const TpcCluster *cluster, const RowGeometry *row) {
    const uint32_t flags = cluster->time_flags >> 24;
    const int32_t charge = encode_logarithm((float)cluster->q_total, CHARGE_ZERO, CHARGE_STEP_BITS, HIT_CHARGE_CODES);
    const bool single_pad = (flags & TPC_CLUSTER_SINGLE) && cluster->sigma_time;
    const int32_t pad_width = single_pad ? 0 : min_int(cluster->sigma_pad, HIT_WIDTH_CODES);
    /* A cluster beyond the end of its row is kept out of every search. */
    const bool outside = (float)cluster->pad * row->pad_width > STEPS_PER_PAD * (2 * row->half_width + row->pad_width);
    Hit hit;
    hit.when = cluster_time(cluster) | charge << HIT_CHARGE_SHIFT |
               (flags & TPC_CLUSTER_SPLIT_PAD ? HIT_SPLIT_PAD : 0) |
               (flags & TPC_CLUSTER_SPLIT_TIME ? HIT_SPLIT_TIME : 0);
    hit.where = (outside ? HIT_PAD | HIT_TAKEN : min_int(cluster->pad, HIT_PAD)) | pad_width << HIT_PAD_WIDTH_SHIFT |
                min_int(cluster->sigma_time, HIT_WIDTH_CODES) << HIT_TIME_WIDTH_SHIFT |
                (flags & TPC_CLUSTER_EDGE ? HIT_EDGE : 0);
    return hit;
}

INLINE uint64_t cluster_key(const TpcCluster *cluster) { return (uint64_t)cluster_time(cluster) << 16 | cluster->pad; }

KERNEL pack_hits(const Work *w, int32_t plane, int32_t index) {
    const TpcCluster cluster = w->clusters[index];
    const int32_t cell = cell_of(w, plane, &cluster), begin = w->cell_start[cell], end = w->cell_start[cell + 1];
    const uint64_t key = cluster_key(&cluster);
    const bool overfull = end - begin > FULLEST_CELL;
    if (overfull) atomic_max(&w->counters->faults, plane + 1);
    int32_t hit = begin + (overfull ? w->place_in_cell[index] : 0);
    for (int32_t member = begin; member < end && !overfull; member++) {
        const int32_t other = w->cell_members[member];
        hit += cluster_key(&w->clusters[other]) < key + (other < index);
    }
    w->hits[hit] = pack_hit(&cluster, &w->geometry->rows[plane % TPC_ROWS]);
    w->cluster_of[hit] = index;
    w->charges[hit] = (int32_t)((uint32_t)cluster.q_max << 16 | cluster.q_total);
}

/* The local occupancy, from the time that a hit's nearest neighbours in its row span. */
KERNEL measure_crowding(const Work *w, int32_t plane, int32_t hit) {
    const RowGeometry *row = &w->geometry->rows[plane % TPC_ROWS];
    const int32_t first = max_int(hit - CROWDING_REACH, w->plane_start[plane]);
    const int32_t last = min_int(hit + CROWDING_REACH, w->plane_start[plane + 1] - 1);
    const int32_t ticks = (w->hits[last].when & HIT_TIME) - (w->hits[first].when & HIT_TIME) + 4 * TICKS_PER_BIN;
    const float area = (float)ticks * w->drift_per_tick * (2 * row->half_width + row->pad_width);
    w->hits[hit].where |=
        encode_logarithm((float)(last - first) / area, CROWDING_ZERO, CROWDING_STEP_BITS, HIT_CROWDING_CODES)
        << HIT_CROWDING_SHIFT;
}

#endif
