/* Propagates a track through the field, the gas and the sectors.
 *
 * helix_propagate does a step in a uniform field. Here the field is taken at the start of each step, in the track's own
 * directions: with the unit vector (cos(lambda), 0, sin(lambda)), the Lorentz force turns phi by q/pT (tgl B_along -
 * B_z) and lambda by q/pT B_across, per cm of transverse arc. */
#ifndef TPC_TRACK_PROPAGATION_H
#define TPC_TRACK_PROPAGATION_H

#include "detector/distortion.h"
#include "track/sets/row_hits.h"
#include "track/state/material_effects.h"

/* A leg may fly inward, and then gains what it is taken to lose. So the loss is also noise, over this length (cm). */
#define LOSS_CORRELATION 60.0f
/* The field changes little over this step (cm). MOST_STEPS of them cross the whole TPC. */
#define LONGEST_STEP 5.0f
/* The field's polynomial is evaluated up to this |z| (cm), and may tilt a track by this much (rad) in one step. */
#define FARTHEST_FIELD_Z 300.0f
#define MOST_DIP 0.1f
/* 1 + SECANT_BY_SNP4 * snp^4 is near enough to 1 / cos(phi) to tell the next sector, and needs no root. */
#define SECANT_BY_SNP4 2.5f
/* Material effects are renewed every so many rows. */
enum { MOST_STEPS = 80, MATERIAL_ROWS = 8 };

/* One component of a field's polynomial. It has the first `terms` of detector/field_map.h: a quadratic's, or all. */
INLINE Real field_component(const float *k, int terms, Real x, Real y, Real z) {
    Real xx = REAL(k[4]), xy = REAL(k[5]), xz = REAL(k[6]), yy = REAL(k[7]), yz = REAL(k[8]), zz = REAL(k[9]);
    if (terms > TPC_FIELD_TERMS) {
        xx = mad(x, k[10], mad(y, k[11], mad(z, k[12], xx)));
        xy = mad(y, k[13], mad(z, k[14], xy));
        xz = mad(z, k[15], xz);
        yy = mad(y, k[16], mad(z, k[17], yy));
        yz = mad(z, k[18], yz);
        zz = mad(z, k[19], zz);
    }
    const Real with_x = mad(x, xx, mad(y, xy, mad(z, xz, k[1]))), with_y = mad(y, yy, mad(z, yz, k[2]));
    return mad(x, with_x, mad(y, with_y, mad(z, mad(z, zz, k[3]), k[0])));
}

/* The field in one volume, as curvature per q/pT. */
typedef struct {
    const float *components[3];
    int terms;
    float farthest_z; /* up to which |z| (cm) it is evaluated */
} FieldMap;

/* The field along and across the track's transverse direction and along z. */
INLINE void field_at(FieldMap map, const TrackState *state, Real *along, Real *across, Real *vertical) {
    const Helix *h = &state->helix;
    const Real x = mad(h->x, state->cos_alpha, -h->p[P_Y] * state->sin_alpha);
    const Real y = mad(h->x, state->sin_alpha, h->p[P_Y] * state->cos_alpha), z = clamp_abs(h->p[P_Z], map.farthest_z);
    Real b[3];
    UNROLL for (int axis = 0; axis < 3; axis++) b[axis] = field_component(map.components[axis], map.terms, x, y, z);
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

/* One step to x in the track's frame, in any field and with its rate of energy loss. Gives the signed arc, and marks
 * the lanes that turned back before they got there. The caller adds the noise of the material. */
INLINE Real step_to_x(const Context *ctx, FieldMap map, TrackState *state, Real x, Mask active, Mask *turned) {
    Helix *h = &state->helix;
    Real along, across, vertical;
    field_at(map, state, &along, &across, &vertical);
    const Real tgl = h->p[P_TGL], qpt = h->p[P_QPT];
    const Real arc = helix_propagate(h, pick(active, x - h->x, 0.0f), pick(active, mad(tgl, along, -vertical), 0.0f),
                                     SETTING(ctx, max_snp), turned);
    h->x = pick(active, x, h->x);
    const Real dip = pick(active, clamp_abs(across * qpt * arc, MOST_DIP), 0.0f);
    h->p[P_TGL] = mad(dip, mad(tgl, tgl, 1.0f), tgl);
    h->p[P_QPT] = mad(state->loss * qpt, arc, mad(dip * tgl, qpt, qpt));
    return arc;
}

/* Propagates to x in `sector` in one step, through the TPC's field and gas. Returns the lanes that turned back before
 * they got there. */
ROUTINE Mask propagate_to_x(const Context *ctx, TrackState *state, Real x, Int sector, Mask active) {
    Helix *h = &state->helix;
    const Mask changes = active & (sector != state->sector);
    const Mask turned_at_border = any(changes) ? change_sector(ctx, state, sector, changes) : changes;
    const FieldMap map = {{ctx->field[0], ctx->field[1], ctx->field[2]}, TPC_FIELD_TERMS, FARTHEST_FIELD_Z};
    const Real lost = state->loss * h->p[P_QPT];
    Mask turned;
    const Real arc = step_to_x(ctx, map, state, x, active, &turned);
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

typedef struct {
    Real along[3];
} Shifts;

/* From where a track appears in a distorted row to where it is. */
ROUTINE void look_up_shifts(const Context *ctx, Int sector, Int row, Real y, Real z, Mask mask, Shifts *shifts) {
    EACH_LANE_OF (lane, mask) {
        const Shift found =
            shift_at(ctx->distortion, LANE(sector, lane), LANE(row, lane), LANE(y, lane), LANE(z, lane));
        UNROLL for (int axis = 0; axis < 3; axis++) LANE(shifts->along[axis], lane) = found.along[axis];
    }
}

/* The other way, in the row's own plane, for a track that crosses that with this snp. */
INLINE void project_shifts(const Context *ctx, const Helix *h, Real snp, const Shifts *shifts, Real *in_y, Real *in_z) {
    const Real middle = clamp_abs(mad(0.5f * ctx->bend * h->p[P_QPT], shifts->along[0], snp), SETTING(ctx, max_snp));
    const Real arc = shifts->along[0] * rough_rsqrt(mad(-middle, middle, 1.0f));
    *in_y = mad(middle, arc, -shifts->along[1]);
    *in_z = mad(h->p[P_TGL], arc, -shifts->along[2]);
}

INLINE void apply_shifts(const Context *ctx, TrackState *state, const Shifts *shifts, Mask mask) {
    Real in_y, in_z;
    project_shifts(ctx, &state->helix, state->helix.p[P_SNP], shifts, &in_y, &in_z);
    state->shift_y = pick(mask, in_y, state->shift_y);
    state->shift_z = pick(mask, in_z, state->shift_z);
}

/* Finds where the track appears in the distorted row that it has come to. The last answer is close, so one iteration
 * does. */
INLINE Shifts follow_distortion(const Context *ctx, TrackState *state, Int row, Mask active) {
    Shifts shifts = {{REAL(0.0f), REAL(0.0f), REAL(0.0f)}};
    if (!ctx->has_distortion || !any(active)) return shifts;
    look_up_shifts(ctx, state->sector, row, state->helix.p[P_Y] + state->shift_y, state->helix.p[P_Z] + state->shift_z,
                   active, &shifts);
    apply_shifts(ctx, state, &shifts, active);
    return shifts;
}

/* Propagates any distance, through the sectors on the way. Returns the lanes that got to x. */
ROUTINE Mask propagate_in_steps(const Context *ctx, TrackState *state, Real x, Mask active) {
    Mask going = active;
    for (int step = 0; step < MOST_STEPS && any(going); step++) {
        const Real left = x - state->helix.x;
        const Mask arrives = vabs(left) <= LONGEST_STEP;
        const Real next = pick(arrives, x, mad(sign_of(left), LONGEST_STEP, state->helix.x));
        active &= except(propagate_to_x(ctx, state, next, sector_ahead(state, next), going) & going);
        going &= active & except(arrives);
    }
    return active & except(going);
}

/* Propagates to a row, which lies at x, in the sector of its hit or, if it is empty, in the one that lies ahead.
 * Returns the lanes that turned back before they got there. The distortion is still the last row's. */
INLINE Mask propagate_to_row(const Context *ctx, TrackState *state, int32_t row, Real x, RowHits row_hit, Mask active) {
    Int sector = row_hit.info & ROW_HIT_SECTOR;
    if (any(active & (row_hit.hit < 0))) sector = pick_int(row_hit.hit < 0, sector_ahead(state, x), sector);
    if (row % MATERIAL_ROWS == 0) set_material_effects(ctx, state, active);
    return propagate_to_x(ctx, state, x, sector, active);
}

/* The same with the row's own distortion, which it also gives. In a new sector the iteration starts further off,
 * so a fit needs a second one. */
INLINE Mask propagate_to_distorted_row(const Context *ctx, TrackState *state, int32_t row, Real x, RowHits row_hit,
                                       Mask active, Shifts *shifts) {
    const Int old_sector = state->sector;
    const Mask turned = propagate_to_row(ctx, state, row, x, row_hit, active);
    follow_distortion(ctx, state, INT(row), active & (state->sector != old_sector));
    *shifts = follow_distortion(ctx, state, INT(row), active);
    return turned;
}

#endif
