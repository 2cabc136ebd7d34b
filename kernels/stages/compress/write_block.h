/* Fills the arrays of the block, in O2's mode 7: strands, differences, and shortened charges and widths. */
#ifndef TPC_COMPRESS_WRITE_BLOCK_H
#define TPC_COMPRESS_WRITE_BLOCK_H

#include "stages/compress/kernels.h"

/* The significant bits that O2 keeps, and the limits that it keeps values below. */
enum { CHARGE_BITS = 4, WIDTH_BITS = 3, Q_MAX_LIMIT = 1024, Q_TOTAL_LIMIT = 25600, WIDTH_LIMIT = 256 };

/* Halves round up. A value below 2^16 is exact as a float, whose mantissa is then cut. */
INLINE int32_t shorten_value(int32_t value, int bits, int32_t limit) {
    const int32_t last_kept = 1 << (24 - bits);
    return min_int((int32_t)bits_float((float_bits((float)value) + last_kept / 2) & -last_kept), limit - 1);
}

/* No 25 samples add up to the limit of the total charge. Beyond it, O2 of 2026 has a code for a saturated signal, which
 * rounding would destroy. */
INLINE TpcCluster shorten_cluster(TpcCluster cluster) {
    if (cluster.q_total >= Q_TOTAL_LIMIT) return cluster;
    cluster.q_total = (uint16_t)shorten_value(cluster.q_total, CHARGE_BITS, Q_TOTAL_LIMIT);
    cluster.q_max = (uint16_t)shorten_value(cluster.q_max, CHARGE_BITS, Q_MAX_LIMIT);
    cluster.sigma_pad = (uint8_t)shorten_value(cluster.sigma_pad, WIDTH_BITS, WIDTH_LIMIT);
    cluster.sigma_time = (uint8_t)shorten_value(cluster.sigma_time, WIDTH_BITS, WIDTH_LIMIT);
    return cluster;
}

/* ---- strands ---- */

INLINE void write_attached(const BlockWriter *block, int32_t at, TpcCluster cluster) {
    block->attached_q_total[at] = cluster.q_total;
    block->attached_q_max[at] = cluster.q_max;
    block->attached_flags[at] = (uint8_t)(cluster.time_flags >> CLUSTER_FLAGS_SHIFT);
    block->attached_sigma_pad[at] = cluster.sigma_pad;
    block->attached_sigma_time[at] = cluster.sigma_time;
}

INLINE void write_strand_head(const BlockWriter *block, int32_t strand, int32_t length, uint8_t qpt_code,
                              StrandPoint first) {
    block->strand_length[strand] = (uint16_t)length;
    block->qpt_code[strand] = qpt_code;
    block->first_row[strand] = (uint8_t)(first.plane % TPC_ROWS);
    block->first_sector[strand] = (uint8_t)(first.plane / TPC_ROWS);
    block->first_tick[strand] = (uint32_t)first.tick;
    block->first_pad[strand] = first.pad;
}

/* The rows of a leg never fall. */
INLINE void write_strand_step(const BlockWriter *block, int32_t step, int32_t from_plane, StrandPoint residuals) {
    const int32_t sectors = residuals.plane / TPC_ROWS - from_plane / TPC_ROWS;
    block->row_code[step] = (uint8_t)(residuals.plane % TPC_ROWS - from_plane % TPC_ROWS);
    block->sector_code[step] = (uint8_t)(sectors < 0 ? sectors + TPC_SECTORS : sectors);
    block->pad_residual[step] = residuals.pad;
    block->time_residual[step] = (uint32_t)residuals.tick;
}

KERNEL write_strands(const Context *ctx, const WriteStrands *args, int32_t draft, int32_t member) {
    (void)ctx;
    const int32_t start = args->attached_start[draft], length = args->attached_start[draft + 1] - start;
    const int32_t strand = args->strand_of[draft], drafted = args->drafts.length[draft];
    const int32_t *hits = &args->drafts.hit[args->drafts.start[draft]];
    const StrandPoint *points = &args->drafts.points[args->drafts.start[draft]];
    for (int32_t i = member; i < length; i += TEAM_SIZE) {
        write_attached(&args->block, start + i, shorten_cluster(args->hits.clusters[args->hits.cluster_of[hits[i]]]));
        if (i == 0)
            write_strand_head(&args->block, strand, length, args->qpt_code[draft], points[0]);
        else
            write_strand_step(&args->block, start + i - strand - 1, points[i - 1].plane, points[i]);
    }
    for (int32_t i = length + member; i < drafted; i += TEAM_SIZE) args->owner[hits[i]] = NONE;
}

/* ---- loose clusters: in the order of the hits, which is that of time, so that their differences are small ---- */

KERNEL count_loose(const Context *ctx, const CountLoose *args, int32_t plane, int32_t member) {
    (void)ctx;
    const int32_t end = args->plane_start[plane + 1];
    int32_t own = 0, all;
    for (int32_t hit = args->plane_start[plane] + member; hit < end; hit += TEAM_SIZE) own += args->owner[hit] == NONE;
    team_prefix(own, member, &all);
    if (member == 0) args->loose_start[plane] = all;
}

KERNEL list_loose(const Context *ctx, const ListLoose *args, int32_t plane, int32_t member) {
    (void)ctx;
    const int32_t end = args->plane_start[plane + 1];
    int32_t place = args->loose_start[plane], all;
    for (int32_t first = args->plane_start[plane]; first < end; first += TEAM_SIZE, place += all) {
        const int32_t hit = min_int(first + member, end - 1), cluster = args->cluster_of[hit];
        const bool loose = args->owner[hit] == NONE && first + member < end;
        const int32_t before = team_prefix(loose, member, &all);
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
