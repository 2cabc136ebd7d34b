/* Writes the first clusters of the strands, and their steps. */
#ifndef TPC_COMPRESS_WRITE_STRANDS_H
#define TPC_COMPRESS_WRITE_STRANDS_H

#include "math/block.h"
#include "stages/compress/kernels.h"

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
    block->time_residual[step] = (uint32_t)(residuals.tick & TIME_CODE_MASK);
}

/* Of the strand that begins at `first`, in a draft that ends at `end`. */
INLINE int32_t strand_length_from(const StrandPoint *points, int32_t first, int32_t end) {
    int32_t next = first + 1;
    while (next < end && points[next].tick & IS_STEP) next++;
    return next - first;
}

KERNEL write_strands(const Context *ctx, const WriteStrands *args, int32_t draft, int32_t member) {
    (void)ctx;
    const EncodedDrafts *encoded = &args->encoded;
    const StrandPoint *points = encoded->drafts.points;
    const int32_t end = encoded->drafts.start[draft + 1], last_strand = encoded->first_strand[draft + 1] - 1;
    int32_t begun = encoded->first_strand[draft], all;
    for (int32_t first = encoded->drafts.start[draft]; first < end; first += TEAM_SIZE, begun += all) {
        const int32_t at = first + member;
        const StrandPoint point = points[min_int(at, end - 1)];
        const bool begins = at < end && !(point.tick & IS_STEP);
        const int32_t before = begun + team_count(begins, member, &all);
        if (begins)
            write_strand_head(&args->block, before,
                              before == last_strand ? end - at : strand_length_from(points, at, end),
                              encoded->qpt_code[draft], point);
        else if (at < end)
            write_strand_step(&args->block, at - before, points[at - 1].plane, point);
    }
}

#endif
