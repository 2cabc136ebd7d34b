/* A hit finds its rank by looking at all others of its cell, which takes the square of their number. The few cells that
 * are too full for that, as where a row fires without pause in a sparse frame, get a merge sort by the plane's team. */
#ifndef TPC_PREPARE_FULL_CELLS_H
#define TPC_PREPARE_FULL_CELLS_H

#include "stages/prepare/kernels.h"

/* A fuller cell is sorted. The cells of collisions have a few hits; a time bin of the longest row has room for 70. */
enum { FULLEST_RANKED_CELL = 256 };
/* A member of the team merges so many hits at a time. */
enum { MERGED_AT_ONCE = 64 };

INLINE int32_t cell_of(const CellLayout *layout, int32_t plane, const TpcCluster *cluster) {
    const int32_t cell = (cluster_tick(cluster) - layout->first_time) >> layout->cell_shift;
    return plane * (layout->cells + 1) + max_int(0, min_int(cell, layout->cells - 1));
}

INLINE uint64_t cluster_key(const TpcCluster *cluster) { return (uint64_t)cluster_tick(cluster) << 16 | cluster->pad; }

/* The order of hits: by time, pad and index. */
INLINE bool comes_before(const TpcCluster *clusters, int32_t a, int32_t b) {
    return cluster_key(&clusters[a]) < cluster_key(&clusters[b]) + (a < b);
}

/* Writes entries `begin` up to `end` of the merge of the sorted runs of `width` in `from`. They lie in one pair of
 * runs. */
INLINE void merge_entries(const TpcCluster *clusters, const int32_t *from, int32_t *to, int32_t count, int32_t width,
                          int32_t begin, int32_t end) {
    const int32_t pair = begin - begin % (2 * width);
    const int32_t middle = min_int(pair + width, count), pair_end = min_int(pair + 2 * width, count);
    /* Bisects for how far the earlier entries have used up the left run. */
    int32_t left = max_int(pair, begin - (pair_end - middle));
    for (int32_t high = min_int(begin, middle); left < high;) {
        const int32_t probe = left + (high - left) / 2;
        if (comes_before(clusters, from[probe], from[middle + (begin - probe) - 1]))
            left = probe + 1;
        else
            high = probe;
    }
    for (int32_t right = middle + (begin - left), at = begin; at < end; at++) {
        const bool takes_left = right == pair_end || (left < middle && comes_before(clusters, from[left], from[right]));
        to[at] = from[takes_left ? left++ : right++];
    }
}

/* Sorts the indices in `order`, with room for as many in `scratch`. */
INLINE void sort_as_team(const TpcCluster *clusters, int32_t *order, int32_t *scratch, int32_t count, int32_t member) {
    int32_t *from = order, *to = scratch;
    for (int32_t width = 1; width < count; width *= 2) {
        const int32_t share = min_int(2 * width, MERGED_AT_ONCE);
        for (int32_t begin = member * share; begin < count; begin += TEAM_SIZE * share)
            merge_entries(clusters, from, to, count, width, begin, min_int(begin + share, count));
        team_sync();
        int32_t *emptied = from;
        from = to;
        to = emptied;
    }
    for (int32_t i = member; i < count && from != order; i += TEAM_SIZE) order[i] = from[i];
    team_sync();
}

/* Makes place_in_cell the rank, for the clusters of a plane's full cells. Meanwhile it is the sort's scratch. */
SELDOM void rank_full_cells(const FillCells cells, int32_t plane, int32_t begin, int32_t end, int32_t member) {
    const int32_t first = cells.scratch.first_cluster;
    int32_t *places = cells.scratch.place_in_cell, *members = cells.scratch.cell_members;
    team_sync();
    for (int32_t cluster = begin + member; cluster < end; cluster += TEAM_SIZE) {
        const int32_t cell = cell_of(&cells.layout, plane, &cells.clusters[cluster]);
        members[cells.cell_start[cell] - first + places[cluster - first]] = cluster;
    }
    team_sync();
    for (int32_t at = begin; at < end;) { /* in steps that no full cell fits between */
        const int32_t cell = cell_of(&cells.layout, plane, &cells.clusters[members[at - first]]);
        const int32_t start = cells.cell_start[cell], count = cells.cell_start[cell + 1] - start;
        if (count > FULLEST_RANKED_CELL)
            sort_as_team(cells.clusters, &members[start - first], &places[start - first], count, member);
        at = max_int(at + FULLEST_RANKED_CELL, start + count);
    }
    for (int32_t at = begin + member; at < end; at += TEAM_SIZE) {
        const int32_t cluster = members[at - first];
        places[cluster - first] = at - cells.cell_start[cell_of(&cells.layout, plane, &cells.clusters[cluster])];
    }
}

#endif
