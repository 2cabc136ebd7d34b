/* The kernels that give every cluster an owner. */
#ifndef TPC_ATTACH_KERNELS_H
#define TPC_ATTACH_KERNELS_H

#include "track/sets/records.h"

typedef struct {
    TrackSource source;
    const int32_t *order;
    const TrackFit *fits;
    int32_t *owners; /* per hit: the highest claim, as owners.h packs it */
} ClaimClusters;

typedef struct {
    const int32_t *owners, *cluster_of;
    const uint32_t *track_of;
    uint32_t *cluster_track;
    uint8_t *cluster_class;
} ClassifyClusters;

#define ATTACH_KERNELS(X)                                                                                              \
    X(claim_track_hits, LANES, ClaimClusters)                                                                          \
    X(follow_loopers, LANES, ClaimClusters)                                                                            \
    X(classify_clusters, ITEM, ClassifyClusters)

#endif
