/* The simplest distortion map: all sectors are alike, and each row has one cell, from -50 to 50 cm in y and from -250
 * to 250 cm in z. */
#ifndef TPC_TESTS_PLAIN_MAP_H
#define TPC_TESTS_PLAIN_MAP_H

#include "tpctrack.h"

enum { PLAIN_MAP_KNOTS = 4 };

/* Start with all zero. */
typedef struct {
    float knots[TPC_ROWS][PLAIN_MAP_KNOTS][TPC_KNOT_VALUES];
} PlainMap;

/* The same shift (cm) along an axis for all of a row. */
void shift_plain_row(PlainMap *map, int row, int axis, float shift);
/* It has no inverse. The caller destroys it. */
TpcDistortion *plain_distortion(const PlainMap *map, float weight);

#endif
