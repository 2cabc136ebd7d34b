/* Fits the distortion map's scale, and the size of what the map does not know, to how primaries miss their collision.
 * docs/model.md explains it. */
#ifndef TPC_MODEL_FIT_MAP_H
#define TPC_MODEL_FIT_MAP_H

#include "model/map_errors.h"

/* What may make all primaries miss: the scale, a beam that lies off the axis, and a field or an energy loss on the way
 * to the TPC that a helix does not have. */
enum { BY_SCALE, BY_BEAM_X, BY_BEAM_Y, BY_FIELD, BY_ENERGY_LOSS, MISS_CAUSES };

/* How far (cm) a track passes its collision, across the beam or along it. */
typedef struct {
    double value;
    double by[MISS_CAUSES];        /* its derivatives */
    double variance;               /* from the track's own fit and its scattering */
    double map_variance[MAP_AXES]; /* from a setting error_map_ of 1 cm */
    /* The fits fill in these two. The weight is 0 for a miss that says nothing. */
    double residual, weight;
} Miss;

enum { ACROSS, ALONG, MISS_AXES };
/* Where a track enters the gas, in global coordinates, and how far its curvature then takes it aside. */
enum { PLACE_Z, PLACE_X, PLACE_Y, PLACE_BEND, PLACE_COORDINATES };

typedef struct {
    Miss misses[MISS_AXES];
    /* Tracks that are close in these (cm) cross the same gas. None of them may tell how the track misses. */
    float place[PLACE_COORDINATES];
    int side;
    /* The same number for the tracks of one collision and side, whose misses along the beam count only against each
     * other. NONE if the collision is unknown. */
    int64_t vertex;
} Primary;

typedef struct {
    Primary *at;
    int count;
    float *scratch; /* room for a number per primary */
} Primaries;

/* What has to be added to the scale: no more than the misses demand, and so often 0. It reorders the primaries, and
 * sets the residuals that are left then. */
double fit_scale_change(Primaries *primaries);

/* Sets error_map_x, _y and _z from those residuals, unless the primaries are too few. False if memory is short. */
bool fit_map_errors(const Primaries *primaries, Context *ctx);

#endif
