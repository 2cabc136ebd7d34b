/* Stage attach: finds every hit's owner, and with it the hit's class and its fate if clusters are removed. */
#ifndef TPC_ATTACH_ATTACH_H
#define TPC_ATTACH_ATTACH_H

#include "context/contract.h"
#include "stages/attach/kernels.h"
#include "track/sets/track_set.h"

/* Judges which legs are worth keeping, and gives each the hits that it lists. That is all which strands need. */
Owners claim_listed_hits(Run *run, const TrackSet *legs, const TrackFit *fits, Flights flights, int32_t hit_count);

/* Adds the owners of the other hits, and the fates of all. From now on, a hit's tag says `taken` if a leg lists it or
 * lies beside it. */
void attach_other_hits(Run *run, HitSet *hits, const TrackSet *legs, const TrackFit *fits, Flights flights,
                       Owners *owners);

/* `track_of` numbers the legs' tracks. */
ClusterOwners list_cluster_owners(Run *run, const HitSet *hits, const Owners *owners, const uint32_t *track_of);

Breach breach_of_attach(Audit *audit, int32_t hits, TrackSet legs, Owners owners);

#endif
