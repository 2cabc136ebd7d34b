/* The Kalman filter of the compressed format, which predicts each attached cluster from the earlier ones of its strand.
 * Encoder and decoder both run
 *
 *     strand_filter_start, then for each step: [strand_filter_turn,] strand_filter_move, strand_filter_predict,
 *                                             strand_filter_measure
 *
 * It is part of the format and no physical fit. **No operation may change, nor their order**, even where the algebra
 * allows it: data that O2 has stored would decode to other clusters. So it shares nothing with the tracker's filter.
 *
 * It is linearised about a guide, a circle that measurements never change. `measured` is the number of clusters that
 * the filter has seen, the same in all lanes. A step that returns a mask gives the lanes in which it failed. */
#ifndef TPC_COMPRESSION_FILTER_H
#define TPC_COMPRESSION_FILTER_H

#include "formats/compressed/exact.h"
#include "formats/compressed/model.h"

#define STRAND_MAX_SNP 0.999f
#define STRAND_LEAST_PX (1.0f - STRAND_MAX_SNP)
/* z = side * (STRAND_DRIFT_LENGTH - time * STRAND_CM_PER_BIN) */
#define STRAND_DRIFT_LENGTH 250.0f
#define STRAND_CM_PER_BIN 0.48828125f
#define STRAND_BINS_PER_CM 2.048f

typedef struct {
    Exact x, y, px, py, charge;
    Exact pt, sine, cosine, secant, qpt; /* these follow from the others */
} Guide;

/* In the covariance, s is snp, t is tgl and k is q/pT. Its other six elements stay 0. */
typedef struct {
    Exact y, z, snp, tgl, qpt;
    Exact yy, sy, ss, ky, ks, kk, zz, tz, tt;
    Guide guide;
} StrandState;

typedef struct {
    StrandState state;
    Int sector, row;
    Exact z_origin; /* z of the first cluster */
    Exact energy_loss, loss_variance, scattering, longest_step;
} StrandFilter;

INLINE void strand_adopt(StrandState *state, const StrandState *next, Mask mask) {
#define ADOPT(member) state->member = exact_pick(mask, next->member, state->member)
    ADOPT(y), ADOPT(z), ADOPT(snp), ADOPT(tgl), ADOPT(qpt);
    ADOPT(yy), ADOPT(sy), ADOPT(ss), ADOPT(ky), ADOPT(ks), ADOPT(kk), ADOPT(zz), ADOPT(tz), ADOPT(tt);
    ADOPT(guide.x), ADOPT(guide.y), ADOPT(guide.px), ADOPT(guide.py), ADOPT(guide.charge);
    ADOPT(guide.pt), ADOPT(guide.sine), ADOPT(guide.cosine), ADOPT(guide.secant), ADOPT(guide.qpt);
#undef ADOPT
}

/* ---- coordinates ---- */

INLINE Exact strand_side(const StrandFilter *filter) {
    return exact_pick(filter->sector < SECTORS_PER_SIDE, 1.0f, -1.0f);
}

INLINE Exact strand_y_of(const StrandModel *model, const StrandFilter *filter, Int pad) {
    const Exact from_middle = exact_of(pad) * (1.0f / STEPS_PER_PAD) - exact_load(model->half_pads, filter->row);
    return strand_side(filter) * (from_middle * exact_load(model->pad_width, filter->row));
}

INLINE Exact strand_z_of(const StrandFilter *filter, Int tick) {
    return strand_side(filter) * (STRAND_DRIFT_LENGTH - exact_of(tick) * (1.0f / TICKS_PER_BIN) * STRAND_CM_PER_BIN);
}

/* floor(value + 1/2) of a value from 0 to 2^24, without a rounding in the sum. */
INLINE Int strand_round(Exact value) {
    const Int whole = truncate_in_range(inexact(value));
    return whole + one_if(value - exact_of(whole) >= 0.5f);
}

/* The expected pad * 64, and the expected tick modulo 2^24. */
INLINE void strand_filter_predict(const StrandModel *model, const StrandFilter *filter, Int *pad, Int *tick) {
    const float most_pads = 138, wrap = TIME_CODE_MASK + 1;
    const Exact side = strand_side(filter);
    const Exact pads =
        side * filter->state.y / exact_load(model->pad_width, filter->row) + exact_load(model->half_pads, filter->row);
    *pad = strand_round(exact_clamp(pads, 0.0f, most_pads) * (float)STEPS_PER_PAD);
    const Exact bins = (STRAND_DRIFT_LENGTH - side * (filter->state.z + filter->z_origin)) * STRAND_BINS_PER_CM;
    /* Every float from 2^48 on is a multiple of 2^24. */
    const Exact ticks = exact_clamp(bins * (float)TICKS_PER_BIN, 0.0f, 0x1p48f);
    *tick = strand_round(ticks - exact_of(truncate_in_range(inexact(ticks * 0x1p-24f))) * wrap);
}

/* ---- measuring ---- */

INLINE Exact strand_by_chamber(Int row, float inner, float first_outer, float others) {
    enum { FIRST_OUTER_ROW = 63, FIRST_OTHER_ROW = 97 };
    return exact_pick(row < FIRST_OUTER_ROW, inner, exact_pick(row < FIRST_OTHER_ROW, first_outer, others));
}

/* A cluster's error grows with its drift length, and in y with the square of the guide's slope. */
INLINE void strand_variances(const StrandFilter *filter, Exact z, Exact *variance_y, Exact *variance_z) {
    const Int row = filter->row;
    const Exact drift = exact_abs((STRAND_DRIFT_LENGTH - 0.275f) - exact_abs(z));
    const Exact sine2 = exact_clamp(filter->state.guide.sine * filter->state.guide.sine, 0.0f, 0.95f * 0.95f);
    const Exact slope2 = sine2 * (1.0f / (1.0f - sine2));
    const Exact error_y = strand_by_chamber(row, 4.17516864836e-02f, 8.29434990883e-02f, 8.67543518543e-02f) +
                          strand_by_chamber(row, 1.87623649254e-04f, 2.03291710932e-04f, 2.10733342101e-04f) * drift +
                          strand_by_chamber(row, 5.63788712025e-02f, 6.81538805366e-02f, 1.38366967440e-01f) * slope2;
    const Exact error_z = strand_by_chamber(row, 5.96254616976e-02f, 6.12571723759e-02f, 6.58465921879e-02f) +
                          strand_by_chamber(row, 8.62886518007e-05f, 7.23929333617e-05f, 1.03639606095e-04f) * drift;
    *variance_y = error_y * error_y;
    *variance_z = error_z * error_z;
}

/* Starts at a strand's first cluster, along x, and measures it. */
INLINE StrandFilter strand_filter_start(const StrandModel *model, Int qpt_code, Int sector, Int row, Int pad,
                                        Int tick) {
    StrandFilter filter;
    filter.sector = sector;
    filter.row = row;
    filter.z_origin = strand_z_of(&filter, tick);
    filter.energy_loss = exact_load(model->energy_loss, qpt_code);
    filter.loss_variance = exact_load(model->loss_variance, qpt_code);
    filter.scattering = exact_load(model->scattering, qpt_code);
    filter.longest_step = exact_load(model->longest_step, qpt_code);

    StrandState *state = &filter.state;
    state->y = strand_y_of(model, &filter, pad);
    state->qpt = exact_of(qpt_code - QPT_CODE_ZERO) * QPT_PER_CODE;
    state->z = state->snp = state->tgl = state->sy = state->ky = state->ks = state->tz = EXACT(0.0f);
    state->ss = EXACT(1.0f);
    state->tt = state->kk = EXACT(10.0f);

    Guide *guide = &state->guide;
    const Exact inverse_pt = exact_pick(qpt_code == QPT_CODE_ZERO, 0.0001f, exact_abs(state->qpt));
    guide->x = exact_load(model->x, row);
    guide->y = state->y;
    guide->px = guide->pt = 1.0f / inverse_pt;
    guide->py = guide->sine = EXACT(0.0f);
    guide->cosine = guide->secant = EXACT(1.0f);
    guide->charge = exact_pick(qpt_code < QPT_CODE_ZERO, -1.0f, 1.0f);
    guide->qpt = guide->charge * inverse_pt;
    strand_variances(&filter, state->z, &state->yy, &state->zz);
    return filter;
}

/* The Kalman update, in y and z apart. */
INLINE Mask strand_filter_measure(const StrandModel *model, StrandFilter *filter, int measured, Int pad, Int tick) {
    StrandState *state = &filter->state;
    const Exact y = strand_y_of(model, filter, pad), z = strand_z_of(filter, tick) - filter->z_origin;
    Exact variance_y, variance_z, weight_y, weight_z;
    strand_variances(filter, z, &variance_y, &variance_z);
    const Exact sum_y = state->yy + variance_y, sum_z = state->zz + variance_z;
    Mask failed = everywhere(false);
    if (measured <= 2) {
        weight_y = 1.0f / sum_y;
        weight_z = 1.0f / sum_z;
    } else {
        const Exact determinant = sum_z * sum_y, inverse = 1.0f / determinant;
        failed = exact_abs(determinant) < 1e-10f;
        weight_y = sum_z * inverse;
        weight_z = sum_y * inverse;
    }
    const StrandState old = *state;
    const Exact gain_y = old.yy * weight_y, gain_s = old.sy * weight_y, gain_k = old.ky * weight_y;
    const Exact gain_z = old.zz * weight_z, gain_t = old.tz * weight_z;
    const Exact residual_y = y - old.y, residual_z = z - old.z;
    state->y = old.y + gain_y * residual_y;
    state->snp = exact_clamp(old.snp, -STRAND_MAX_SNP, STRAND_MAX_SNP) + gain_s * residual_y;
    state->qpt = old.qpt + gain_k * residual_y;
    state->z = old.z + gain_z * residual_z;
    state->tgl = old.tgl + gain_t * residual_z;
    state->yy = old.yy - gain_y * old.yy;
    state->sy = old.sy - gain_s * old.yy;
    state->ss = old.ss - gain_s * old.sy;
    state->ky = measured == 1 ? old.ky - gain_y * old.ky : old.ky - gain_k * old.yy;
    state->ks = old.ks - gain_k * old.sy;
    state->kk = old.kk - gain_k * old.ky;
    state->zz = old.zz - gain_z * old.zz;
    state->tz = old.tz - gain_t * old.zz;
    state->tt = old.tt - gain_t * old.tz;
    return failed;
}

/* ---- moving ---- */

INLINE void guide_renew_direction(Guide *guide) {
    guide->pt = exact_sqrt(guide->px * guide->px + guide->py * guide->py);
    const Exact inverse_pt = 1.0f / guide->pt;
    guide->sine = guide->py * inverse_pt;
    guide->cosine = guide->px * inverse_pt;
    guide->secant = guide->pt / guide->px;
    guide->qpt = guide->charge * inverse_pt;
}

/* An arc is longer than its chord by asin(u) / u, with u the sine of half its angle: here by the series up to u^4. */
INLINE Exact guide_arc(Exact chord, Exact u) { return chord + chord * (u * u) * (1.0f / 6 + 3.0f / 40 * (u * u)); }

/* Follows the circle to the plane `x`. `path` is the length of the way over pT. */
INLINE Mask guide_move(Guide *guide, float bend, Exact x, Exact *path) {
    const Guide old = *guide;
    const Exact dx = x - old.x, turn = old.charge * bend, pt2 = old.px * old.px + old.py * old.py;
    guide->x = x;
    guide->py = old.py - dx * turn;
    const Exact px2 = pt2 - guide->py * guide->py, inverse_pt = 1.0f / exact_sqrt(pt2);
    guide->px = exact_sqrt(px2);
    const Exact slope = (old.py + guide->py) / (old.px + guide->px), chord = dx * exact_sqrt(1.0f + slope * slope);
    guide->y = old.y + dx * slope;
    *path = inverse_pt * guide_arc(chord, 0.5f * chord * turn * inverse_pt);
    guide_renew_direction(guide);
    return (old.px < STRAND_LEAST_PX) | (px2 < STRAND_LEAST_PX * STRAND_LEAST_PX) |
           (exact_abs(guide->sine) >= STRAND_MAX_SNP);
}

/* Returns the length that counted. */
INLINE Exact strand_lose_energy(const StrandFilter *filter, StrandState *state, Exact path) {
    const Exact length = exact_pick(exact_abs(path) < filter->longest_step, exact_abs(path), 0.0f);
    const Exact factor = 1.0f + filter->energy_loss * length, inverse = 1.0f / factor;
    Guide *guide = &state->guide;
    guide->px = guide->px * inverse;
    guide->py = guide->py * inverse;
    guide->pt = guide->pt * inverse;
    guide->qpt = guide->qpt * factor;
    state->qpt = state->qpt * factor;
    state->ky = state->ky * factor;
    state->ks = state->ks * factor;
    state->kk = state->kk * factor * factor + length * filter->loss_variance;
    return length;
}

/* The derivatives of the parameters after a move by those before it, where they are neither 0 nor 1. */
typedef struct {
    Exact y_by_s, y_by_k, s_by_k, z_by_t;
} StrandJacobian;

/* C becomes J C J^T. The first two steps and the later ones round differently. */
INLINE void strand_transport_early(StrandState *state, const StrandJacobian *j) {
    const StrandState old = *state;
    const Exact sy = old.sy + j->y_by_k * old.ks, from_ss = j->y_by_s * old.ss, from_kk = j->y_by_k * old.kk;
    state->ky = old.ky + j->y_by_s * old.ks + from_kk;
    state->ks = old.ks + j->s_by_k * old.kk;
    state->tz = old.tz + j->z_by_t * old.tt;
    state->yy = old.yy + (j->y_by_s * from_ss + j->y_by_k * from_kk + 2.0f * (j->y_by_s * sy + j->y_by_k * old.ky));
    state->sy = sy + from_ss + j->s_by_k * state->ky;
    state->ss = old.ss + j->s_by_k * (old.ks + state->ks);
    state->zz = old.zz + j->z_by_t * (old.tz + state->tz);
}

INLINE void strand_transport_later(StrandState *state, const StrandJacobian *j) {
    const StrandState old = *state;
    const Exact ys = old.sy + old.ss * j->y_by_s + old.ks * j->y_by_k, ss = old.ss + old.ks * j->s_by_k;
    state->ky = old.ky + old.ks * j->y_by_s + old.kk * j->y_by_k;
    state->ks = old.ks + old.kk * j->s_by_k;
    state->tz = old.tz + old.tt * j->z_by_t;
    state->yy = old.yy + old.sy * j->y_by_s + old.ky * j->y_by_k + ys * j->y_by_s + state->ky * j->y_by_k;
    state->sy = old.sy + old.ky * j->s_by_k + ss * j->y_by_s + state->ks * j->y_by_k;
    state->ss = ss + state->ks * j->s_by_k;
    state->zz = old.zz + old.tz * j->z_by_t + state->tz * j->z_by_t;
}

/* Takes the guide to the plane `x`, and the estimate with it, to first order in their difference. */
INLINE Mask strand_propagate(const StrandFilter *filter, StrandState *state, float bend, int measured, Exact x) {
    enum { CHECK_TURN_FROM = 3, CHECK_SNP_FROM = 10 };
    const Guide old = state->guide, *guide = &state->guide;
    Exact path;
    Mask failed = guide_move(&state->guide, bend, x, &path);

    const Exact dx = x - old.x, inverse_cosines = 1.0f / (old.cosine + guide->cosine);
    const Exact lever =
        dx * inverse_cosines * guide->secant * (1.0f + old.cosine * guide->cosine + old.sine * guide->sine);
    const StrandJacobian j = {old.secant * lever, -EXACT(bend) * (dx * inverse_cosines) * lever, -dx * bend,
                              path * guide->pt};
    const Exact off_snp = state->snp - old.sine, off_qpt = state->qpt - old.qpt;
    state->y = guide->y + (state->y - old.y) + j.y_by_s * off_snp + j.y_by_k * off_qpt;
    state->snp = guide->sine + off_snp + j.s_by_k * off_qpt;
    state->qpt = guide->qpt + off_qpt;
    state->z = state->z + j.z_by_t * state->tgl;

    const Exact turn = -old.qpt * bend * dx, slope = (old.sine + guide->sine) * inverse_cosines;
    if (measured >= CHECK_TURN_FROM) failed |= 1.0f - 0.25f * turn * turn * (1.0f + slope * slope) < 1e-8f;
    if (measured >= CHECK_SNP_FROM) failed |= exact_abs(state->snp) > STRAND_MAX_SNP;

    if (measured <= 2)
        strand_transport_early(state, &j);
    else
        strand_transport_later(state, &j);
    const Exact scattered = strand_lose_energy(filter, state, j.z_by_t) * filter->scattering;
    state->ss = state->ss + scattered * guide->cosine * guide->cosine;
    state->tt = state->tt + scattered;
    return failed;
}

/* Turns the frame by an angle of this cosine and sine. The guide goes on to the plane of the estimate. */
INLINE Mask strand_rotate(StrandState *state, float bend, Exact cosine, Exact sine) {
    const StrandState old = *state;
    Guide *guide = &state->guide;
    guide->x = old.guide.x * cosine + old.guide.y * sine;
    guide->y = -old.guide.x * sine + old.guide.y * cosine;
    guide->px = old.guide.px * cosine + old.guide.py * sine;
    guide->py = -old.guide.px * sine + old.guide.py * cosine;
    Mask failed = (exact_abs(old.snp) >= STRAND_MAX_SNP) | (old.guide.px < STRAND_LEAST_PX) |
                  (exact_abs(guide->py) > STRAND_MAX_SNP * old.guide.pt);
    const Exact s_by_s = guide->px / old.guide.px;
    Exact path;
    failed |= guide_move(guide, bend, old.guide.x * cosine + sine * old.y, &path);

    /* In the new frame x is uncertain too; its covariances go to y and snp along the guide. */
    const Exact y_by_x = -guide->py / guide->px, s_by_x = guide->qpt * bend;
    const Exact xy = old.yy * cosine * sine, xs = old.sy * s_by_s * sine, xk = old.ky * sine, xx = old.yy * sine * sine;
    const Exact moved_xy = xy + xx * y_by_x, moved_xs = xs + xx * s_by_x;
    state->y = -old.guide.x * sine + cosine * old.y;
    state->snp = -exact_sqrt(1.0f - old.snp * old.snp) * sine + old.snp * cosine;
    state->yy = old.yy * (cosine * cosine) + y_by_x * (xy + moved_xy);
    state->sy = old.sy * cosine * s_by_s + (xs * y_by_x + moved_xy * s_by_x);
    state->ss = old.ss * (s_by_s * s_by_s) + s_by_x * (xs + moved_xs);
    state->ky = old.ky * cosine + xk * y_by_x;
    state->ks = old.ks * s_by_s + xk * s_by_x;
    return failed;
}

INLINE Int strand_frame_of(Int sector) {
    return pick_int(sector < SECTORS_PER_SIDE, sector, sector - SECTORS_PER_SIDE);
}

/* Goes to a sector and row, which must exist in every lane. Lanes outside `mask` keep their state. */
INLINE Mask strand_filter_move(const StrandModel *model, StrandFilter *filter, int measured, Int sector, Int row,
                               Mask mask) {
    StrandState *state = &filter->state;
    state->snp = exact_clamp(state->snp, -STRAND_MAX_SNP, STRAND_MAX_SNP);
    Mask failed = everywhere(false);
    const Mask rotates = mask & (strand_frame_of(sector) != strand_frame_of(filter->sector));
    if (any(rotates)) {
        const Exact old_cos = exact_load(model->cos_alpha, filter->sector);
        const Exact old_sin = exact_load(model->sin_alpha, filter->sector);
        const Exact new_cos = exact_load(model->cos_alpha, sector), new_sin = exact_load(model->sin_alpha, sector);
        StrandState rotated = *state;
        failed = rotates & strand_rotate(&rotated, model->bend, new_cos * old_cos + new_sin * old_sin,
                                         new_sin * old_cos - new_cos * old_sin);
        strand_adopt(state, &rotated, rotates);
    }
    filter->sector = sector;
    filter->row = row;

    const Exact x = exact_load(model->x, row);
    const Mask moves = mask & (x != state->guide.x);
    StrandState moved = *state;
    failed |= moves & strand_propagate(filter, &moved, model->bend, measured, x);
    strand_adopt(state, &moved, moves);
    return failed;
}

/* The next half turn of a curling track: the guide is reflected, and the estimate stays where it is. */
INLINE void strand_filter_turn(const StrandModel *model, StrandFilter *filter, Mask mask) {
    StrandState turned = filter->state;
    Guide *guide = &turned.guide;
    const Exact dy = -2.0f * guide->charge * guide->px / model->bend, arc = guide_arc(dy, guide->cosine);
    guide->y = guide->y + 2.0f * dy;
    guide->py = -guide->py;
    guide->charge = -guide->charge;
    guide_renew_direction(guide);
    turned.sy = -turned.sy;
    turned.ky = -turned.ky;
    turned.tz = -turned.tz;
    strand_lose_energy(filter, &turned, arc * (guide->pt * (1.0f / guide->pt)));
    strand_adopt(&filter->state, &turned, mask);
}

#endif
