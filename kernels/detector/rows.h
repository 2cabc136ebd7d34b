/* The geometry of pad rows, in lanes. */
#ifndef TPC_DETECTOR_ROWS_H
#define TPC_DETECTOR_ROWS_H

#include "context/context.h"
#include "math/lanes.h"

/* As in RowGeometry. */
typedef struct {
    Int index;
    Real x, pad_height, pad_width, steps_per_cm, half_width, slack, near_cage;
} Rows;

/* The same row in every lane. */
INLINE Rows one_row(const Context *ctx, int32_t index) {
    const RowGeometry row = ctx->geometry->rows[index];
    const Rows rows = {
        INT(index),           REAL(row.x),     REAL(row.pad_height), REAL(row.pad_width), REAL(row.steps_per_cm),
        REAL(row.half_width), REAL(row.slack), REAL(row.near_cage)};
    return rows;
}

/* A row of its own in each. */
INLINE Rows own_rows(const Context *ctx, Int index) {
#if TPC_GPU
    return one_row(ctx, index);
#else
    Real first[4], last[4];
    gather_quads(&ctx->geometry->rows->x, sizeof(RowGeometry), index, first);
    gather_quads(&ctx->geometry->rows->half_width, sizeof(RowGeometry), index, last);
    const Rows rows = {index, first[0], first[1], first[2], first[3], last[0], last[1], last[2]};
    return rows;
#endif
}

#endif
