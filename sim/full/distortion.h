/* How space charge and the magnetic field displace the drifting electrons.
 *
 * Ions from the GEMs fill the drift volume, with a density that falls with the radius. Their potential, between
 * grounded walls, pulls electrons outward at small radii and inward at large ones, and delays them. The magnetic field
 * turns a part of every pull sideways.
 *
 * Points are in a sector's own frame, in cm, with y along the pad numbers and z the distance from the electrode. */
#ifndef SIM_FULL_DISTORTION_H
#define SIM_FULL_DISTORTION_H

#include "sim/full/space_charge.h"
#include "sim/random.h"

enum { AZIMUTH_STEPS = 1440 };
enum { LUMPS_PHI = 9, LUMPS_R = 5, LUMPS_Z = 6, EPOCHS = 2 }; /* the lattice of the fluctuations */

/* The components of a pull, before the magnetic field turns it. A delay is a length of drift. */
typedef enum { PULL_OUT, PULL_ROUND, PULL_DELAY, PULLS } Pull;

typedef struct {
    float density;  /* of the ions, over their mean */
    float sideways; /* the pull along the azimuth, over the size of the distortion */
} AzimuthNode;

typedef struct {
    double size, fluctuation; /* the options space_charge and fluctuation */
    float omega_tau;
    SpaceCharge ions;
    AzimuthNode azimuth[SIDES][AZIMUTH_STEPS + 1];
    float lumps[SIDES][LUMPS_PHI + 1][LUMPS_R][LUMPS_Z][EPOCHS][PULLS];
    float max_sideways[DEPTHS]; /* no shift along the azimuth is larger, from this depth on to the pads */
} Distortion;

/* `distortion` starts as all zero. `normal` has the quantiles of the normal distribution. False if memory is short. */
bool distortion_build(Distortion *distortion, const FullOptions *options, float bz, const float *normal, Random random);

static inline bool distortion_is_on(const Distortion *distortion) {
    return distortion->size > 0 || distortion->fluctuation > 0;
}

/* An upper limit on the shift along the azimuth, for electrons that start at z or nearer to the pads. */
float distortion_max_sideways(const Distortion *distortion, float z);

/* Points or their shifts. Many are worked on at once, which lets the compiler use vectors. */
enum { MAX_POINTS = 832 };
typedef struct {
    float x[MAX_POINTS], y[MAX_POINTS], z[MAX_POINTS];
} Points;

/* Where electrons that are freed at the points seem to come from, less the points. The first gives the mean over time,
 * as a map has it; the second adds the fluctuation at a collision's time. */
void distortion_mean_shifts(const Distortion *distortion, int sector, const Points *points, int count, Points *shifts);
void distortion_shifts(const Distortion *distortion, int sector, double time, const Points *points, int count,
                       Points *shifts);

#endif
