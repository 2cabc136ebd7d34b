/* Turns a filter round, so that it can go back over the hits that it has just used. */
#ifndef TPC_TRACK_TURN_ROUND_H
#define TPC_TRACK_TURN_ROUND_H

#include "track/material_effects.h"

/* Forgets the correlations and multiplies the variances, so that the same hits can be used again. */
INLINE void inflate_covariance(Helix *h, float factor, Mask mask) {
    /* Bounds of the variances: the upper ones keep the linearisation valid and the filter within float precision. */
    const float least[PARAMETERS] = {0.003f, 0.003f, 2e-6f, 2e-6f, 1e-4f}, most[PARAMETERS] = {4, 4, 0.05f, 4, 900};
    UNROLL for (int i = 0; i < PARAMETERS; i++) {
        const Real loose = clamp(factor * (COV(h, i, i) + least[i]), least[i], most[i]);
        UNROLL for (int j = 0; j <= i; j++) COV(h, i, j) = pick(mask, i == j ? loose : REAL(0.0f), COV(h, i, j));
    }
}

/* By how much a fit inflates the covariance at its start, and on turning round: enough that the hits alone count. */
#define START_INFLATION 40.0f
#define RETURN_INFLATION 300.0f

/* A state at which a track will turn round. */
typedef struct {
    Real x, p[PARAMETERS], variance[PARAMETERS];
    Int sector, row;
    Real score; /* of the search up to there */
} SavedState;

INLINE void save_state(SavedState *saved, const TrackState *state, int32_t row, Real score, Mask mask) {
    saved->score = pick(mask, score, saved->score);
    saved->x = pick(mask, state->helix.x, saved->x);
    saved->sector = pick_int(mask, state->sector, saved->sector);
    saved->row = pick_int(mask, row, saved->row);
    UNROLL for (int i = 0; i < PARAMETERS; i++) {
        saved->p[i] = pick(mask, state->helix.p[i], saved->p[i]);
        saved->variance[i] = pick(mask, COV(&state->helix, i, i), saved->variance[i]);
    }
}

/* The present state, saved in no row. */
INLINE SavedState first_saved_state(const TrackState *state) {
    SavedState saved;
    saved.x = state->helix.x, saved.sector = state->sector, saved.row = INT(NONE), saved.score = REAL(0.0f);
    UNROLL for (int i = 0; i < PARAMETERS; i++) {
        saved.p[i] = state->helix.p[i];
        saved.variance[i] = COV(&state->helix, i, i);
    }
    return saved;
}

INLINE void restore_state(const Context *ctx, TrackState *state, const SavedState *saved, float inflation) {
    state->helix.x = saved->x;
    UNROLL for (int i = 0; i < PARAMETERS; i++) {
        state->helix.p[i] = saved->p[i];
        COV(&state->helix, i, i) = saved->variance[i];
    }
    inflate_covariance(&state->helix, inflation, everywhere(true));
    enter_sector(ctx, state, saved->sector);
    set_material_effects(ctx, state, everywhere(true));
}

#endif
