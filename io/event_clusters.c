#include "io/event_clusters.h"

#include <stdlib.h>
#include <string.h>

#include "io/input.h"

unsigned event_wants(const Event *event, unsigned want) {
    if (event->tpc.input == TPC_INPUT_CLUSTERS) return want & ~(unsigned)TPC_WANT_CLUSTERS;
    return want;
}

static bool adopt_clusters(Event *event, const TpcResult *result, TpcError *error) {
    const TpcEvent *found = result->clusters;
    TpcCluster *copy = allocate_array(result->cluster_count, sizeof *copy, "the clusters", error);
    if (!copy) return false;
    if (result->cluster_count) memcpy(copy, found->clusters, result->cluster_count * sizeof *copy);
    free((void *)event->tpc.clusters);
    event->tpc.clusters = copy;
    memcpy(event->tpc.plane_start, found->plane_start, sizeof found->plane_start);
    return true;
}

const TpcResult *event_find_clusters(Event *event, TpcTracker *tracker, const TpcDetector *detector,
                                     const TpcSettings *settings, TpcError *error) {
    const unsigned want = event_wants(event, TPC_WANT_CLUSTERS);
    const TpcResult *result = tpc_find_clusters(tracker, detector, settings, &event->tpc, want, error);
    return result && (!want || adopt_clusters(event, result, error)) ? result : NULL;
}

const TpcResult *event_track(Event *event, TpcTracker *tracker, const TpcDetector *detector,
                             const TpcSettings *settings, unsigned want, TpcError *error) {
    const TpcResult *result = tpc_track(tracker, detector, settings, &event->tpc, event_wants(event, want), error);
    return result && (!result->clusters || adopt_clusters(event, result, error)) ? result : NULL;
}
