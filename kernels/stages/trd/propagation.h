/* Takes a track from the TPC's outer end to the TRD and through it: in the TRD's fit of the field, and through the
 * material table or else a mean budget. The particle is taken for a pion. */
#ifndef TPC_TRD_PROPAGATION_H
#define TPC_TRD_PROPAGATION_H

#include "detector/material.h"
#include "detector/trd_chambers.h"
#include "stages/trd/kernels.h"
#include "track/state/material_effects.h"

/* A track at a larger angle spreads over too many pads to give a tracklet. */
#define TRD_MAX_SNP 0.85f
/* A step (cm) is about one layer. TRD_MOST_STEPS of them reach the TRD from anywhere. */
#define TRD_LONGEST_STEP 13.0f
enum { TRD_MOST_STEPS = 40 };
/* The field's polynomial is evaluated up to this |z| (cm). */
#define TRD_FARTHEST_Z 400.0f
/* Bounds for one step, beyond which it is no longer linear: rad^2 of scattering, relative loss, and rad of tilt. */
#define TRD_MOST_SCATTERING 0.01f
#define TRD_MOST_LOSS 0.2f
#define TRD_MOST_DIP 0.1f
/* The mean budget has gas up to the first x, the TPC's outer vessels up to the second, and chambers beyond. */
#define TRD_WALL_START 255.0f
#define TRD_WALL_END 290.0f
#define TRD_GRAMS_PER_X0 30.0f
#define TRD_LOSS_PER_GRAM 1.8e-3f /* GeV per g/cm^2 */

typedef struct {
    Helix helix;
    Int sector; /* 0 to 17 */
} TrdTrack;

typedef struct {
    Real x, y, z;
} Triple;

INLINE Triple trd_to_global(const Context *ctx, Int sector, Real x, Real y, Real z) {
    const Real cosine = load_reals(ctx->geometry->cos_alpha, sector, everywhere(true));
    const Real sine = load_reals(ctx->geometry->sin_alpha, sector, everywhere(true));
    const Triple global = {mad(x, cosine, -y * sine), mad(x, sine, y * cosine), z};
    return global;
}

/* One component of the cubic polynomial, whose terms field_map.h lists. */
INLINE Real trd_field(const float k[TRD_FIELD_TERMS], Triple at) {
    const Real x = at.x, y = at.y, z = clamp_abs(at.z, TRD_FARTHEST_Z);
    const Real with_xx = mad(x, k[10], mad(y, k[11], mad(z, k[12], k[4]))),
               with_xy = mad(y, k[13], mad(z, k[14], k[5]));
    const Real with_x = mad(x, with_xx, mad(y, with_xy, mad(z, mad(z, k[15], k[6]), k[1])));
    const Real with_y = mad(y, mad(y, k[16], mad(z, k[17], k[7])), mad(z, mad(z, k[18], k[8]), k[2]));
    return mad(x, with_x, mad(y, with_y, mad(z, mad(z, mad(z, k[19], k[9]), k[3]), k[0])));
}

/* The radiation lengths between the beam line and x, straight along x. */
INLINE Real trd_mean_budget(const Context *ctx, Real x) {
    const Real wall = (clamp(x, TRD_WALL_START, TRD_WALL_END) - TRD_WALL_START) / (TRD_WALL_END - TRD_WALL_START);
    const Real layers = vmax(x - TRD_WALL_END, 0.0f) / TRD_LAYER_PITCH;
    return mad(wall, SETTING(ctx, trd_wall_x0),
               mad(layers, SETTING(ctx, trd_layer_x0), x / SETTING(ctx, gas_radiation_length)));
}

/* The radiation lengths and g/cm^2 on the straight line from `from` by `step`. */
INLINE void trd_look_up_material(const Trd *trd, Triple from, Triple step, Mask active, Real *x0, Real *grams) {
    *x0 = *grams = REAL(0.0f);
    EACH_LANE (lane) {
        if (!LANE(active, lane)) continue;
        const float start[3] = {LANE(from.x, lane), LANE(from.y, lane), LANE(from.z, lane)};
        const float end[3] = {start[0] + LANE(step.x, lane), start[1] + LANE(step.y, lane),
                              start[2] + LANE(step.z, lane)};
        const TpcMaterialBudget budget = material_between(trd->material, start, end);
        LANE(*x0, lane) = budget.radiation_lengths;
        LANE(*grams, lane) = budget.mean_density * budget.length;
    }
}

/* Changes to the sector in which the track will be at x. Returns the lanes that head too far sideways in that. */
INLINE Mask trd_enter_sector(const Context *ctx, TrdTrack *track, Real x, Mask active) {
    Helix *h = &track->helix;
    const Real y = mad(h->p[P_SNP] / cosine_from(h->p[P_SNP]), x - h->x, h->p[P_Y]);
    const Mask leaves = active & (vabs(y) > x * TAN_HALF_SECTOR);
    if (!any(leaves)) return leaves;
    track->sector = (track->sector + pick_int(leaves, pick_int(y > 0.0f, 1, TRD_SECTORS - 1), 0)) % TRD_SECTORS;
    const Real cosine = pick(leaves, COS_SECTOR, 1.0f), sine = pick(leaves, sign_of(y) * SIN_SECTOR, 0.0f);
    return leaves & helix_rotate(h, cosine, sine, REAL(ctx->bend), TRD_MAX_SNP);
}

/* One step to x, with half of its scattering at either end. Returns the lanes that got there. */
ROUTINE Mask trd_step(const Context *ctx, const Trd *trd, TrdTrack *track, Real x, Mask active) {
    Helix *h = &track->helix;
    active &= except(trd_enter_sector(ctx, track, x, active));
    const Real snp = h->p[P_SNP], csp = cosine_from(snp), tgl = h->p[P_TGL], qpt = h->p[P_QPT];
    const Real dx = pick(active, x - h->x, 0.0f), run = dx / csp, secant2 = mad(tgl, tgl, 1.0f);
    const Triple from = trd_to_global(ctx, track->sector, h->x, h->p[P_Y], h->p[P_Z]);
    const Triple heading = trd_to_global(ctx, track->sector, csp, snp, tgl);
    const Triple step = {heading.x * run, heading.y * run, tgl * run};

    Real x0 = vabs(trd_mean_budget(ctx, h->x + dx) - trd_mean_budget(ctx, h->x)) * vsqrt(secant2) / csp;
    Real grams = x0 * TRD_GRAMS_PER_X0;
    if (trd->has_material) trd_look_up_material(trd, from, step, active, &x0, &grams);
    const Real per_p2 = (ctx->bend != 0.0f ? square(qpt) : REAL(QPT2_WITHOUT_FIELD)) / secant2;
    const Real per_beta2 = mad(per_p2, PION_MASS * PION_MASS, 1.0f);
    const Real half_scattering =
        vmin(0.5f * HIGHLAND_GEV * HIGHLAND_GEV * x0 * per_p2 * per_beta2, TRD_MOST_SCATTERING);
    const Real loss = vmin(TRD_LOSS_PER_GRAM * grams * per_beta2 * vsqrt(per_beta2 * per_p2), TRD_MOST_LOSS);

    const float(*field)[TRD_FIELD_TERMS] = trd->constants->field;
    const Real bx = trd_field(field[0], from), by = trd_field(field[1], from), bz = trd_field(field[2], from);
    const Real bend = pick(active, mad(tgl, mad(bx, heading.x, by * heading.y), -bz), 0.0f);
    const Real dip = pick(active, clamp_abs(mad(by, step.x, -bx * step.y) * qpt, TRD_MOST_DIP), 0.0f);
    Mask turned;
    helix_scatter(h, pick(active, half_scattering, 0.0f));
    helix_propagate(h, dx, bend, TRD_MAX_SNP, &turned);
    helix_scatter(h, pick(active, half_scattering, 0.0f));
    h->x = pick(active, x, h->x);
    h->p[P_TGL] = mad(dip, secant2, tgl);
    h->p[P_QPT] = mad(mad(dip, tgl, pick(active, loss * sign_of(dx), 0.0f)), qpt, qpt);
    return active & except(turned);
}

/* Any distance outward. Returns the lanes that got to x. */
ROUTINE Mask trd_propagate(const Context *ctx, const Trd *trd, TrdTrack *track, float x, Mask active) {
    Mask going = active;
    for (int step = 0; step < TRD_MOST_STEPS && any(going); step++) {
        const Mask arrives = x - track->helix.x <= TRD_LONGEST_STEP;
        active &= trd_step(ctx, trd, track, pick(arrives, x, track->helix.x + TRD_LONGEST_STEP), going) | except(going);
        going &= active & except(arrives);
    }
    return active & except(going);
}

#endif
