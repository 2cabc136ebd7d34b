/* Writes what lanes find in the rows of a quad: four rows that lie together in memory, from a multiple of four on.
 *
 * A GPU's cache would have let go of those 32 bytes before the lane came back with the next row, and to fill them in
 * again is dear. So there they wait, and go out together. */
#ifndef TPC_TRACK_ROW_WRITER_H
#define TPC_TRACK_ROW_WRITER_H

#include "track/sets/row_hits.h"

enum { ROWS_PER_QUAD = 4, LAST_OF_QUAD = ROWS_PER_QUAD - 1 };

typedef struct {
    Int hit[ROWS_PER_QUAD], info[ROWS_PER_QUAD];
} WaitingRows;

/* `at` is the row's place in the pool. */
INLINE void write_row_hits(WaitingRows *waiting, RowHit *pool, Int at, RowHits row_hits, Mask mask) {
#if TPC_GPU
    if (mask) waiting->hit[at & LAST_OF_QUAD] = row_hits.hit, waiting->info[at & LAST_OF_QUAD] = row_hits.info;
#else
    (void)waiting;
    scatter_pairs(pool, at, row_hits.hit, row_hits.info, mask);
#endif
}

/* `at` is the place of the first row that a lane was to search in this quad. Rows that it did not search get any
 * value, but on the way in those beyond that one stay: the way out has found their hits. */
INLINE void end_quad(const WaitingRows *waiting, RowHit *pool, Int at, Mask inward, Mask mask) {
#if TPC_GPU
    const Int first = at & ~LAST_OF_QUAD, *hit = waiting->hit, *info = waiting->info;
    if (inward && at != first + LAST_OF_QUAD) {
        UNROLL for (int k = 0; k < LAST_OF_QUAD; k++)
            scatter_pairs(pool, first + k, hit[k], info[k], mask && first + k <= at);
    } else if (mask) {
        UNROLL for (int k = 0; k < ROWS_PER_QUAD; k += 2) * (int4 *)&pool[first + k] =
            make_int4(hit[k], info[k], hit[k + 1], info[k + 1]);
    }
#else
    (void)waiting, (void)pool, (void)at, (void)inward, (void)mask;
#endif
}

#endif
