/* The stage cluster: samples become O2's clusters, in the order of their peaks by plane, time and pad. */
#ifndef TPC_CLUSTER_H
#define TPC_CLUSTER_H

#include "stages/cluster/kernels.h"
#include "track/sets/hit_set.h"

typedef enum { WITHOUT_PEAKS, WITH_PEAKS } ClusterDetail;

/* What has been found so far. */
typedef struct {
    TpcCluster *clusters;
    ClusterDetail detail;
    uint32_t *peaks; /* WITH_PEAKS */
    int32_t count, capacity;
    ClusterTally *tally;
    int32_t *plane_start;
    uint32_t *host_plane_start;
    bool mapped; /* the link mapping gave the samples their pads */

    const PadPlane *pads;
    TpcClusterRules rules;
    int32_t noise_bins;
} ClusterFinder;

/* `reach` is the time bin up to which O2 takes the whole event to go. */
ClusterFinder begin_clusters(Run *run, int32_t reach, ClusterDetail detail);
/* Adds the clusters of some sectors, which follow those of the last call, and tells `clusters` where they all are. */
void add_clusters(Run *run, const SampleSet *samples, ClusterFinder *finder, ClusterSet *clusters);

#endif
