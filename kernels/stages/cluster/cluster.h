/* The stage cluster: samples become O2's clusters, in the order of their peaks by plane, time and pad. */
#ifndef TPC_CLUSTER_H
#define TPC_CLUSTER_H

#include "stages/cluster/kernels.h"
#include "track/sets/hit_set.h"

/* What has been found so far. */
typedef struct {
    TpcCluster *clusters;
    uint32_t *peaks; /* if they are wanted */
    int32_t count, capacity;
    ClusterTally *tally;
    int32_t first_time, last_time; /* bins */
    bool mapped;                   /* the link mapping gave the samples their pads */

    const PadPlane *pads;
    TpcClusterRules rules;
    int32_t noise_bins;
} ClusterFinder;

/* `last_time_bin` is how far the whole event reaches. */
ClusterFinder begin_clusters(Run *run, int32_t last_time_bin);
/* Adds the clusters of some sectors, which come after those of earlier calls. */
void search_samples(Run *run, const SampleSet *samples, ClusterFinder *finder);
/* Puts the peaks into the result, if they are wanted. */
ClusterSet end_clusters(Run *run, ClusterFinder *finder, TpcResult *result);

#endif
