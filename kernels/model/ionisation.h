/* Ionisation against speed. Below its minimum, the Bethe-Bloch formula is close to a straight line in 1 / beta^2. Read
 * backward, that line tells the speed of a particle from the charge of its clusters. */
#ifndef TPC_MODEL_IONISATION_H
#define TPC_MODEL_IONISATION_H

#include "context/context.h"
#include "math/functions.h"

/* Bethe-Bloch, relative to its minimum: BETHE_BLOCH_SLOPE / beta^2 + BETHE_BLOCH_OFFSET. */
#define BETHE_BLOCH_SLOPE 0.67f
#define BETHE_BLOCH_OFFSET 0.4f
/* For the charge seen, which lacks the largest transfers, the offset is 0.3: this many slopes. */
#define SEEN_OFFSET 0.45f
/* A pion's 1 / beta^2 stands if the ionisation allows it. That is known to 30%, and the relativistic rise can add half
 * to that of a fast particle: so the bounds are LEAST_SEEN_SCALE * seen - RELATIVISTIC_RISE and MOST_SEEN_SCALE * seen.
 */
#define LEAST_SEEN_SCALE 0.9f
#define RELATIVISTIC_RISE 0.7f
#define MOST_SEEN_SCALE 1.3f

/* The 1 / beta^2 of a particle with this ionisation (ADC counts per cm), if a pion of its momentum has `of_pion`. */
INLINE Real per_beta2_of(const Context *ctx, Real ionisation, Real of_pion) {
    if (!ctx->model.measured.charges) return of_pion;
    const Real seen = mad(ionisation, rough_inverse(REAL(BETHE_BLOCH_SLOPE * SETTING(ctx, mip_charge))), -SEEN_OFFSET);
    return vmax(clamp(of_pion, mad(seen, LEAST_SEEN_SCALE, -RELATIVISTIC_RISE), MOST_SEEN_SCALE * seen), 1.0f);
}

#endif
