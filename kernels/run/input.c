/* See input.h. */
#include "run/input.h"

#include "formats/compressed/block.h"
#include "stages/decompress/decompress.h"

#include "stages/cluster/cluster.h"
#include "stages/decode/decode.h"

#include <inttypes.h>

static bool check_clusters(const TpcEvent *event, TpcError *error) {
    const uint32_t *start = event->plane_start, count = start[TPC_PLANES];
    if (count > TPC_MAX_CLUSTERS)
        return tpc_fail(error, TPC_BAD_INPUT, "the event has %" PRIu32 " clusters; the limit is %d", count,
                        TPC_MAX_CLUSTERS);
    if (start[0] != 0) return tpc_fail(error, TPC_BAD_INPUT, "the event's first plane does not start at cluster 0");
    for (int plane = 0; plane < TPC_PLANES; plane++)
        if (start[plane + 1] < start[plane])
            return tpc_fail(error, TPC_BAD_INPUT, "the clusters of sector %d, row %d end before they start",
                            plane / TPC_ROWS, plane % TPC_ROWS);
    if (count && !event->clusters) return tpc_fail(error, TPC_BAD_INPUT, "the event's clusters are missing");
    return true;
}

bool check_input(const TpcEvent *event, TpcError *error) {
    switch (event->input) {
    case TPC_INPUT_CLUSTERS: return check_clusters(event, error);
    case TPC_INPUT_PAGES: return check_pages(&event->pages, error);
    case TPC_INPUT_DIGITS: return check_digits(&event->digits, error);
    case TPC_INPUT_COMPRESSED: return block_check(&event->compressed, error);

    default: return tpc_fail(error, TPC_BAD_INPUT, "the event's input is of the unknown kind %d", (int)event->input);
    }
}

/* Each part of the sectors is decoded and searched while the next is still on its way to the device. */
static ClusterSet decode_and_find(Run *run, const TpcEvent *event, TpcResult *result) {
    device_stage(run->device, "decode");
    Decoder decoder = begin_decoding(run, event);
    ClusterFinder finder = begin_clusters(run, decoder.last_time_bin);
    for (SampleSet samples; decode_next_part(run, &decoder, &samples);) {
        device_stage(run->device, "cluster");
        search_samples(run, &samples, &finder);
        RELEASE(run, samples.at, samples.batches);
        device_stage(run->device, "decode");
    }
    end_decoding(run, &decoder, result);
    return end_clusters(run, &finder, result);
}

static ClusterSet make_clusters(Run *run, const TpcEvent *event, TpcResult *result) {
    switch (event->input) {
    case TPC_INPUT_COMPRESSED: return decompress_clusters(run, &event->compressed, result);
    case TPC_INPUT_PAGES:
    case TPC_INPUT_DIGITS: return decode_and_find(run, event, result);
    default: return upload_clusters(run, event);
    }
}

ClusterSet clusters_of_event(Run *run, const TpcEvent *event, TpcResult *result) {
    const ClusterSet clusters = make_clusters(run, event, result);
    result->cluster_count = (uint32_t)clusters.planes.all_items;
    return clusters;
}
