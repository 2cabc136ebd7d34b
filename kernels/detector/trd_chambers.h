/* The TRD's layout: in each of 18 sectors, 6 flat layers of 5 chambers, which adjoin in z from stack 0 down. */
#ifndef TPC_TRD_CHAMBERS_H
#define TPC_TRD_CHAMBERS_H

#include "math/prelude.h"

enum { TRD_SECTORS = 18, TRD_STACKS = 5, TRD_MIDDLE_STACK = 2 };

#define TRD_FIRST_X 300.2f /* of the anode plane */
#define TRD_LAYER_PITCH 12.6f
#define TRD_MIDDLE_LENGTH 110.0f
#define TRD_TILT 0.034920769f /* tan 2 degrees */

INLINE float trd_layer_x(int32_t layer) { return fmaf((float)layer, TRD_LAYER_PITCH, TRD_FIRST_X); }
INLINE float trd_tilt(int32_t layer) { return layer % 2 ? TRD_TILT : -TRD_TILT; }

/* Of the four outer stacks. */
INLINE float trd_chamber_length(int32_t layer) {
    return layer == 0 ? 124.0f : layer == 5 ? 147.0f : 117.0f + 7.0f * (float)layer;
}

/* The nearest stack. */
INLINE int32_t trd_stack_at(int32_t layer, float z) {
    const float inner = 0.5f * TRD_MIDDLE_LENGTH, outer = inner + trd_chamber_length(layer);
    return (z < outer) + (z < inner) + (z < -inner) + (z < -outer);
}

INLINE int32_t trd_chamber(int32_t sector, int32_t stack, int32_t layer) {
    return (sector * TRD_STACKS + stack) * TPC_TRD_LAYERS + layer;
}

/* The length in z of a tracklet's pad row. */
INLINE float trd_row_length(uint64_t tracklet) {
    const int32_t chamber = TPC_TRD_CHAMBER(tracklet), layer = chamber % TPC_TRD_LAYERS;
    const int32_t row = (int32_t)(tracklet >> 45 & 15);
    if (chamber / TPC_TRD_LAYERS % TRD_STACKS == TRD_MIDDLE_STACK) return row == 0 || row == 11 ? 8.0f : 9.0f;
    if (row == 0 || row == 15) return layer == 5 ? 8.5f : 7.5f;
    return layer == 0 ? 7.5f : layer == 5 ? 9.0f : 7.0f + 0.5f * (float)layer;
}

#endif
