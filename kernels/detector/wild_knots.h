/* A fit of a map can fail in some rows, and leave absurd values there. Space charge varies slowly from row to row, so
 * the other rows of the sector tell what those knots should be. */
#ifndef TPC_DETECTOR_WILD_KNOTS_H
#define TPC_DETECTOR_WILD_KNOTS_H

#include "tpctrack.h"

/* `values` is a copy of the spline's. Mends those of its wild knots that are sound in another row with the same grid.
 * Returns whether it had any wild knot. */
bool mend_wild_knots(const TpcDistortionMap *map, int direction, int plane, float *values);

#endif
