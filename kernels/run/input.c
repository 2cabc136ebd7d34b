/* See input.h. */
#include "run/input.h"

#include "stages/decompress/decompress.h"

#include "stages/cluster/cluster.h"
#include "stages/decode/decode.h"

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
