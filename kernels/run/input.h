/* The head of the chain: from whatever an event holds to its clusters on the device. */
#ifndef TPC_INPUT_H
#define TPC_INPUT_H

#include "track/sets/hit_set.h"

/* The clusters may still be on their way: see next_planes. Fills the result's cluster count, notes and peaks. */
ClusterSet clusters_of_event(Run *run, const TpcEvent *event, TpcResult *result);

#endif
