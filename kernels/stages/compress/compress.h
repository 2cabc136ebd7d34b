/* Stage compress: the clusters in O2's compressed form, with a strand along each leg of our tracks. */
#ifndef TPC_COMPRESS_COMPRESS_H
#define TPC_COMPRESS_COMPRESS_H

#include "context/contract.h"
#include "track/sets/track_set.h"

/* The block in device memory. It holds every cluster once, with its charges and widths shortened. */
TpcCompressed compress_clusters(Run *run, const TpcCluster *clusters, const HitSet *hits, const TrackSet *legs,
                                const TrackFit *fits);

Breach breach_of_compress(Audit *audit, int32_t clusters, TpcCompressed block);

#endif
