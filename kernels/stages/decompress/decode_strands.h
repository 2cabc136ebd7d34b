/* Runs the format's filter along each strand, and so turns residuals into pads and times. */
#ifndef TPC_DECOMPRESS_DECODE_STRANDS_H
#define TPC_DECOMPRESS_DECODE_STRANDS_H

#include "formats/compressed/filter.h"
#include "stages/decompress/kernels.h"

/* A pad or tick that is out of range moves to the nearer end of the range. From these on, it is taken to have wrapped
 * below 0. */
enum { WRAPPED_PAD = 53567, WRAPPED_TICK = 16232447 };

KERNEL copy_strand_lengths(const Context *ctx, const CopyStrandLengths *args, int32_t strand) {
    (void)ctx;
    args->strand_start[strand] = args->strand_length[strand];
}

/* What the block has for one cluster of each lane. */
typedef struct {
    Int sector, row, pad, tick;
} StrandCodes;

INLINE StrandCodes load_first_codes(const BlockArrays *block, Int strand, Int *qpt_code) {
    StrandCodes codes = {INT(0), INT(0), INT(0), INT(0)};
    EACH_LANE (lane) {
        const int32_t at = LANE(strand, lane);
        LANE(*qpt_code, lane) = block->qpt_code[at];
        LANE(codes.sector, lane) = block->first_sector[at];
        LANE(codes.row, lane) = block->first_row[at];
        LANE(codes.pad, lane) = block->first_pad[at];
        LANE(codes.tick, lane) = (int32_t)(block->first_tick[at] & TIME_CODE_MASK);
    }
    return codes;
}

/* Lanes outside `mask` get those of the block's first step. */
INLINE StrandCodes load_step_codes(const BlockArrays *block, Int step, Mask mask) {
    const Int safe_step = pick_int(mask, step, 0);
    StrandCodes codes = {INT(0), INT(0), INT(0), INT(0)};
    EACH_LANE (lane) {
        const int32_t at = LANE(safe_step, lane);
        LANE(codes.sector, lane) = block->sector_code[at];
        LANE(codes.row, lane) = block->row_code[at];
        LANE(codes.pad, lane) = block->pad_residual[at];
        LANE(codes.tick, lane) = (int32_t)(block->time_residual[at] & TIME_CODE_MASK);
    }
    return codes;
}

INLINE void store_strand_points(StrandPoint *points, Int index, Int plane, Int pad, Int tick, Mask mask) {
    EACH_LANE (lane) {
        const StrandPoint point = {LANE(tick, lane), (uint16_t)LANE(pad, lane), (uint16_t)LANE(plane, lane)};
        if (LANE(mask, lane)) points[LANE(index, lane)] = point;
    }
}

INLINE Int repair_range(Int value, Int end, Int last, int32_t wrapped) {
    return pick_int(value < end, value, pick_int(value >= wrapped, 0, last));
}

/* Takes the filter to the next cluster, whose pad and tick replace the residuals. Returns the lanes that get there. */
INLINE Mask decode_step(const DecodeStrands *args, StrandFilter *filter, int measured, StrandCodes *codes, Mask going) {
    const StrandModel *model = args->model;
    const Mask turns = going & (codes->sector >= TPC_SECTORS);
    if (any(turns)) strand_filter_turn(model, filter, turns);
    Int sector = codes->sector - pick_int(turns, TPC_SECTORS, 0), row = codes->row;
    if (args->differences) {
        sector = (filter->sector + sector) % (int32_t)TPC_SECTORS;
        row = (filter->row + row) % (int32_t)TPC_ROWS;
    }
    going &= (sector < TPC_SECTORS) & (row < TPC_ROWS);
    going &= except(strand_filter_move(model, filter, measured, pick_int(going, sector, filter->sector),
                                       pick_int(going, row, filter->row), going));
    Int pad, tick;
    strand_filter_predict(model, filter, &pad, &tick);
    const Int pad_end = load_ints(model->pad_end, filter->row, everywhere(true)), tick_end = INT(model->tick_end);
    codes->pad = repair_range((pad + codes->pad) & PAD_CODE_MASK, pad_end, pad_end - 1, WRAPPED_PAD);
    codes->tick = repair_range((tick + codes->tick) & TIME_CODE_MASK, tick_end, tick_end, WRAPPED_TICK);
    return going;
}

KERNEL decode_strands(const Context *ctx, const DecodeStrands *args, Int strand, Mask live) {
    (void)ctx;
    const Int start = load_ints(args->strand_start, strand, live);
    const Int length = load_ints(args->strand_start, strand + 1, live) - start;
    Int qpt_code = INT(0), decoded = one_if(live);
    StrandCodes codes = load_first_codes(&args->block, strand, &qpt_code);
    StrandFilter filter = strand_filter_start(args->model, qpt_code, codes.sector, codes.row, codes.pad, codes.tick);
    store_strand_points(args->points, start, codes.sector * TPC_ROWS + codes.row, codes.pad, codes.tick, live);

    Mask going = live;
    const int32_t longest = largest(length);
    for (int32_t measured = 1; measured < longest; measured++) {
        const Mask exists = measured < length;
        going &= exists;
        codes = load_step_codes(&args->block, start - strand + (measured - 1), going);
        going = decode_step(args, &filter, measured, &codes, going);
        const Int plane = pick_int(going, filter.sector * TPC_ROWS + filter.row, LOST_PLANE);
        store_strand_points(args->points, start + measured, plane, codes.pad, codes.tick, exists);
        decoded += one_if(going);
        going &= except(strand_filter_measure(args->model, &filter, measured, codes.pad, codes.tick));
    }
    EACH_LANE (lane) {
        const int32_t lost = LANE(length, lane) - LANE(decoded, lane);
        if (lost == 0) continue;
        atomic_add_wide(args->failed_strands, 1);
        atomic_add_wide(args->lost_clusters, (uint64_t)lost);
    }
}

#endif
