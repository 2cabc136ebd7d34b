/* What lies between the TPC's outer end and the TRD's last layer, for the propagator: the TRD's fit of the field, and
 * the material table or else a mean budget. The particle is taken for a pion. */
#ifndef TPC_TRD_PASSAGE_H
#define TPC_TRD_PASSAGE_H

#include "detector/material.h"
#include "detector/trd_chambers.h"
#include "stages/trd/kernels.h"
#include "track/state/propagation.h"

/* A track at a larger angle spreads over too many pads to give a tracklet. */
#define TRD_MAX_SNP 0.85f
/* The way to the TRD is cut at planes that lie as far apart as its layers. So many reach back to the beam line. */
enum { TRD_APPROACH_PLANES = 23 };
#define TRD_ENTRANCE_X (TRD_FIRST_X - TRD_LAYER_PITCH)
/* The field's polynomial is evaluated up to this |z| (cm). */
#define TRD_FARTHEST_Z 400.0f
/* Bounds for one step, beyond which it is no longer linear: rad^2 of scattering, and relative loss. */
#define TRD_MOST_SCATTERING 0.02f
#define TRD_MOST_LOSS 0.2f
/* The mean budget has gas up to the first x, the TPC's outer vessels up to the second, and chambers beyond. */
#define TRD_WALL_START 255.0f
#define TRD_WALL_END 290.0f
#define TRD_GRAMS_PER_X0 30.0f
#define TRD_LOSS_PER_GRAM 1.8e-3f /* GeV per g/cm^2 */

typedef struct {
    Real x, y, z;
} Triple;

INLINE Triple trd_to_global(const TrackState *track, Real x, Real y, Real z) {
    const Triple global = {mad(x, track->cos_alpha, -y * track->sin_alpha),
                           mad(x, track->sin_alpha, y * track->cos_alpha), z};
    return global;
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

/* Sets the track's rates of scattering and energy loss for a step by dx. Returns the length of that step's arc. */
INLINE Real trd_set_material_effects(const Context *ctx, const Trd *trd, TrackState *track, Real dx, Mask active) {
    const Helix *h = &track->helix;
    const Real snp = h->p[P_SNP], csp = cosine_from(snp), tgl = h->p[P_TGL], arc = dx / csp,
               secant2 = mad(tgl, tgl, 1.0f);
    Real x0 = vabs(trd_mean_budget(ctx, h->x + dx) - trd_mean_budget(ctx, h->x)) * vsqrt(secant2) / csp;
    Real grams = x0 * TRD_GRAMS_PER_X0;
    if (trd->has_material)
        trd_look_up_material(trd, trd_to_global(track, h->x, h->p[P_Y], h->p[P_Z]),
                             trd_to_global(track, dx, snp * arc, tgl * arc), active, &x0, &grams);
    const Real per_p2 = (ctx->bend != 0.0f ? square(h->p[P_QPT]) : REAL(QPT2_WITHOUT_FIELD)) / secant2;
    const Real per_beta2 = mad(per_p2, PION_MASS * PION_MASS, 1.0f), per_arc = 1.0f / vmax(vabs(arc), LEAST_DIVISOR);
    const Real scattering = vmin(HIGHLAND_GEV * HIGHLAND_GEV * x0 * per_p2 * per_beta2, TRD_MOST_SCATTERING);
    const Real loss = vmin(TRD_LOSS_PER_GRAM * grams * per_beta2 * vsqrt(per_beta2 * per_p2), TRD_MOST_LOSS);
    track->scattering = pick(active, scattering * per_arc, 0.0f);
    track->loss = pick(active, loss * per_arc, 0.0f);
    return vabs(arc);
}

/* One step to x. It is thick, so half of its scattering comes at either end. Returns the lanes that got there. */
ROUTINE Mask trd_step(const Context *ctx, const Trd *trd, TrackState *track, float x, Mask active) {
    Helix *h = &track->helix;
    const Int sector = sector_ahead(track, REAL(x));
    const Mask changes = active & (sector != track->sector);
    if (any(changes)) active &= except(change_sector(ctx, track, sector, changes));
    active &= vabs(h->p[P_SNP]) < TRD_MAX_SNP;
    const Real arc = trd_set_material_effects(ctx, trd, track, pick(active, x - h->x, 0.0f), active);
    const float(*field)[TRD_FIELD_TERMS] = trd->constants->field;
    const FieldMap map = {{field[0], field[1], field[2]}, TRD_FIELD_TERMS, TRD_FARTHEST_Z};
    Mask turned;
    helix_scatter(h, 0.5f * track->scattering * arc);
    step_to_x(ctx, map, track, REAL(x), active, &turned);
    helix_scatter(h, 0.5f * track->scattering * arc);
    return active & except(turned) & (vabs(h->p[P_SNP]) < TRD_MAX_SNP);
}

/* To one pitch before the first layer. Returns the lanes that got there. */
ROUTINE Mask trd_approach(const Context *ctx, const Trd *trd, TrackState *track, Mask active) {
    for (int32_t planes_left = TRD_APPROACH_PLANES - 1; planes_left >= 0; planes_left--) {
        const float x = TRD_ENTRANCE_X - (float)planes_left * TRD_LAYER_PITCH;
        const Mask going = active & (track->helix.x < x);
        if (any(going)) active &= trd_step(ctx, trd, track, x, going) | except(going);
    }
    return active;
}

#endif
