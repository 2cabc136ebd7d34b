/* Solves Poisson's equation for the ions by over-relaxation, and follows the drift lines through their field. The
 * order and the precision of each step decide the digits, which are reference workloads. */
#include "sim/full/space_charge.h"

#include <stdlib.h>

static const double DENSITY_POWER = 1.6;  /* the density falls as the radius to this power */
static const double SIDE_C_EXCESS = 1.12; /* factor on its density */
/* The tracks' own ions gather at the electrode, so the density falls by this much from there to the pads. */
static const double ELECTRODE_DENSITY = 1.1, DENSITY_FALL = 0.1;
/* Side C's inner cage has a charged band. Its potential is a share of that in mid-volume. */
static const double BAND_SHARE = 0.3, BAND_HALF_WIDTH_CM = 50, BAND_CENTRE = 1.2 /* in half widths */;

static const double OVER_RELAXATION = 1.95, FIRST_SCALE = 1e-5;
enum { SIDE_A, SIDE_C };
enum { SWEEPS = 600, SCALING_ROUNDS = 12 };

/* Over the drift field, in cm, for a density of 1 at the inner cage. */
typedef double Potential[RADII][DEPTHS];

/* A sweep goes along diagonals. That gives what going row by row gives, and no node waits for the one before it. */
static void relax(Potential potential, double inner_density) {
    const double by_depth = 1 / (DEPTH_STEP_CM * DEPTH_STEP_CM);
    double by_radius[RADII], at_depth[DEPTHS];
    for (int i = 0; i < RADII; i++)
        by_radius[i] = inner_density * pow(INNER_CAGE_CM / (INNER_CAGE_CM + i), DENSITY_POWER);
    for (int k = 0; k < DEPTHS; k++) at_depth[k] = ELECTRODE_DENSITY - DENSITY_FALL * k / (DEPTHS - 1);
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int diagonal = 2; diagonal <= RADII + DEPTHS - 4; diagonal++)
            for (int i = diagonal < DEPTHS ? 1 : diagonal - DEPTHS + 2; i < RADII - 1 && i < diagonal; i++) {
                const int k = diagonal - i;
                const double outer = potential[i + 1][k], inner = potential[i - 1][k];
                const double radial = outer + inner + (outer - inner) / (2 * (INNER_CAGE_CM + i));
                const double axial = by_depth * (potential[i][k + 1] + potential[i][k - 1]);
                const double balanced = (radial + axial + by_radius[i] * at_depth[k]) / (2 + 2 * by_depth);
                potential[i][k] += OVER_RELAXATION * (balanced - potential[i][k]);
            }
}

static void charge_band(Potential potential) {
    const double peak = BAND_SHARE * potential[RADII / 3][DEPTHS / 2];
    for (int k = 0; k < DEPTHS; k++) {
        const double off_centre = k * DEPTH_STEP_CM / BAND_HALF_WIDTH_CM - BAND_CENTRE;
        const double height = fmax(0, 1 - off_centre * off_centre);
        potential[0][k] = peak * (height * height);
    }
}

/* From the pads back. An electron that has moved feels the field of its new radius. */
static void follow_drift(SpaceCharge *ions, int side, Potential potential, double scale, float omega_tau) {
    DriftEffect(*from)[DEPTHS] = ions->from[side];
    for (int k = DEPTHS - 2; k >= 0; k--)
        for (int i = 0; i < RADII; i++) {
            const int inside = i < 1 ? 1 : i > RADII - 2 ? RADII - 2 : i; /* a wall's field is extrapolated */
            double field = 0;                                             /* summed over both ends of the step */
            for (int end = k; end <= k + 1; end++) {
                const double outer = potential[inside + 1][end], inner = potential[inside - 1][end];
                field += (outer - inner) / 2 + (i - inside) * (outer - 2 * potential[inside][end] + inner);
            }
            const double step = field * (scale * DEPTH_STEP_CM / 2);
            const double slope = (from[inside + 1][k + 1].pull - from[inside - 1][k + 1].pull) / 2;
            from[i][k].pull = (float)(from[i][k + 1].pull + step * (1 + slope / (1 + omega_tau * omega_tau)));
            from[i][k].delay = (float)(scale * potential[i][k]);
        }
}

bool space_charge_solve(SpaceCharge *ions, double size, float omega_tau) {
    Potential *potential = calloc(SIDES, sizeof *potential);
    if (!potential) return false;
    relax(potential[SIDE_A], 1);
    relax(potential[SIDE_C], SIDE_C_EXCESS);
    charge_band(potential[SIDE_C]);
    relax(potential[SIDE_C], SIDE_C_EXCESS);

    double scale = FIRST_SCALE;
    for (int round = 0; round < SCALING_ROUNDS; round++) {
        if (round > 0) scale *= size * (1 + omega_tau * omega_tau) / ions->from[SIDE_A][0][0].pull;
        follow_drift(ions, SIDE_A, potential[SIDE_A], scale, omega_tau);
    }
    follow_drift(ions, SIDE_C, potential[SIDE_C], scale, omega_tau);
    free(potential);
    return true;
}
