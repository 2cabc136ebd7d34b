/* Multiple scattering and energy loss in the gas.
 *
 * For a particle of momentum p and speed beta, a path s in a gas of radiation length X0 scatters by an angle of
 * variance (13.6 MeV / (beta p))^2 s / X0 (Highland). The Bethe-Bloch formula gives the energy loss dE, and
 * dp / p = dE / (beta p). A track measures p / z. In terms of that, a charge z scatters alike and loses z times as
 * much. */
#ifndef TPC_TRACK_MATERIAL_EFFECTS_H
#define TPC_TRACK_MATERIAL_EFFECTS_H

#include "model/ionisation.h"
#include "track/state/state.h"

#define HIGHLAND_GEV 0.0136f
/* Highland's factor (1 + 0.038 ln(s / X0))^2, for the 1% of a radiation length that a track crosses in the gas. */
#define THIN_GAS 0.68f
/* Values of (q/pT)^2, in (c/GeV)^2: the one assumed without a field (0.5 GeV/c), the largest (1 MeV/c), and the
 * largest from which a stored track's ionisation is guessed (70 MeV/c). */
#define QPT2_WITHOUT_FIELD 4.0f
#define MOST_QPT2 1e6f
#define MOST_GUESSED_QPT2 200.0f
/* q/pT counts as measured once its relative variance is below this; until then the earlier estimate can stay. */
#define MEASURED_QPT_VARIANCE 0.01f
/* Per cm: beyond this scattering (rad^2) or relative loss, a filter could not follow anyway. */
#define MOST_MATERIAL_RATE 1e-2f

/* Sets the rates of scattering and energy loss. The particle is a pion unless its ionisation says otherwise. */
ROUTINE void set_material_effects(const Context *ctx, TrackState *state, Mask mask) {
    const Helix *h = &state->helix;
    const Real running = square(h->p[P_QPT]), variance = COV(h, P_QPT, P_QPT);
    const Real measured =
        pick(variance < MEASURED_QPT_VARIANCE * running, running, vmin(state->qpt2, running + variance));
    const Real qpt2 = ctx->bend != 0.0f ? vmin(measured, MOST_QPT2) : REAL(QPT2_WITHOUT_FIELD);
    const Real secant2 = mad(h->p[P_TGL], h->p[P_TGL], 1.0f), per_p2 = qpt2 * rough_inverse(secant2);
    const Real secant = rough_sqrt(secant2);
    const Particle particle = particle_of(ctx, state->ionisation, per_p2);
    const Real per_beta2 = particle.per_beta2;
    const Real scattering = per_beta2 * per_p2 * secant * (HIGHLAND_GEV * HIGHLAND_GEV * THIN_GAS) *
                            rough_inverse(REAL(SETTING(ctx, gas_radiation_length)));
    const Real loss = SETTING(ctx, gas_energy_loss) * particle.charge * relative_energy_loss(per_beta2) * secant *
                      rough_sqrt(per_beta2 * per_p2);
    state->qpt2 = pick(mask, qpt2, state->qpt2);
    state->scattering = pick(mask, vmin(scattering, MOST_MATERIAL_RATE), state->scattering);
    state->loss = pick(mask, vmin(loss, MOST_MATERIAL_RATE), state->loss);
}

/* The mass for which those rates hold: 1 / beta^2 = 1 + (m / p)^2. */
INLINE Real assumed_mass(const Context *ctx, const TrackState *state) {
    const Real per_p2 = vmax(state->qpt2 / mad(state->helix.p[P_TGL], state->helix.p[P_TGL], 1.0f), LEAST_DIVISOR);
    const Particle particle = particle_of(ctx, state->ionisation, per_p2);
    return pick(particle.is_pion, PION_MASS, particle.charge * vsqrt((particle.per_beta2 - 1.0f) / per_p2));
}

/* Loads a stored state. It is taken for a minimum-ionising particle or a slower pion. */
ROUTINE void load_state(const Context *ctx, const StoredState *states, size_t stride, Int index, Mask mask,
                        TrackState *state) {
    Helix *h = &state->helix;
    h->x = as_real(gather_words(&states->x, stride, index, mask));
    UNROLL for (int i = 0; i < PARAMETERS; i++) h->p[i] = as_real(gather_words(&states->param[i], stride, index, mask));
    UNROLL for (int i = 0; i < COVARIANCES; i++) h->c[i] = as_real(gather_words(&states->cov[i], stride, index, mask));
    enter_sector(ctx, state, gather_words(&states->sector, stride, index, mask));
    state->time0 = INT(0);
    state->timed = everywhere(false);
    state->qpt2 = square(h->p[P_QPT]) + COV(h, P_QPT, P_QPT);
    state->ionisation =
        SETTING(ctx, mip_charge) * mad(vmin(state->qpt2, MOST_GUESSED_QPT2), SEEN_SLOPE * PION_MASS * PION_MASS, 1.0f);
    state->scattering = state->loss = state->occupancy = REAL(0.0f);
    state->shift = no_shifts();
    set_material_effects(ctx, state, mask);
}

#endif
