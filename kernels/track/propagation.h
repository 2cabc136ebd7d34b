/* Propagates a track through the field, the gas and the sectors.
 *
 * helix_propagate does a step in a uniform field. Here the field is taken at the start of each step, in the track's own
 * directions: with the unit vector (cos(lambda), 0, sin(lambda)), the Lorentz force turns phi by q/pT (tgl B_along -
 * B_z) and lambda by q/pT B_across, per cm of transverse arc. */
#ifndef TPC_TRACK_PROPAGATION_H
#define TPC_TRACK_PROPAGATION_H

#include "detector/distortion.h"
#include "track/material_effects.h"
#include "track/row_hits.h"

/* A leg may fly inward, and then gains what it is taken to lose. So the loss is also noise, over this length (cm). */
#define LOSS_CORRELATION 60.0f
/* The field changes little over this step (cm). MOST_STEPS of them cross the whole TPC. */
#define LONGEST_STEP 5.0f
/* The field's polynomial is evaluated up to this |z| (cm), and may tilt a track by this much (rad) in one step. */
#define FARTHEST_FIELD_Z 300.0f
#define MOST_DIP 0.1f
/* 1 + SECANT_BY_SNP4 * snp^4 is near enough to 1 / cos(phi) to tell the next sector, and needs no root. */
#define SECANT_BY_SNP4 2.5f
/* Leftover distortion: its jump at a sector border is the turn per row times this lever (cm), and in z it has this
 * share of the variance in y. */
#define BORDER_JUMP_LEVER 100.0f
#define SLACK_SHARE_IN_Z 0.25f
/* Material effects are renewed every so many rows: more often for a seed, whose momentum is still settling. */
enum { MOST_STEPS = 80, MATERIAL_ROWS = 8, SEED_MATERIAL_ROWS = 4 };

/* A seed is followed in a uniform field. Seeds and searches allow for leftover distortion; fits do not. */
typedef enum { PROPAGATE_SEED, PROPAGATE_SEARCH, PROPAGATE_FIT } Propagation;

/* The field along and across the track's transverse direction and along z, as curvature per q/pT. */
INLINE void field_at(const Context *ctx, const TrackState *state, Real *along, Real *across, Real *vertical) {
    const Helix *h = &state->helix;
    const Real x = mad(h->x, state->cos_alpha, -h->p[P_Y] * state->sin_alpha);
    const Real y = mad(h->x, state->sin_alpha, h->p[P_Y] * state->cos_alpha),
               z = clamp_abs(h->p[P_Z], FARTHEST_FIELD_Z);
    Real b[3];
    UNROLL for (int axis = 0; axis < 3; axis++) {
        const float *k = ctx->field[axis];
        const Real with_x = mad(x, k[4], mad(y, k[5], mad(z, k[6], k[1]))), with_y = mad(y, k[7], mad(z, k[8], k[2]));
        b[axis] = mad(x, with_x, mad(y, with_y, mad(z, mad(z, k[9], k[3]), k[0])));
    }
    const Real snp = h->p[P_SNP], csp = cosine_from(snp);
    const Real heading_x = mad(csp, state->cos_alpha, -snp * state->sin_alpha);
    const Real heading_y = mad(csp, state->sin_alpha, snp * state->cos_alpha);
    *along = mad(b[0], heading_x, b[1] * heading_y);
    *across = mad(b[1], heading_x, -b[0] * heading_y);
    *vertical = b[2];
}

/* The sector in which a track will appear at x. */
INLINE Int sector_ahead(const TrackState *state, Real x) {
    const Helix *h = &state->helix;
    const Real snp = h->p[P_SNP], path = (x - h->x) * mad(square(square(snp)), SECANT_BY_SNP4, 1.0f);
    const Real y = mad(snp, path, h->p[P_Y] + state->shift_y), edge = x * TAN_HALF_SECTOR;
    const Int turned = neighbour_sector(state->sector, one_if(y > edge) - one_if(y < -edge));
    const Int side_now = one_if(turned >= SECTORS_PER_SIDE);
    const Int side_ahead = one_if(mad(h->p[P_TGL], path, h->p[P_Z]) < 0.0f);
    return turned + pick_int(state->timed, (side_ahead - side_now) * SECTORS_PER_SIDE, 0);
}

ROUTINE Mask change_sector(const Context *ctx, TrackState *state, Int sector, Mask mask) {
    const Real old_cos = state->cos_alpha, old_sin = state->sin_alpha;
    const Mask crosses = mask & (side_of(sector) != side_of(state->sector));
    enter_sector(ctx, state, pick_int(mask, sector, state->sector));
    const Real cosine = pick(mask, mad(state->cos_alpha, old_cos, state->sin_alpha * old_sin), 1.0f);
    const Real sine = pick(mask, mad(state->sin_alpha, old_cos, -state->cos_alpha * old_sin), 0.0f);
    COV(&state->helix, P_Z, P_Z) += pick(crosses, SETTING(ctx, error_electrode) * SETTING(ctx, error_electrode), 0.0f);
    return mask & helix_rotate(&state->helix, cosine, sine, REAL(ctx->bend), SETTING(ctx, max_snp));
}

/* Propagates to x in `sector` in one step, through field and gas. Returns the lanes that turned back before they got
 * there. */
ROUTINE Mask propagate_to_x(const Context *ctx, TrackState *state, Real x, Int sector, Propagation mode, Mask active) {
    Helix *h = &state->helix;
    const Mask changes = active & (sector != state->sector);
    const Mask turned_at_border = any(changes) ? change_sector(ctx, state, sector, changes) : changes;
    Real along = REAL(0.0f), across = REAL(0.0f), vertical = REAL(-ctx->bend);
    if (mode != PROPAGATE_SEED) field_at(ctx, state, &along, &across, &vertical);
    const Real tgl = h->p[P_TGL], qpt = h->p[P_QPT];
    Mask turned;
    const Real arc = helix_propagate(h, pick(active, x - h->x, 0.0f), pick(active, mad(tgl, along, -vertical), 0.0f),
                                     SETTING(ctx, max_snp), &turned);
    h->x = pick(active, x, h->x);

    const Real dip = pick(active, clamp_abs(across * qpt * arc, MOST_DIP), 0.0f), lost = state->loss * qpt;
    h->p[P_TGL] = mad(dip, mad(tgl, tgl, 1.0f), tgl);
    h->p[P_QPT] = mad(lost, arc, mad(dip * tgl, qpt, qpt));
    COV(h, P_QPT, P_QPT) = mad(square(lost) * LOSS_CORRELATION, vabs(arc), COV(h, P_QPT, P_QPT));
    helix_scatter(h, state->scattering * vabs(arc));
    return turned | turned_at_border;
}

typedef struct {
    float along[3];
} Shift;

SELDOM Shift shift_at(const TpcDistortion *distortion, int32_t sector, int32_t row, float y, float z) {
    Shift shift;
    distortion_forward(distortion, sector, row, y, z, shift.along);
    return shift;
}

/* Finds where the track appears in a distorted row. The last row's answer is close, so one iteration does. */
ROUTINE void update_shift(const Context *ctx, TrackState *state, int32_t row, Mask active) {
    const Helix *h = &state->helix;
    Real shift[3] = {REAL(0.0f), REAL(0.0f), REAL(0.0f)};
    EACH_LANE (lane) {
        if (!LANE(active, lane)) continue;
        const Shift found = shift_at(ctx->distortion, LANE(state->sector, lane), row,
                                     LANE(h->p[P_Y] + state->shift_y, lane), LANE(h->p[P_Z] + state->shift_z, lane));
        UNROLL for (int axis = 0; axis < 3; axis++) LANE(shift[axis], lane) = found.along[axis];
    }
    const Real snp = clamp_abs(mad(0.5f * ctx->bend * h->p[P_QPT], shift[0], h->p[P_SNP]), SETTING(ctx, max_snp));
    const Real arc = shift[0] * rough_rsqrt(mad(-snp, snp, 1.0f));
    state->shift_y = pick(active, mad(snp, arc, -shift[1]), state->shift_y);
    state->shift_z = pick(active, mad(h->p[P_TGL], arc, -shift[2]), state->shift_z);
}

/* Propagates to a pad row, like propagate_to_x. */
INLINE Mask propagate_to_row(const Context *ctx, TrackState *state, int32_t row, Int sector, Propagation mode,
                             Mask active) {
    const RowGeometry *geometry = &ctx->geometry->rows[row];
    const Mask changes = active & (sector != state->sector);
    if (row % (mode == PROPAGATE_SEED ? SEED_MATERIAL_ROWS : MATERIAL_ROWS) == 0)
        set_material_effects(ctx, state, active);
    const Mask turned = propagate_to_x(ctx, state, REAL(geometry->x), sector, mode, active);
    /* In a new sector the shift starts further off, and gets a second round. */
    for (int round = 0; ctx->has_distortion && round < 2 && any(round ? changes : active); round++)
        update_shift(ctx, state, row, round ? changes : active);
    if (mode != PROPAGATE_FIT) {
        /* Distortion that was left uncorrected bends a track's image, and breaks it at sector borders. */
        const float turn = SETTING(ctx, search_slack) * geometry->slack, jump = BORDER_JUMP_LEVER * turn;
        Helix *h = &state->helix;
        COV(h, P_SNP, P_SNP) += pick(active, turn * turn, 0.0f);
        COV(h, P_TGL, P_TGL) += pick(active, SLACK_SHARE_IN_Z * turn * turn, 0.0f);
        COV(h, P_Y, P_Y) += pick(changes, jump * jump, 0.0f);
        COV(h, P_Z, P_Z) += pick(changes, SLACK_SHARE_IN_Z * jump * jump, 0.0f);
    }
    return turned;
}

/* Propagates any distance, through the sectors on the way. Returns the lanes that got to x. */
ROUTINE Mask propagate_in_steps(const Context *ctx, TrackState *state, Real x, Mask active) {
    Mask going = active;
    for (int step = 0; step < MOST_STEPS && any(going); step++) {
        const Real left = x - state->helix.x;
        const Mask arrives = vabs(left) <= LONGEST_STEP;
        const Real next = pick(arrives, x, mad(sign_of(left), LONGEST_STEP, state->helix.x));
        active &= except(propagate_to_x(ctx, state, next, sector_ahead(state, next), PROPAGATE_FIT, going) & going);
        going &= active & except(arrives);
    }
    return active & except(going);
}

/* Propagates to a row in the sector of its hit, or in the one that lies ahead if it is empty. */
INLINE Mask propagate_to_row_hit(const Context *ctx, TrackState *state, int32_t row, RowHits row_hit, Propagation mode,
                                 Mask active) {
    Int sector = row_hit.info & ROW_HIT_SECTOR;
    if (any(active & (row_hit.hit < 0)))
        sector = pick_int(row_hit.hit < 0, sector_ahead(state, REAL(ctx->geometry->rows[row].x)), sector);
    return propagate_to_row(ctx, state, row, sector, mode, active);
}

#endif
