/* Comparisons of plain floats that give the same bits on every processor, whatever they are handed. */
#ifndef TPC_SCALAR_H
#define TPC_SCALAR_H

#include "math/prelude.h"

INLINE float scalar_min(float a, float b) { return a < b ? a : b; }
INLINE float scalar_max(float a, float b) { return a > b ? a : b; }
/* A NaN becomes `low`. */
INLINE float scalar_clamp(float value, float low, float high) { return scalar_min(scalar_max(value, low), high); }
/* The bin that holds `position`, out of bins 0 to `last` of width 1. */
INLINE int32_t scalar_bin(float position, int32_t last) { return (int32_t)scalar_clamp(position, 0.0f, (float)last); }

#endif
