/* Copies the hits that no track has taken into a set of their own, on which a wide search is cheap. */
#ifndef TPC_SECTOR_SPARE_HITS_H
#define TPC_SECTOR_SPARE_HITS_H

#include "stages/sector/kernels.h"

KERNEL mark_spare_hits(const Context *ctx, const MarkSpareHits *args, int32_t hit) {
    (void)ctx;
    args->is_spare[hit] = args->hits[hit].where >= 0;
}

KERNEL copy_spare_hits(const Context *ctx, const CopySpareHits *args, int32_t hit) {
    (void)ctx;
    if (args->hits[hit].where < 0) return;
    args->spare_hits[args->spare_before[hit]] = args->hits[hit];
    args->origin[args->spare_before[hit]] = hit;
}

KERNEL index_spare_hits(const Context *ctx, const IndexSpareHits *args, int32_t cell) {
    (void)ctx;
    const int32_t start = args->spare_before[args->hits.cell_start[cell]], cells = args->hits.layout.cells;
    args->cell_start[cell] = start;
    if (cell % (cells + 1) == cells) args->plane_start[cell / (cells + 1) + 1] = start;
}

#endif
