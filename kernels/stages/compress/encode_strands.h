/* Runs the format's filter along each draft, as the decoder will, and notes the residuals.
 *
 * A strand ends where the filter fails, or before a cluster that the decoder would take for out of range. The next
 * strand begins there, so the attached clusters are known before this kernel runs. */
#ifndef TPC_COMPRESS_ENCODE_STRANDS_H
#define TPC_COMPRESS_ENCODE_STRANDS_H

#include "formats/compressed/filter.h"
#include "math/kalman.h"
#include "stages/compress/kernels.h"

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
    const Int pad_residual = points->pad - pad, time_residual = ((points->tick - tick) & TIME_CODE_MASK) | IS_STEP;
    EACH_LANE (lane) {
        const StrandPoint point = {LANE(time_residual, lane), (uint16_t)LANE(pad_residual, lane),
                                   (uint16_t)LANE(plane, lane)};
        if (LANE(mask, lane)) drafts->points[LANE(index, lane)] = point;
    }
}

INLINE Int qpt_code_of(const EncodeStrands *args, Int draft, Mask mask) {
    const Real qpt = GATHER(args->fits, draft, inner.param[P_QPT], mask);
    return truncate_in_range(clamp(qpt * (1 / QPT_PER_CODE) + (QPT_CODE_ZERO + 0.5f), 0.0f, 2.0f * QPT_CODE_ZERO));
}

/* Encodes one strand from the point `first` on, and gives the point after its last. */
INLINE Int encode_strand(const EncodeStrands *args, Int qpt_code, Int first, Int end, Mask mask) {
    const StrandModel *model = args->model;
    const Drafts *drafts = &args->encoded.drafts;
    DraftPoints points = load_draft_points(drafts, first, mask);
    StrandFilter filter = strand_filter_start(model, qpt_code, points.sector, points.row, points.pad, points.tick);
    Int next = first + one_if(mask);
    Mask going = mask & (next < end);
    DraftPoints ahead = load_draft_points(drafts, next, going);
    for (int32_t measured = 1; any(going); measured++) {
        points = ahead;
        ahead = load_draft_points(drafts, next + 1, going & (next + 1 < end));
        going &= (points.pad < load_ints(model->pad_end, points.row, going)) & (points.tick < model->tick_end);
        going &= except(strand_filter_move(model, &filter, measured, points.sector, points.row, going));
        Int pad, tick;
        strand_filter_predict(model, &filter, &pad, &tick);
        store_residuals(drafts, next, &points, pad, tick, going);
        next += one_if(going);
        going &= except(strand_filter_measure(model, &filter, measured, points.pad, points.tick)) & (next < end);
    }
    return next;
}

/* Drafts of like length go together, the longest first. */
KERNEL key_drafts(const Context *ctx, const KeyDrafts *args, int32_t draft) {
    (void)ctx;
    const int32_t length = args->drafts.start[draft + 1] - args->drafts.start[draft];
    args->out.keys[draft] = (uint64_t)max_int((1 << DRAFT_KEY_BITS) - 1 - length, 0);
    args->out.order[draft] = draft;
}

KERNEL encode_strands(const Context *ctx, const EncodeStrands *args, Int item, Mask live) {
    (void)ctx;
    const Int draft = load_ints(args->order, item, live);
    const EncodedDrafts *encoded = &args->encoded;
    const Int end = load_ints(encoded->drafts.start, draft + 1, live);
    Int next = load_ints(encoded->drafts.start, draft, live), strands = INT(0);
    const Int qpt_code = qpt_code_of(args, draft, next < end);
    for (Mask left = next < end; any(left); left = next < end) {
        next = encode_strand(args, qpt_code, next, end, left);
        strands += one_if(left);
    }
    store_ints(encoded->first_strand, draft, strands, live);
    EACH_LANE_OF (lane, live) encoded->qpt_code[LANE(draft, lane)] = (uint8_t)LANE(qpt_code, lane);
}

#endif
