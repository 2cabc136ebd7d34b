/* The kernels of the stage prepare. */
#ifndef TPC_PREPARE_KERNELS_H
#define TPC_PREPARE_KERNELS_H

#include "track/sets/hit.h"

/* The scratch of a counting sort, with an entry for each cluster from `first_cluster` on. */
typedef struct {
    int32_t *place_in_cell, *cell_members;
    int32_t first_cluster;
} CellScratch;

typedef struct {
    const TpcCluster *clusters;
    CellLayout layout;
    int32_t *cell_counts;
    CellScratch scratch;
} CountCells;

typedef struct {
    const TpcCluster *clusters;
    CellLayout layout;
    const int32_t *cell_start;
    CellScratch scratch;
} FillCells;

typedef struct {
    FillCells cells;
    const int32_t *plane_start;
    int32_t first_plane;
    int32_t *cell_start; /* that of `cells`; comes with the counts */
} SumCells;

/* What the clusters turn out to be like. */
typedef struct {
    int32_t beyond_rows, on_noisy_pads, in_crowds; /* numbers of hits */
    /* Of those on noisy pads: the hits whose pad fires for longer than any particle could make it. */
    int32_t outlasting;
} Findings;

typedef struct {
    FillCells cells;
    Hit *hits;
    int32_t *cluster_of, *charges;
    Findings *findings;
} PackHits;

typedef struct {
    const int32_t *plane_start;
    Hit *hits;
    uint8_t *tags;
    Findings *findings;
} MeasureOccupancy;

#define PREPARE_KERNELS(X)                                                                                             \
    X(count_cells, PLANE_ITEM, CountCells)                                                                             \
    X(sum_cells, TEAM, SumCells)                                                                                       \
    X(fill_cells, PLANE_ITEM, FillCells)                                                                               \
    X(pack_hits, PLANE_ITEM, PackHits)                                                                                 \
    X(measure_crowding, PLANE_ITEM, MeasureOccupancy)

#endif
