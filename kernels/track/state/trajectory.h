/* A fitted leg as dE/dx sees it: how it crosses each row, found without propagating it. */
#ifndef TPC_TRACK_TRAJECTORY_H
#define TPC_TRACK_TRAJECTORY_H

#include "detector/response.h"
#include "track/state/distorted_rows.h"
#include "track/state/measurement.h"
#include "track/state/pass.h"

/* The circle of a track's end in the transverse plane, as its curvature k and k times its global centre. That stays
 * finite for a straight track. On the circle, snp = k x - k centre_x in any frame. */
typedef struct {
    Real curvature, x, y;
} Circle;

INLINE Circle circle_of(const Context *ctx, const StoredState *states, Int index, Mask live) {
#define END(member) as_real(gather_words(&states->member, sizeof(TrackFit), index, live))
    const Int sector = as_int(END(sector));
    const Real cosine = load_reals(ctx->geometry->cos_alpha, sector, live),
               sine = load_reals(ctx->geometry->sin_alpha, sector, live);
    const Real curvature = ctx->bend * END(param[P_QPT]), snp = END(param[P_SNP]);
    const Real x = mad(curvature, END(x), -snp), y = mad(curvature, END(param[P_Y]), cosine_from(snp));
#undef END
    const Circle circle = {curvature, mad(x, cosine, -y * sine), mad(x, sine, y * cosine)};
    return circle;
}

INLINE Real snp_on(const Circle *circle, Real x, Real cosine, Real sine) {
    return mad(circle->curvature, x, -mad(circle->x, cosine, circle->y * sine));
}

typedef struct {
    Tracks tracks;
    Circle inner, outer;
    Real tgl;
} Trajectory;

INLINE Trajectory load_trajectory(const Context *ctx, const TrackView *set, const TrackFit *fits, Int index,
                                  Mask live) {
    const Trajectory path = {
        load_tracks(set, index, live), circle_of(ctx, &fits->inner, index, live),
        circle_of(ctx, &fits->outer, index, live),
        0.5f * (GATHER(fits, index, inner.param[P_TGL], live) + GATHER(fits, index, outer.param[P_TGL], live))};
    return path;
}

/* How the leg crosses a row that truly lies at x. Its direction is between those of the two ends' circles. */
INLINE Crossing crossing_at(const Context *ctx, const Trajectory *path, const Rows *row, Real x, Int sector, Int tick) {
    const Tracks *tracks = &path->tracks;
    const Real cosine = load_reals(ctx->geometry->cos_alpha, sector, everywhere(true)),
               sine = load_reals(ctx->geometry->sin_alpha, sector, everywhere(true));
    const Real outward =
        to_real(row->index - tracks->first_row) * rough_inverse(to_real(tracks->last_row - tracks->first_row + 1));
    const Real from = snp_on(&path->inner, x, cosine, sine), to = snp_on(&path->outer, x, cosine, sine);
    const Real snp = clamp_abs(mad(outward, to - from, from), SETTING(ctx, max_snp)),
               secant = fine_rsqrt(mad(-snp, snp, 1.0f));
    Crossing crossing;
    crossing.row = *row;
    crossing.slope_y = snp * secant;
    crossing.slope_z = clamp_abs(path->tgl * secant, STEEPEST_SLOPE);
    crossing.drift = drift_of(ctx, sector, z_at_time(ctx, sector, tick - tracks->time0));
    expect_cluster(ctx, REAL(1.0f), &crossing);
    return crossing;
}

/* ---- distorted rows ----
 *
 * A row at the nominal x collects the electrons from x + shift(x), and so from a layer that is 1 + d shift / dx times
 * as thick as its pads. Along a leg the shift is looked up at a few hits, and taken for linear between them. Within
 * such a span of rows the errors cancel, and each is small beside the scatter of a cluster's charge. */

enum { ROW_SPANS = 6 };
/* The thickness stays within this factor of the nominal one, whatever the map says. */
#define MOST_THICKENING 2.0f

/* Spans are shorter near the inner wall, where any field is bent most: they begin at 0, 9, 25, 47, 75 and 110. */
INLINE int32_t first_row_of_span(int32_t span) {
    return span * (span + 2) * (TPC_ROWS - 1) / (ROW_SPANS * (ROW_SPANS + 2));
}

INLINE int32_t span_of_row(int32_t row) {
    int32_t span = 0;
    UNROLL for (int32_t next = 1; next < ROW_SPANS; next++) span += row >= first_row_of_span(next);
    return span;
}

/* In each span, the true x is thickening * nominal x + offset. */
typedef struct {
    Real thickening[ROW_SPANS], offset[ROW_SPANS];
} TrueRows;

typedef struct {
    Real x, shift;
} RowShift;

/* Moves `at` on to the leg's first hit from a row on. It stays if there is none. */
ROUTINE void shift_from_row(const Context *ctx, const TrackSource *source, const Tracks *tracks, int32_t from,
                            Mask live, RowShift *at) {
    Int row = clamp_int(from, tracks->first_row, tracks->last_row);
    RowHits row_hit = load_row_hits(&source->tracks, tracks, row, live);
    /* No vote: hipcc 5.2 miscompiles this loop with one. */
    for (Mask empty; any_own(empty = live & (row_hit.hit < 0) & (row < tracks->last_row));) {
        row += one_if(empty);
        row_hit = load_row_hits(&source->tracks, tracks, row, live);
    }
    const Rows geometry = own_rows(ctx, pick_int(live, row, 0));
    const Mask moves = (row_hit.hit >= 0) & (geometry.x != at->x);
    const Hits hit = load_hits(&source->hits, row_hit.hit, moves);
    const Int sector = row_hit.info & ROW_HIT_SECTOR;
    const Real z = z_at_time(ctx, sector, (hit.when & HIT_TIME) - tracks->time0);
    Real shift[3];
    grid_shifts(ctx->distortion, sector, row, measured_y(&geometry, sector, hit), z, moves, shift);
    at->shift = pick(moves, shift[0], at->shift);
    at->x = pick(moves, geometry.x, at->x);
}

INLINE void find_true_rows(const Context *ctx, const TrackSource *source, const Tracks *tracks, Mask live,
                           TrueRows *rows) {
    RowShift to = {REAL(0.0f), REAL(0.0f)};
    NO_UNROLL for (int32_t span = -1; span < ROW_SPANS; span++) {
        const RowShift from = to;
        if (ctx->has_distortion) shift_from_row(ctx, source, tracks, first_row_of_span(span + 1), live, &to);
        if (span < 0) continue;
        const Real slope = clamp((to.shift - from.shift) / vmax(to.x - from.x, LEAST_DIVISOR), 1 / MOST_THICKENING - 1,
                                 MOST_THICKENING - 1);
        rows->thickening[span] = 1.0f + slope;
        rows->offset[span] = mad(-slope, from.x, from.shift);
    }
}

INLINE Crossing true_crossing(const Context *ctx, const Trajectory *path, const TrueRows *rows, int32_t index,
                              const Rows *row, Int sector, Int tick) {
    const int32_t span = span_of_row(index);
    Crossing crossing =
        crossing_at(ctx, path, row, mad(rows->thickening[span], row->x, rows->offset[span]), sector, tick);
    crossing.per_path /= rows->thickening[span];
    return crossing;
}

/* ---- charges ---- */

/* Shared and edge clusters have too much or too little charge, and those that the fit left out may not be the track's.
 */
INLINE Mask has_clean_charge(RowHits row_hit, Hits hit) {
    return HAS_VERDICT(row_hit.info, VERDICT_FITTED) & except(has_flag(hit.where, HIT_SHARED | HIT_EDGE));
}

/* What the detector's response multiplies a hit's total charge by. */
INLINE Real per_pad_gain(const Context *ctx, Int sector, int32_t row, Hits hit, Mask mask) {
    if (!ctx->has_pad_gains) return REAL(1.0f);
    return load_reals(ctx->response->per_gain, nearest_pad(sector, INT(row), hit.where & HIT_PAD), mask);
}

#endif
