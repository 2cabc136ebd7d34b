/* The geometry of pad rows, in lanes. */
#ifndef TPC_DETECTOR_ROWS_H
#define TPC_DETECTOR_ROWS_H

#include "context.h"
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
    const Int first_word = index * (int32_t)(sizeof(RowGeometry) / sizeof(float));
#define OF_ROWS(member) load_reals(&ctx->geometry->rows->member, first_word, everywhere(true))
    const Rows rows = {index,
                       OF_ROWS(x),
                       OF_ROWS(pad_height),
                       OF_ROWS(pad_width),
                       OF_ROWS(steps_per_cm),
                       OF_ROWS(half_width),
                       OF_ROWS(slack),
                       OF_ROWS(near_cage)};
#undef OF_ROWS
    return rows;
#endif
}

#endif
