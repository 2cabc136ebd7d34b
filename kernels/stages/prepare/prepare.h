/* Stage prepare: from clusters on the device to sorted hits. */
#ifndef TPC_PREPARE_PREPARE_H
#define TPC_PREPARE_PREPARE_H

#include "context/contract.h"
#include "stages/prepare/kernels.h"
#include "track/sets/hit_set.h"

/* Start with zeros. */
typedef struct {
    HitSet hits; /* valid in the sectors that have been prepared */
    Findings *findings;
} PreparedHits;

/* Adds the hits of some sectors, which follow those of the last call. After the last sector it notes odd clusters. */
void prepare_hits(Run *run, const ClusterSet *clusters, SectorRange sectors, PreparedHits *prepared);

Breach breach_of_prepare(Audit *audit, const TpcCluster *clusters, HitSet hits);

#endif
