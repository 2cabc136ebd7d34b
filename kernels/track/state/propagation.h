/* Propagates a track through the field, the gas and the sectors.
 *
 * helix_propagate does a step in a uniform field. Here the field is taken at the start of each step, in the track's own
 * directions: with the unit vector (cos(lambda), 0, sin(lambda)), the Lorentz force turns phi by q/pT (tgl B_along -
 * B_z) and lambda by q/pT B_across, per cm of transverse arc. */
#ifndef TPC_TRACK_PROPAGATION_H
#define TPC_TRACK_PROPAGATION_H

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

/* The sector in which a track will appear at x, if it is displaced by `shift` there. */
INLINE Int sector_seen_ahead(const TrackState *state, Real x, const Shifts *shift) {
    const Helix *h = &state->helix;
    const Real snp = h->p[P_SNP], path = (x + shift->x - h->x) * mad(square(square(snp)), SECANT_BY_SNP4, 1.0f);
    const Real y = mad(snp, path, h->p[P_Y] - shift->y), edge = x * TAN_HALF_SECTOR;
    const Int turned = neighbour_sector(state->sector, one_if(y > edge) - one_if(y < -edge));
    const Int side_now = one_if(turned >= SECTORS_PER_SIDE);
    const Int side_ahead = one_if(mad(h->p[P_TGL], path, h->p[P_Z]) < 0.0f);
    return turned + pick_int(state->timed, (side_ahead - side_now) * SECTORS_PER_SIDE, 0);
}

/* The sector in which it will be. */
INLINE Int sector_ahead(const TrackState *state, Real x) {
    const Shifts none = no_shifts();
    return sector_seen_ahead(state, x, &none);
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

#endif
