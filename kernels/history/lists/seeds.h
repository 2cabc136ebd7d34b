/* For the history: each cluster's link, and each seed as a track that holds its segment. */
#ifndef TPC_LISTS_SEEDS_H
#define TPC_LISTS_SEEDS_H

#include "history/lists/kernels.h"
#include "track/sets/row_hits.h"

KERNEL record_links(const Context *ctx, const RecordLinks *args, int32_t item) {
    (void)ctx;
    if (args->up[item] == NONE) return;
    const int32_t from = args->cluster_of[among_all_hits(&args->origins, args->first_hit + item)];
    args->cluster_link[from] = (uint32_t)args->cluster_of[among_all_hits(&args->origins, args->up[item])];
}

INLINE int32_t last_plane_of(const RecordSeeds *args, const Segment *segment) {
    return plane_of(args->plane_start, segment->plane, args->segments.hits[segment->first + segment->length - 1]);
}

KERNEL key_seeds(const Context *ctx, const RecordSeeds *args, int32_t index) {
    (void)ctx;
    const Segment segment = args->segments.at[index];
    if (!segment.is_seed) return;
    const uint64_t at = atomic_add_wide(args->seeds, 1);
    args->sort.keys[at] = (uint64_t)args->segments.hits[segment.first];
    args->sort.order[at] = index;
    atomic_add_wide(args->rows, (uint64_t)last_plane_of(args, &segment) - segment.plane + 1);
}

KERNEL record_seeds(const Context *ctx, const RecordSeeds *args, int32_t index) {
    (void)ctx;
    const Segment segment = args->segments.at[args->sort.order[index]];
    const int32_t sector = segment.plane / TPC_ROWS;
    Track track = {0, segment.plane % TPC_ROWS, last_plane_of(args, &segment) % TPC_ROWS, 0, 0, 0, 0.0f};
    if (!reserve_rows(&args->made, &track)) return;
    for (int32_t row = track.first_row; row <= track.last_row; row++) {
        const int32_t hit = args->segments.hits[segment.first + track.hits];
        const bool is_here = hit < args->plane_start[sector * TPC_ROWS + row + 1];
        const RowHit row_hit = {is_here ? among_all_hits(&args->origins, hit) : NONE, sector};
        args->made.set.row_hits[track.row_hits + row] = row_hit;
        track.hits += is_here;
    }
    args->made.set.at[args->made.set.count + index] = track;
}

#endif
