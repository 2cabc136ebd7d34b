/* Writes tpctransform.dump for the nominal pad rows, with a correction map on one even grid of knots. */
#ifndef IO_O2_TRANSFORM_WRITER_H
#define IO_O2_TRANSFORM_WRITER_H

#include "tpctrack.h"

/* Along the drift, the grid reaches from the pads to a little beyond the electrode. */
#define MAP_GRID_LENGTH_CM 253.0f

/* A row's splines give the true less the measured x, u and drift length v. The forward one has all three, at the
 * measured u and v. The inverse ones have x, and u and v, at the true ones. */
typedef enum { MAP_FORWARD, MAP_INVERSE_X, MAP_INVERSE_UV, MAP_SPLINES } MapSpline;
/* A knot has these for each component, with derivatives by the grid's coordinates. */
typedef enum { KNOT_VALUE, KNOT_BY_V, KNOT_BY_U, KNOT_BY_UV, KNOT_TERMS } KnotTerm;

static inline int map_components(MapSpline spline) {
    return spline == MAP_FORWARD ? 3 : spline == MAP_INVERSE_X ? 1 : 2;
}

/* The inverse grid is like the forward one, or just covers the centres of a row's pads and the drift length. */
typedef enum { INVERSE_OVER_SECTOR, INVERSE_OVER_PADS } InverseGrid;

typedef struct {
    float t0, drift_velocity; /* in time bins, and cm per bin */
    int knots_u, knots_v;
    InverseGrid inverse_grid;
    float inverse_extra_width;       /* in cm, by which INVERSE_OVER_SECTOR is wider than the forward grid */
    const float *knots[MAP_SPLINES]; /* by sector, row, v, u, term and component */
} CorrectionMap;

/* The forward grid spans the sector's width at a row. */
float map_grid_width(float row_x);

bool transform_file_write(const char *folder, const CorrectionMap *map, TpcError *error);
/* With a map that shifts nothing. */
bool nominal_transform_write(const char *folder, float t0, float drift_velocity, TpcError *error);

#endif
