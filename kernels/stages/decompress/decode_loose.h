/* Sums the differences of the loose clusters of a plane, and puts those clusters behind its attached ones. */
#ifndef TPC_DECOMPRESS_DECODE_LOOSE_H
#define TPC_DECOMPRESS_DECODE_LOOSE_H

#include "stages/decompress/kernels.h"

/* The pad or tick that a member's code stands for. `last` is that of the cluster before the team's first. */
INLINE int32_t undo_difference(const LooseClusters *loose, uint32_t code, int32_t mask, int32_t member, int32_t *last) {
    const int32_t own = (int32_t)(code & (uint32_t)mask);
    if (!loose->differences) return own;
    int32_t all;
    const int32_t value = (*last + team_prefix(own, member, &all) + own) & mask;
    *last = (*last + all) & mask;
    return value;
}

KERNEL count_loose_in_time(const Context *ctx, const CountLooseInTime *args, int32_t plane, int32_t member) {
    (void)ctx;
    const LooseClusters *loose = &args->loose;
    const int32_t end = loose->loose_start[plane + 1];
    int32_t last_tick = 0, own = 0, all;
    for (int32_t first = loose->loose_start[plane]; first < end; first += TEAM_SIZE) {
        const uint32_t code = loose->block.time_code[min_int(first + member, end - 1)];
        const int32_t tick = undo_difference(loose, code, TIME_CODE_MASK, member, &last_tick);
        own += first + member < end && tick < loose->tick_cut;
    }
    team_prefix(own, member, &all);
    if (member == 0) args->plane_sizes[plane] = all;
}

/* Members beyond the plane's end repeat its last cluster, which changes nothing for those before them. */
KERNEL decode_loose(const Context *ctx, const DecodeLoose *args, int32_t item, int32_t member) {
    (void)ctx;
    const LooseClusters *loose = &args->loose;
    const BlockArrays *block = &loose->block;
    const int32_t plane = args->first_plane + item, end = loose->loose_start[plane + 1];
    int32_t place = args->plane_start[plane] + args->attached_in_plane[plane], last_pad = 0, last_tick = 0, all;
    for (int32_t first = loose->loose_start[plane]; first < end; first += TEAM_SIZE, place += all) {
        const int32_t at = min_int(first + member, end - 1);
        TpcCluster cluster = {block->time_code[at],       block->pad_code[at],    block->loose_sigma_time[at],
                              block->loose_sigma_pad[at], block->loose_q_max[at], block->loose_q_total[at]};
        const uint32_t flags = block->loose_flags[at];
        const int32_t tick = undo_difference(loose, cluster.time_flags, TIME_CODE_MASK, member, &last_tick);
        cluster.time_flags = (uint32_t)tick | flags << CLUSTER_FLAGS_SHIFT;
        cluster.pad = (uint16_t)undo_difference(loose, cluster.pad, PAD_CODE_MASK, member, &last_pad);
        const bool kept = first + member < end && tick < loose->tick_cut;
        const int32_t before = team_prefix(kept, member, &all);
        if (kept) args->clusters[place + before] = cluster;
    }
}

#endif
