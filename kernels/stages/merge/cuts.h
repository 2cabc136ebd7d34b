/* The cuts that an outer and an inner end must pass to be compared in full. A new cut needs a name in MergeCut, a line
 * in first_failed_merge_cut and its words in history/cut_words.c. */
#ifndef TPC_MERGE_CUTS_H
#define TPC_MERGE_CUTS_H

#include "math/scalar.h"
#include "stages/merge/kernels.h"
#include "track/pairing/cut.h"
#include "track/state/state.h"

typedef enum {
    CUT_NESTED = NO_CUT + 1,
    CUT_OVERLAP,
    CUT_WALL,
    CUT_GAP,
    CUT_GAP_PER_HIT,
    CUT_UNFITTED,
    CUT_WITHIN_SECTORS,
    CUT_ACROSS_SECTORS,
    CUT_ACROSS_ELECTRODE,
    CUT_OFF_CIRCLE,
    CUT_MISMATCH,
    MERGE_CUTS
} MergeCut;

/* The gap, in rows, that any sector track may bridge. */
enum { ANY_TRACK_GAP = 15 };
/* What a rough comparison tolerates, at no distance and in addition per cm between the ends: in position (cm), in the
 * heading (rad), and as a variance of the dip angle (rad^2). They cover scattering and loss at the lowest momenta. */
#define POSITION_TOLERANCE 0.4f
#define POSITION_TOLERANCE_PER_CM 0.04f
#define HEADING_TOLERANCE 0.1f
#define HEADING_TOLERANCE_PER_CM 0.003f
#define DIP_TOLERANCE2 0.004f
/* A partner begins within this distance (cm) of the track's circle, plus the second per cm between the ends. */
#define OFF_CIRCLE 2.0f
#define OFF_CIRCLE_PER_CM 0.2f

INLINE TrackEnd end_of(const Context *ctx, const Track *track, const TrackFit *fit, int32_t which) {
    const StoredState *state = which == OUTER_END ? &fit->outer : &fit->inner;
    const float cosine = ctx->geometry->cos_alpha[state->sector], sine = ctx->geometry->sin_alpha[state->sector];
    const float y = state->param[P_Y], snp = state->param[P_SNP], csp = sqrtf(fmaf(-snp, snp, 1.0f));
    const float depth =
        ctx->z_at_collision - (state->sector < SECTORS_PER_SIDE ? state->param[P_Z] : -state->param[P_Z]);
    const TrackEnd end = {state->x * cosine - y * sine,
                          state->x * sine + y * cosine,
                          csp * cosine - snp * sine,
                          csp * sine + snp * cosine,
                          state->param[P_TGL],
                          ctx->bend * state->param[P_QPT],
                          track->time0 +
                              (int32_t)scalar_clamp(depth / ctx->drift_per_tick, -FARTHEST_TICK, FARTHEST_TICK),
                          (uint8_t)(which == OUTER_END ? track->last_row : track->first_row),
                          (uint8_t)(which == OUTER_END ? track->first_row : track->last_row),
                          (uint8_t)track->hits,
                          (uint8_t)state->sector,
                          state->x > 0.0f};
    return end;
}

/* Whether a point lies near the circle on which a track goes on. For the way d to it, with the part s across the
 * heading, the distance from a circle of curvature k is about s - k d^2 / 2. */
INLINE bool is_near_circle(const TrackEnd *from, float x, float y) {
    const float dx = x - from->x, dy = y - from->y, aside = fmaf(dy, from->heading_x, -dx * from->heading_y);
    const float off = fmaf(-0.5f * from->curvature, fmaf(dx, dx, dy * dy), aside);
    return fabsf(off) < fmaf(fabsf(dx) + fabsf(dy), OFF_CIRCLE_PER_CM, OFF_CIRCLE);
}

/* A rough chi2 without covariances. On a circle, the chord of two ends halves the angle between their headings. */
INLINE float mismatch_of(const Context *ctx, const TrackEnd *from, const TrackEnd *to) {
    const float dx = to->x - from->x, dy = to->y - from->y;
    const float mean_x = 0.5f * (from->heading_x + to->heading_x), mean_y = 0.5f * (from->heading_y + to->heading_y);
    const float ahead = dx * mean_x + dy * mean_y, aside = dy * mean_x - dx * mean_y;
    const float steepness = 1.0f + from->tgl * from->tgl,
                tolerance = POSITION_TOLERANCE + POSITION_TOLERANCE_PER_CM * fabsf(ahead);
    const float turn = from->heading_x * to->heading_y - from->heading_y * to->heading_x -
                       0.5f * (from->curvature + to->curvature) * ahead;
    const float dip = to->tgl - from->tgl, rise = 0.5f * (from->tgl + to->tgl) * ahead;
    const float later = (float)(to->time - from->time) * ctx->drift_per_tick;
    const bool on_a = from->sector < SECTORS_PER_SIDE;
    /* Across the electrode the drift time turns round somewhere between the ends. */
    const float dz = on_a == (to->sector < SECTORS_PER_SIDE) ? later + (on_a ? rise : -rise)
                                                             : scalar_max(fabsf(later) - (on_a ? -rise : rise), 0.0f);
    const float angle_tolerance = HEADING_TOLERANCE + HEADING_TOLERANCE_PER_CM * fabsf(ahead);
    return (aside * aside + dz * dz / steepness) / (tolerance * tolerance) +
           turn * turn / (angle_tolerance * angle_tolerance) + dip * dip / (DIP_TOLERANCE2 * steepness * steepness);
}

INLINE TpcMergeKind merge_kind(int32_t first_sector, int32_t second_sector) {
    if ((first_sector < SECTORS_PER_SIDE) != (second_sector < SECTORS_PER_SIDE)) return TPC_MERGE_ACROSS_ELECTRODE;
    return first_sector == second_sector ? TPC_MERGE_WITHIN_SECTOR : TPC_MERGE_ACROSS_SECTORS;
}

/* The most empty rows that an end may bridge. A short sector track points too vaguely to bridge many. */
INLINE int32_t gap_bridged_by(const Context *ctx, const TrackEnd *end) {
    return min_int(SETTING(ctx, merge_gap),
                   ANY_TRACK_GAP + (int32_t)(SETTING(ctx, merge_gap_per_hit) * (float)end->hits));
}

INLINE int32_t rows_beyond(const TrackEnd *end, int32_t which) {
    return which == OUTER_END ? TPC_ROWS - 1 - end->row : end->row;
}

/* Whether an end takes part in the search at all. */
INLINE bool is_open(const Context *ctx, const TrackEnd *end, int32_t which) {
    return end->fitted && rows_beyond(end, which) >= SETTING(ctx, merge_open_rows);
}

/* The cut of the switch that forbids this kind of merge, or NO_CUT. */
INLINE int32_t switch_against(const Context *ctx, TpcMergeKind kind) {
    if (kind == TPC_MERGE_ACROSS_ELECTRODE)
        return SETTING(ctx, merge_across_electrode) ? NO_CUT : (int32_t)CUT_ACROSS_ELECTRODE;
    if (kind == TPC_MERGE_ACROSS_SECTORS)
        return SETTING(ctx, merge_across_sectors) ? NO_CUT : (int32_t)CUT_ACROSS_SECTORS;
    return SETTING(ctx, merge_within_sectors) ? NO_CUT : (int32_t)CUT_WITHIN_SECTORS;
}

/* A partner must begin and end further out, so merges cannot form a loop. The last cut is on the mismatch, by which
 * the partners that pass are ranked. */
INLINE Cut first_failed_merge_cut(const Context *ctx, const TrackEnd *from, const TrackEnd *to) {
    if (to->row <= from->far_row || to->far_row <= from->row) return cut_of(CUT_NESTED, 0.0f, 1.0f);
    const int32_t gap = to->row - from->row - 1;
    if (-gap > SETTING(ctx, merge_overlap)) return cut_of(CUT_OVERLAP, (float)-gap, (float)SETTING(ctx, merge_overlap));
    const int32_t open = min_int(rows_beyond(from, OUTER_END), rows_beyond(to, INNER_END));
    if (open < SETTING(ctx, merge_open_rows))
        return cut_of(CUT_WALL, (float)open, (float)SETTING(ctx, merge_open_rows));
    if (gap > SETTING(ctx, merge_gap)) return cut_of(CUT_GAP, (float)gap, (float)SETTING(ctx, merge_gap));
    const int32_t bridged = min_int(gap_bridged_by(ctx, from), gap_bridged_by(ctx, to));
    if (gap > bridged) return cut_of(CUT_GAP_PER_HIT, (float)gap, (float)bridged);
    if (!from->fitted || !to->fitted) return cut_of(CUT_UNFITTED, 0.0f, 0.0f);
    const int32_t forbidden = switch_against(ctx, merge_kind(from->sector, to->sector));
    if (forbidden != NO_CUT) return cut_of(forbidden, 0.0f, 0.0f);
    if (!is_near_circle(from, to->x, to->y)) return cut_of(CUT_OFF_CIRCLE, 0.0f, 0.0f);
    const float mismatch = mismatch_of(ctx, from, to), most = SETTING(ctx, merge_mismatch);
    return cut_of(mismatch < most ? NO_CUT : (int32_t)CUT_MISMATCH, mismatch, most);
}

#endif
