/* Writes the loose clusters in the order of the hits, which is that of time, so that their differences are small. */
#ifndef TPC_COMPRESS_WRITE_LOOSE_H
#define TPC_COMPRESS_WRITE_LOOSE_H

#include "math/block.h"
#include "stages/compress/kernels.h"
#include "stages/compress/shorten.h"

INLINE bool is_in_strand(const Context *ctx, int32_t owner) {
    return owner_class(owner) == TPC_CLASS_ON_TRACK && !removes_leg(ctx, owner_mark(owner));
}

INLINE bool is_loose(const Context *ctx, const Owners *owners, int32_t hit) {
    const bool removed = removes_hit(ctx, owners, hit), in_strand = is_in_strand(ctx, owners->of_hit[hit]);
    return !removed && !in_strand;
}

KERNEL count_loose(const Context *ctx, const CountLoose *args, int32_t plane, int32_t member) {
    const int32_t end = args->plane_start[plane + 1];
    int32_t loose = 0, attached = 0, all_loose, all_attached;
    for (int32_t hit = args->plane_start[plane] + member; hit < end; hit += TEAM_SIZE) {
        loose += is_loose(ctx, &args->owners, hit);
        attached += is_in_strand(ctx, args->owners.of_hit[hit]);
    }
    team_prefix(loose, member, &all_loose);
    team_prefix(attached, member, &all_attached);
    if (member != 0) return;
    args->loose_start[plane] = all_loose;
    atomic_add_wide(args->attached, (uint64_t)all_attached);
}

KERNEL list_loose(const Context *ctx, const ListLoose *args, int32_t plane, int32_t member) {
    const int32_t end = args->plane_start[plane + 1];
    int32_t place = args->loose_start[plane], all;
    for (int32_t first = args->plane_start[plane]; first < end; first += TEAM_SIZE, place += all) {
        const int32_t hit = min_int(first + member, end - 1), cluster = args->cluster_of[hit];
        const bool loose = is_loose(ctx, &args->owners, hit) && first + member < end;
        const int32_t before = team_count(loose, member, &all);
        if (loose) args->loose_cluster[place + before] = cluster;
    }
    if (member == 0) args->loose_in_plane[plane] = (uint32_t)(place - args->loose_start[plane]);
}

KERNEL write_loose(const Context *ctx, const WriteLoose *args, int32_t plane, int32_t at) {
    (void)ctx;
    const BlockWriter *block = &args->block;
    const TpcCluster cluster = shorten_cluster(args->clusters[args->loose_cluster[at]]);
    int32_t pad_code = cluster.pad, time_code = cluster_tick(&cluster);
    if (at > args->loose_start[plane]) {
        const TpcCluster *previous = &args->clusters[args->loose_cluster[at - 1]];
        pad_code -= previous->pad;
        time_code -= cluster_tick(previous);
    }
    block->pad_code[at] = (uint16_t)pad_code;
    block->time_code[at] = (uint32_t)(time_code & TIME_CODE_MASK);
    block->loose_q_total[at] = cluster.q_total;
    block->loose_q_max[at] = cluster.q_max;
    block->loose_flags[at] = (uint8_t)(cluster.time_flags >> CLUSTER_FLAGS_SHIFT);
    block->loose_sigma_pad[at] = cluster.sigma_pad;
    block->loose_sigma_time[at] = cluster.sigma_time;
}

#endif
