/* What the ions' field does to an electron on its whole way to the pads, on a grid in radius and depth. */
#ifndef SIM_FULL_SPACE_CHARGE_H
#define SIM_FULL_SPACE_CHARGE_H

#include "sim/full/full.h"

/* The grid starts where the inner field cage meets the electrode. Its radii are 1 cm apart. */
enum { SIDES = 2, RADII = 172, DEPTHS = 101 };
#define INNER_CAGE_CM 83.5
#define DEPTH_STEP_CM 2.5

/* In cm, for the drift that starts at a node, at the mean density of ions. */
typedef struct {
    float pull; /* outward, as it would be without a magnetic field */
    float delay;
} DriftEffect;

typedef struct {
    DriftEffect from[SIDES][RADII][DEPTHS];
} SpaceCharge;

/* `size` is the radial shift from side A's first node. `ions` starts as all zero. False if memory is short. */
bool space_charge_solve(SpaceCharge *ions, double size, float omega_tau);

#endif
