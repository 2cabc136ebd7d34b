/* Turns a filter round, so that it can go back over the hits that it has just used. */
#ifndef TPC_TRACK_INFLATION_H
#define TPC_TRACK_INFLATION_H

#include "track/state/material_effects.h"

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

#endif
