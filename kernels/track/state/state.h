/* A track on its way through the TPC: a helix in a sector's frame, and what it has learnt about its particle. */
#ifndef TPC_TRACK_STATE_H
#define TPC_TRACK_STATE_H

#include "math/kalman.h"
#include "track/sets/records.h"

/* A sector spans 20 degrees. */
#define TAN_HALF_SECTOR 0.17632698f
#define COS_SECTOR 0.93969262f
#define SIN_SECTOR 0.34202014f
/* A circle flatter than this (1/cm) is taken for one of 100 m. */
#define LEAST_CURVATURE 1e-4f
/* Any time within this many ticks can be added to another without overflow. */
#define FARTHEST_TICK 1e8f

/* From where a cluster is measured to where the particle was, in x, y and z. */
typedef struct {
    Real x, y, z;
} Shifts;

INLINE Shifts no_shifts(void) {
    const Shifts shifts = {REAL(0.0f), REAL(0.0f), REAL(0.0f)};
    return shifts;
}

INLINE Shifts pick_shifts(Mask mask, const Shifts *yes, const Shifts *no) {
    const Shifts shifts = {pick(mask, yes->x, no->x), pick(mask, yes->y, no->y), pick(mask, yes->z, no->z)};
    return shifts;
}

typedef struct {
    Helix helix;
    Int sector, time0;
    Mask timed; /* time0 is known, and so is the side that z stands for */
    Real cos_alpha, sin_alpha;
    Real qpt2;             /* the (q/pT)^2 for which material effects are set; steadier than the running estimate */
    Real scattering, loss; /* per cm of transverse arc: angle^2, and relative momentum */
    Real ionisation;       /* typical ADC counts per cm */
    Real occupancy;        /* hits per cm^2 around its last few */
    Shifts shift;          /* by distortion, in the current row */
} TrackState;

INLINE Real side_of(Int sector) { return pick(sector < SECTORS_PER_SIDE, 1.0f, -1.0f); }

INLINE Real z_at_time(const Context *ctx, Int sector, Int ticks_after_collision) {
    return side_of(sector) * mad(to_real(ticks_after_collision), -ctx->drift_per_tick, ctx->z_at_collision);
}

INLINE Int ticks_at_z(const Context *ctx, Int sector, Real z) {
    return to_int(clamp_abs(mad(-side_of(sector), z, ctx->z_at_collision) * ctx->ticks_per_cm, FARTHEST_TICK));
}

INLINE void enter_sector(const Context *ctx, TrackState *state, Int sector) {
    state->sector = sector;
    state->cos_alpha = load_reals(ctx->geometry->cos_alpha, sector, everywhere(true));
    state->sin_alpha = load_reals(ctx->geometry->sin_alpha, sector, everywhere(true));
}

INLINE void restore_helix(const Context *ctx, TrackState *state, const Helix *helix, Int sector, Mask mask) {
    state->helix.x = pick(mask, helix->x, state->helix.x);
    UNROLL for (int i = 0; i < PARAMETERS; i++) state->helix.p[i] = pick(mask, helix->p[i], state->helix.p[i]);
    UNROLL for (int i = 0; i < COVARIANCES; i++) state->helix.c[i] = pick(mask, helix->c[i], state->helix.c[i]);
    enter_sector(ctx, state, pick_int(mask, sector, state->sector));
}

/* `turn` is -1, 0 or 1. */
INLINE Int neighbour_sector(Int sector, Int turn) {
    const Int side = pick_int(sector < SECTORS_PER_SIDE, 0, SECTORS_PER_SIDE), turned = sector - side + turn;
    return side + pick_int(turned < 0, SECTORS_PER_SIDE - 1, pick_int(turned == SECTORS_PER_SIDE, 0, turned));
}

/* Adding zero makes -0 into +0. Which of the two a lane holds may depend on the steps that it sat out. */
ROUTINE void store_state(StoredState *states, size_t stride, Int index, const TrackState *state, Mask mask) {
    EACH_LANE (lane) {
        if (!LANE(mask, lane)) continue;
        StoredState *stored = (StoredState *)((char *)states + stride * (size_t)LANE(index, lane));
        stored->x = LANE(state->helix.x, lane);
        stored->sector = LANE(state->sector, lane);
        UNROLL for (int i = 0; i < PARAMETERS; i++) stored->param[i] = LANE(state->helix.p[i], lane) + 0.0f;
        UNROLL for (int i = 0; i < COVARIANCES; i++) stored->cov[i] = LANE(state->helix.c[i], lane) + 0.0f;
    }
}

#endif
