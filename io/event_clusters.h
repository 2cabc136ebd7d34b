/* The clusters of an event whose input is pages, digits or compressed clusters. Its consumers read event->tpc.clusters
 * and event->truth like any other event's, once one of these functions has filled them. The input stays as it is. */
#ifndef IO_EVENT_CLUSTERS_H
#define IO_EVENT_CLUSTERS_H

#include "io/event.h"

/* tpc_find_clusters, after which the clusters and labels are in the event. */
const TpcResult *event_find_clusters(Event *event, TpcTracker *tracker, const TpcDetector *detector,
                                     const TpcSettings *settings, TpcError *error);

/* tpc_track, except that TPC_WANT_CLUSTERS asks for the clusters and labels to be in the event afterwards. */
const TpcResult *event_track(Event *event, TpcTracker *tracker, const TpcDetector *detector,
                             const TpcSettings *settings, unsigned want, TpcError *error);

/* Makes a copy of the block the event's only TPC data. Its TRD data stay, and its truth goes. */
bool event_replace_by_block(Event *event, const TpcCompressed *block, TpcError *error);

/* The bits of `want` that cost the tracker any work on this event. */
unsigned event_wants(const Event *event, unsigned want);

#endif
