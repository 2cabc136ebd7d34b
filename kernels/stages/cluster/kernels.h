/* The kernels of the stage cluster. */
#ifndef TPC_CLUSTER_KERNELS_H
#define TPC_CLUSTER_KERNELS_H

#include "context.h"
#include "math/bits.h"
#include "math/block.h"
#include "readout/samples.h"

/* Time is cut into slabs. A tile is one row in one slab, with the halo of bins on either side that decide its
 * clusters. The slab is as long as a block's memory allows. */
enum { SLAB_BINS = 64, HALO_BINS = 8, TILE_LINES = SLAB_BINS + 2 * HALO_BINS };
enum { TILE_CELLS = TILE_LINES * LINE_CELLS, SLAB_WORDS = SLAB_BINS / 32 };

/* The batches of one stream that may reach into a tile. It starts as all zero, and both members only grow. */
typedef struct {
    int32_t from_end, end; /* the first is batch_count - from_end */
} BatchSpan;

/* The tiles of some sectors, numbered plane by plane. */
typedef struct {
    const Sample *samples;
    const SampleBatch *batches;
    const BatchSpan *spans; /* by stream and slab */
    const PadPlane *pads;
    int32_t batch_count, first_sector, first_slab, slabs;
} Tiling;

typedef struct {
    Tiling tiling;
    BatchSpan *spans;
} IndexBatches;

/* The first so many time bins, which lie in the first so many slabs of a tiling. */
typedef struct {
    int32_t bins, slabs;
} NoiseWindow;

/* Arrays "by pad" have an entry for each cell of a line, for each plane of a tiling. */
typedef struct {
    Tiling tiling;
    NoiseWindow window;
    uint32_t *busy;     /* by plane, 32 bins and cell of the line: a bit for each bin with charge; comes as 0 */
    int32_t *saturated; /* by pad; comes as 0 */
    int32_t *in_use;    /* by plane: whether any batch reaches into the window; comes as 0 */
} NoteBusyBins;

typedef struct {
    const PadPlane *pads;
    NoiseWindow window;
    bool rules_of_2024;
    const uint32_t *busy;
    const int32_t *saturated, *in_use;
    uint8_t *noisy; /* by pad */
} FindNoisyPads;

typedef struct WIDE {
    TpcCluster cluster;
    uint32_t peak; /* a TPC_PEAK, or TPC_NONE if the cluster is too small to keep */
} FoundCluster;

typedef struct {
    int32_t first, count;
} FoundRange;

typedef struct {
    Tiling tiling;
    bool rules_of_2024;
    const uint8_t *noisy;
    FoundCluster *found; /* tile by tile, in the order in which they finish */
    int32_t room;        /* of `found`; a tile that finds none left writes nothing there */
    Counter *found_count;
    FoundRange *ranges; /* by tile */
    int32_t *kept;      /* by tile: its clusters */
} FindTileClusters;

typedef struct {
    const FoundCluster *found;
    const FoundRange *ranges;
    const int32_t *tile_start; /* the clusters of all earlier tiles */
    int32_t slabs, first_cluster;
    bool with_peaks;
    TpcCluster *clusters;
    uint32_t *peaks;
    uint32_t *plane_counts; /* of the tiling's planes */
} GatherClusters;

#define CLUSTER_KERNELS(X)                                                                                             \
    X(index_batches, ITEM, IndexBatches)                                                                               \
    X(note_busy_bins, BLOCK, NoteBusyBins)                                                                             \
    X(find_noisy_pads, ITEM, FindNoisyPads)                                                                            \
    X(find_tile_clusters, BLOCK, FindTileClusters)                                                                     \
    X(gather_clusters, TEAM, GatherClusters)

#endif
