/* Stage attach: gives every cluster its class and, if it has one, its track. */
#ifndef TPC_ATTACH_ATTACH_H
#define TPC_ATTACH_ATTACH_H

#include "context/contract.h"
#include "track/sets/track_set.h"

/* Per cluster, in device memory. */
typedef struct {
    uint32_t *track;
    uint8_t *kind; /* a TpcClusterClass */
} ClusterOwners;

/* `track_of` numbers the legs' tracks. */
ClusterOwners attach_clusters(Run *run, const HitSet *hits, const TrackSet *legs, const TrackFit *fits,
                              const uint32_t *track_of);

Breach breach_of_attach(Audit *audit, HitSet hits, TrackSet legs, int32_t tracks, ClusterOwners owners);

#endif
