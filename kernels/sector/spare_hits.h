/* Copies the hits that no track has taken into a set of their own, on which a wide search is cheap. */
#ifndef TPC_SPARE_HITS_H
#define TPC_SPARE_HITS_H

#include "work.h"

KERNEL mark_spare_hits(const Work *w, int32_t hit) { w->offsets[hit] = w->hits[hit].where >= 0; }

KERNEL copy_spare_hits(const Work *w, int32_t hit) {
    if (w->hits[hit].where < 0) return;
    w->spare_hits[w->offsets[hit]] = w->hits[hit];
    w->origin[w->offsets[hit]] = hit;
}

KERNEL index_spare_hits(const Work *w, int32_t cell) {
    const int32_t start = w->offsets[w->cell_start[cell]];
    w->spare_cell_start[cell] = start;
    if (cell % (w->cells + 1) == w->cells) w->spare_plane_start[cell / (w->cells + 1) + 1] = start;
}

#endif
