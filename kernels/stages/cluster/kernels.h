/* The kernels of the stage cluster. */
#ifndef TPC_CLUSTER_KERNELS_H
#define TPC_CLUSTER_KERNELS_H

#include "context/context.h"
#include "formats/readout/samples.h"
#include "math/bits.h"
#include "math/block.h"

/* Each region's time is cut into slabs. A tile is one row of a slab, with the halo of bins on either side that decide
 * its clusters. It has as many lines as fit five times into the shared memory of an H100's multiprocessor, so regions
 * of short rows have long slabs. */
enum { HALO_BINS = 8, TILE_CELLS = 12032 };

/* The batches of one stream that may reach into a slab's tiles. It starts as all zero, and both members only grow. */
typedef struct {
    int32_t from_end, end; /* the first is batch_count - from_end */
} BatchSpan;

typedef struct WIDE {
    BatchSpan spans[ENDPOINTS];
    int32_t first_bin, bins; /* without the halo */
    int32_t line_cells;
    uint32_t line_inverse; /* 2^32 / line_cells, rounded up */
    int32_t first_plane, rows;
    int32_t first_tile, row_tiles; /* the first row's tile, and the step to the next row's */
} Slab;

/* How a region is cut in every sector. Its first slab and tile count from the sector's. */
typedef struct {
    int32_t slab_bins, slabs, first_slab, first_tile;
} RegionCut;

/* The tiles of some sectors. Slabs are numbered by sector, region and time, and tiles by plane and time, all from the
 * first of these sectors. A kernel over tiles has MAX_REGION_ROWS items for each slab. */
typedef struct {
    const Sample *samples;
    const SampleBatch *batches;
    const Slab *slabs;
    const PadPlane *pads;
    int32_t batch_count, first_sector, first_bin;
    int32_t sector_slabs, sector_tiles;
    RegionCut cuts[REGIONS];
} Tiling;

typedef struct {
    Tiling tiling;
    Slab *slabs; /* gets all but the spans, which start as empty */
} DescribeSlabs;

typedef struct {
    Tiling tiling;
    Slab *slabs; /* gets the spans */
} IndexBatches;

/* A flag for each cell of a line. The first cell of the next line may be asked for too. */
typedef struct WIDE {
    uint8_t at[MOST_LINE_CELLS + 1];
    bool any;
} NoisyPads;

typedef struct {
    Tiling tiling;
    int32_t window_bins, end_bin; /* the bins that count, and the end of those among them that may have samples */
    TpcClusterRules rules;
    NoisyPads *noisy; /* by plane */
} FindNoisyPads;

/* See moments.h. */
typedef struct WIDE {
    uint32_t words[4];
} PackedMoments;

typedef struct {
    int32_t first, count;
} FoundRange;

typedef struct {
    Tiling tiling;
    const NoisyPads *noisy;
    int32_t peak_level;   /* a candidate's level is above this */
    PackedMoments *found; /* of each candidate, tile by tile in the order in which they finish */
    int32_t room;         /* of `found`; a tile that finds none left writes nothing there */
    Counter *found_count;
    FoundRange *ranges; /* by tile */
    int32_t *kept;      /* by tile: its clusters */
} FindTileClusters;

/* The strong clusters of some rows, and those among them that have a single pad. */
typedef struct {
    int32_t strong, single;
} WidthSurvey;

/* What the host reads at the end. It starts as all zero. */
typedef struct {
    uint32_t plane_counts[TPC_PLANES];
    WidthSurvey survey;
} ClusterTally;

typedef struct {
    Tiling tiling;
    const PackedMoments *found;
    const FoundRange *ranges;
    const int32_t *tile_start; /* the clusters of all earlier tiles */
    int32_t first_cluster;
    TpcClusterRules rules;
    bool with_peaks;
    TpcCluster *clusters;
    uint32_t *peaks;
    ClusterTally *tally;
} GatherClusters;

typedef struct {
    const uint32_t *counts;
    int32_t planes;
    int32_t *start; /* comes with that of the first plane */
} StartPlanes;

#define CLUSTER_KERNELS(X)                                                                                             \
    X(describe_slabs, ITEM, DescribeSlabs)                                                                             \
    X(index_batches, ITEM, IndexBatches)                                                                               \
    X(find_noisy_pads, BLOCK, FindNoisyPads)                                                                           \
    X(find_tile_clusters, BLOCK, FindTileClusters)                                                                     \
    X(gather_clusters, TEAM, GatherClusters)                                                                           \
    X(start_planes, TEAM, StartPlanes)

#endif
