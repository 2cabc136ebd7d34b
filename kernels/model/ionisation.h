/* Ionisation against speed. The charge that clusters show is close to a straight line in 1 / beta^2. Read backward,
 * that line tells the speed of a particle, and the Bethe-Bloch formula then gives the energy that it loses. */
#ifndef TPC_MODEL_IONISATION_H
#define TPC_MODEL_IONISATION_H

#include "context/context.h"
#include "math/functions.h"

#define PION_MASS 0.13957f /* GeV/c^2 */

/* The charge seen, relative to its minimum: SEEN_SLOPE (1 / beta^2 + SEEN_OFFSET). */
#define SEEN_SLOPE 0.67f
#define SEEN_OFFSET 0.45f
/* A pion's 1 / beta^2 stands if the ionisation allows it. That is known to 30%, and the relativistic rise can add half
 * to that of a fast particle: so from LEAST_SEEN_SCALE * seen - RELATIVISTIC_RISE to MOST_SEEN_SCALE * seen. */
#define LEAST_SEEN_SCALE 0.9f
#define RELATIVISTIC_RISE 0.7f
#define MOST_SEEN_SCALE 1.3f
/* No particle of charge 1 is heavier than the triton. So one that seems to have a 1 / beta^2 beyond
 * HELIUM_PER_BETA2 + HELIUM_MASS2 / p^2 has charge 2, which ionises four times as much. */
#define HELIUM_PER_BETA2 3.0f
#define HELIUM_MASS2 8.5f
/* Without charges, a particle is a pion down to about 60 MeV/c. Below that it is taken for an electron. */
#define SLOWEST_PION_PER_BETA2 6.0f

typedef struct {
    Real per_beta2, charge;
    Mask is_pion;
} Particle;

INLINE Real nearest_per_beta2(Real seen, Real of_pion) {
    return vmax(clamp(of_pion, mad(seen, LEAST_SEEN_SCALE, -RELATIVISTIC_RISE), MOST_SEEN_SCALE * seen), 1.0f);
}

/* What a particle is taken for, given its ionisation (ADC counts per cm) and its (charge / momentum)^2. */
INLINE Particle particle_of(const Context *ctx, Real ionisation, Real per_p2) {
    const Real of_pion = mad(per_p2, PION_MASS * PION_MASS, 1.0f);
    const Mask is_pion = of_pion <= SLOWEST_PION_PER_BETA2;
    Particle particle = {pick(is_pion, of_pion, 1.0f), REAL(1.0f), is_pion};
    if (!ctx->model.measured.charges) return particle;
    const Real slopes = ionisation * rough_inverse(REAL(SEEN_SLOPE * SETTING(ctx, mip_charge)));
    const Real single = nearest_per_beta2(slopes - SEEN_OFFSET, of_pion);
    const Mask is_helium = single > mad(per_p2, HELIUM_MASS2, HELIUM_PER_BETA2);
    particle.per_beta2 = pick(is_helium, vmax(mad(slopes, 0.25f, -SEEN_OFFSET), 1.0f), single);
    particle.charge = pick(is_helium, 2.0f, 1.0f);
    particle.is_pion = single == of_pion;
    return particle;
}

/* Bethe-Bloch for a slow particle of charge 1 is (ln(2 m c^2 beta^2 / I) + terms that nearly cancel) / beta^2. The
 * first number is ln(2 m c^2 / I) for I = 130 eV, and the second the formula's minimum. */
#define BETHE_LOGARITHM 9.0f
#define BETHE_MINIMUM 11.4f

/* The mean energy loss, relative to its minimum. The formula ends where its logarithm has fallen to 2. */
INLINE Real relative_energy_loss(Real per_beta2) {
    return vmax(per_beta2 * vmax(BETHE_LOGARITHM - rough_log(per_beta2), 2.0f) * (1.0f / BETHE_MINIMUM), 1.0f);
}

#endif
