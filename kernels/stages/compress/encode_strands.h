/* Runs the format's filter along each draft, as the decoder will, and notes the residuals.
 *
 * A strand ends where the filter fails, or before a cluster that the decoder would take for out of range. The rest of
 * the draft stays loose, so nothing is lost. */
#ifndef TPC_COMPRESS_ENCODE_STRANDS_H
#define TPC_COMPRESS_ENCODE_STRANDS_H

#include "formats/compressed/filter.h"
#include "math/kalman.h"
#include "stages/compress/kernels.h"

/* A cluster on its own is cheaper loose. */
enum { SHORTEST_STRAND = 2 };

typedef struct {
    Int sector, row, pad, tick;
} DraftPoints;

INLINE DraftPoints load_draft_points(const Drafts *drafts, Int index, Mask mask) {
    DraftPoints points;
    Int pad_and_plane = points.tick = INT(0);
    gather_pairs(drafts->points, index, mask, &points.tick, &pad_and_plane);
    const Int plane = pad_and_plane >> 16;
    points.pad = pad_and_plane & PAD_CODE_MASK;
    points.sector = plane / (int32_t)TPC_ROWS;
    points.row = plane - points.sector * TPC_ROWS;
    return points;
}

INLINE void store_residuals(const Drafts *drafts, Int index, const DraftPoints *points, Int pad, Int tick, Mask mask) {
    const Int plane = points->sector * TPC_ROWS + points->row;
    const Int pad_residual = points->pad - pad, time_residual = (points->tick - tick) & TIME_CODE_MASK;
    EACH_LANE (lane) {
        const StrandPoint point = {LANE(time_residual, lane), (uint16_t)LANE(pad_residual, lane),
                                   (uint16_t)LANE(plane, lane)};
        if (LANE(mask, lane)) drafts->points[LANE(index, lane)] = point;
    }
}

INLINE Int qpt_code_of(const EncodeStrands *args, Int draft, Mask mask) {
    const Real qpt = GATHER(args->fits, load_ints(args->order, draft, mask), inner.param[P_QPT], mask);
    return truncate_in_range(clamp(qpt * (1 / QPT_PER_CODE) + (QPT_CODE_ZERO + 0.5f), 0.0f, 2.0f * QPT_CODE_ZERO));
}

KERNEL encode_strands(const Context *ctx, const EncodeStrands *args, Int draft, Mask live) {
    (void)ctx;
    const StrandModel *model = args->model;
    const Int start = load_ints(args->drafts.start, draft, live), length = load_ints(args->drafts.length, draft, live);
    Mask going = length >= SHORTEST_STRAND;
    const Int qpt_code = qpt_code_of(args, draft, going);
    DraftPoints points = load_draft_points(&args->drafts, start, going);
    StrandFilter filter = strand_filter_start(model, qpt_code, points.sector, points.row, points.pad, points.tick);

    Int encoded = INT(1);
    for (int32_t measured = 1; any(going); measured++) {
        points = load_draft_points(&args->drafts, start + measured, going);
        going &= (points.pad < load_ints(model->pad_end, points.row, going)) & (points.tick < model->tick_end);
        going &= except(strand_filter_move(model, &filter, measured, points.sector, points.row, going));
        Int pad, tick;
        strand_filter_predict(model, &filter, &pad, &tick);
        store_residuals(&args->drafts, start + measured, &points, pad, tick, going);
        encoded += one_if(going);
        going &= except(strand_filter_measure(model, &filter, measured, points.pad, points.tick)) & (encoded < length);
    }
    const Mask is_strand = encoded >= SHORTEST_STRAND;
    store_ints(args->strand_length, draft, pick_int(is_strand, encoded, 0), live);
    store_ints(args->is_strand, draft, one_if(is_strand), live);
    EACH_LANE (lane)
        if (LANE(live, lane)) args->qpt_code[LANE(draft, lane)] = (uint8_t)LANE(qpt_code, lane);
}

#endif
