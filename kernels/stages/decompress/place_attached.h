/* Brings the attached clusters to their planes, in the order in which the block lists them.
 *
 * It is a stable counting sort without atomics: each group of consecutive clusters has counters of its own. */
#ifndef TPC_DECOMPRESS_PLACE_ATTACHED_H
#define TPC_DECOMPRESS_PLACE_ATTACHED_H

#include "stages/decompress/kernels.h"

KERNEL rank_attached(const Context *ctx, const RankAttached *args, int32_t group, int32_t member) {
    (void)ctx;
    int32_t *counts = &args->group_counts[(int64_t)group * TPC_PLANES];
    const int32_t end = min_int((group + 1) * ATTACHED_GROUP, args->attached);
    for (int32_t first = group * ATTACHED_GROUP; first < end; first += TEAM_SIZE) {
        const int32_t index = first + member;
        const StrandPoint point = args->points[min_int(index, end - 1)];
        const bool kept = index < end && point.plane != LOST_PLANE && point.tick < args->tick_cut;
        const int32_t plane = kept ? point.plane : NONE, counted = kept ? counts[plane] : 0;
        /* The members with a cluster in the same plane: all of them, and those before this one. */
        int32_t peers = 0, before = 0;
        UNROLL for (int32_t other = 0; other < TEAM_SIZE; other++) {
            const bool same = team_read(plane, other) == plane;
            peers += same;
            before += same && other < member;
        }
        if (index < end) args->rank[index] = (uint16_t)(kept ? counted + before : NO_RANK);
        team_sync();
        if (kept && before == 0) counts[plane] = counted + peers;
        team_sync();
    }
}

/* The counts are loaded in batches, so that their latencies overlap. */
KERNEL sum_groups(const Context *ctx, const SumGroups *args, int32_t plane) {
    (void)ctx;
    enum { BATCH = 16 };
    int32_t sum = 0;
    for (int32_t first = 0; first < args->groups; first += BATCH) {
        int32_t *column = &args->group_counts[(int64_t)first * TPC_PLANES + plane], counts[BATCH];
        UNROLL for (int i = 0; i < BATCH; i++) counts[i] = first + i < args->groups ? column[i * TPC_PLANES] : 0;
        UNROLL for (int i = 0; i < BATCH; i++) {
            if (first + i < args->groups) column[i * TPC_PLANES] = sum;
            sum += counts[i];
        }
    }
    args->attached_in_plane[plane] = sum;
    args->plane_sizes[plane] += sum;
}

KERNEL place_attached(const Context *ctx, const PlaceAttached *args, int32_t index) {
    (void)ctx;
    const BlockArrays *block = &args->block;

    const StrandPoint point = args->points[index];
    const int32_t rank = args->rank[index];
    if (rank == NO_RANK) return;
    const int32_t group_start = args->group_start[(int64_t)(index / ATTACHED_GROUP) * TPC_PLANES + point.plane];
    const TpcCluster cluster = {(uint32_t)point.tick | (uint32_t)block->attached_flags[index] << CLUSTER_FLAGS_SHIFT,
                                point.pad,
                                block->attached_sigma_time[index],
                                block->attached_sigma_pad[index],
                                block->attached_q_max[index],
                                block->attached_q_total[index]};
    args->clusters[args->plane_start[point.plane] + group_start + rank] = cluster;
}

#endif
