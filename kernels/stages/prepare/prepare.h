/* Stage prepare: from clusters on the device to sorted hits. It works part by part, as the clusters arrive:
 *
 *     HitSorter sorter = begin_hits(chain, &clusters);
 *     for each part: sort_hits(chain, &clusters, &part, &sorter);
 *     HitSet hits = end_hits(chain, &sorter, result); */
#ifndef TPC_PREPARE_PREPARE_H
#define TPC_PREPARE_PREPARE_H

#include "stages/prepare/kernels.h"
#include "track/sets/hit_set.h"

typedef struct {
    HitSet hits; /* valid in the planes that have been sorted */
    int32_t *scratch;
    int32_t scratch_clusters; /* that it has room for */
    Findings *findings;
} HitSorter;

HitSorter begin_hits(Run *run, const ClusterSet *clusters);
void sort_hits(Run *run, const ClusterSet *clusters, const Planes *part, HitSorter *sorter);
/* Whether the parts so far show that widths and charges were measured, which the cluster model assumes until it is
 * told. */
bool all_is_measured(Run *run, const HitSorter *sorter);
/* Also tells the cluster model whether widths and charges were measured, and notes odd clusters in `result`. */
HitSet end_hits(Run *run, HitSorter *sorter, TpcResult *result);

#endif
