/* The clusters and the hits of an event, as the host holds them between stages. */
#ifndef TPC_TRACK_HIT_SET_H
#define TPC_TRACK_HIT_SET_H

#include "context/stage.h"
#include "track/sets/hit.h"

/* Clusters in device memory, plane by plane. They come from the caller, or from an earlier stage. */
typedef struct {
    const TpcCluster *at;
    Planes planes;
    const uint32_t *host_plane_start; /* the host's copy of planes.start */
    int32_t first_time, last_time;    /* ticks between which nearly all lie; they decide speed, but no track */
    /* Set by a stage that makes them part by part: it does the work of next_planes. */
    bool (*complete_next)(Run *run, void *maker, Planes *part);
    void *maker;
} ClusterSet;

/* Clusters may still be on their way. Each turn of this loop, which must run to its end, narrows `part` to whole
 * sectors that later kernels can read. It may change the stage under which kernels are timed.
 *
 *     for (Planes part = clusters->planes; next_planes(chain, clusters, &part);) ... */
static inline bool next_planes(Run *run, const ClusterSet *clusters, Planes *part) {
    return clusters->complete_next ? clusters->complete_next(run, clusters->maker, part)
                                   : device_next_planes(run->device, part);
}

/* Clusters that are at `device_clusters`, or on their way there. `plane_start` must last as long as the run. */
ClusterSet describe_clusters(Run *run, const TpcCluster *device_clusters, const uint32_t *plane_start,
                             int32_t first_time, int32_t last_time);
/* The same if the device has the planes' starts already, which spares an upload that would queue behind a long one. */
ClusterSet describe_scanned_clusters(const TpcCluster *device_clusters, const int32_t *device_plane_start,
                                     const uint32_t *plane_start, int32_t first_time, int32_t last_time);
/* Sends the caller's clusters to the device. They arrive in parts: see next_planes. */
ClusterSet upload_clusters(Run *run, const TpcEvent *event);
/* A copy in host memory, which lasts until the next run. */
const TpcEvent *download_clusters(Run *run, const ClusterSet *clusters);

typedef struct {
    Hit *at;
    uint8_t *tags;
    int32_t *cell_start;
    int32_t *cluster_of; /* per hit: its index among the clusters */
    int32_t *charges;    /* per hit: peak charge << 16 | total charge */
    CellLayout layout;
    Planes planes; /* those of the clusters */
    int32_t count;
} HitSet;

/* Room for the tags of so many hits, with their padding. */
uint8_t *take_tags(Run *run, int32_t hits);

static inline HitIndex index_of(const HitSet *hits) {
    return (HitIndex){hits->at, hits->tags, hits->cell_start, hits->layout};
}
static inline int32_t cell_entries(const CellLayout *layout) { return (layout->cells + 1) * TPC_PLANES; }

#endif
