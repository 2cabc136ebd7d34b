/* See hit_set.h. */
#include "track/sets/hit_set.h"

#include <string.h>

/* A plane is overfull if it has more than this many times the mean number of clusters. */
enum { OVERFULL = 64 };

ClusterSet describe_scanned_clusters(const TpcCluster *device_clusters, const int32_t *device_plane_start,
                                     const uint32_t *plane_start, int32_t first_time, int32_t last_time) {
    const int32_t count = (int32_t)plane_start[TPC_PLANES];
    int32_t widest = 0;
    for (int plane = 0; plane < TPC_PLANES; plane++)
        widest = max_int(widest, (int32_t)(plane_start[plane + 1] - plane_start[plane]));
    const Planes planes = {.start = device_plane_start,
                           .end = TPC_PLANES,
                           .all_items = count,
                           .widest_share = count ? (float)widest / (float)count : 1};
    return (ClusterSet){.at = device_clusters,
                        .planes = planes,
                        .host_plane_start = plane_start,
                        .first_time = min_int(first_time, last_time),
                        .last_time = last_time};
}

static const int32_t *import_plane_starts(Run *run, const uint32_t *plane_start) {
    return device_import(run->device, "plane starts", plane_start, TPC_PLANES + 1, sizeof *plane_start);
}

ClusterSet describe_clusters(Run *run, const TpcCluster *device_clusters, const uint32_t *plane_start,
                             int32_t first_time, int32_t last_time) {
    return describe_scanned_clusters(device_clusters, import_plane_starts(run, plane_start), plane_start, first_time,
                                     last_time);
}

/* The times are those of each plane's first and last cluster, which is a sample if clusters are unsorted. An overfull
 * plane is read whole: cells that miss its times would leave all its hits to one team's sort. */
ClusterSet upload_clusters(Run *run, const TpcEvent *event) {
    const int32_t *plane_start = import_plane_starts(run, event->plane_start);
    const TpcCluster *clusters = device_import_clusters(run->device, event);
    const uint32_t overfull = OVERFULL * (event->plane_start[TPC_PLANES] / TPC_PLANES + 1);
    int32_t first = HIT_TIME, last = 0;
    for (const uint32_t *start = event->plane_start; start < event->plane_start + TPC_PLANES; start++) {
        const uint32_t count = start[1] - start[0], stride = count > overfull || count < 2 ? 1 : count - 1;
        for (uint32_t i = start[0]; i < start[1]; i += stride) {
            first = min_int(first, cluster_tick(&event->clusters[i]));
            last = max_int(last, cluster_tick(&event->clusters[i]));
        }
    }
    return describe_scanned_clusters(clusters, plane_start, event->plane_start, first, last);
}

const TpcEvent *download_clusters(Run *run, const ClusterSet *clusters) {
    const uint64_t count = (uint64_t)clusters->planes.all_items;
    TpcEvent *event = device_take_host(run->device, 1, sizeof *event);
    TpcCluster *copy = device_take_host(run->device, count, sizeof *copy);
    if (device_failed(run->device)) return NULL;
    device_download(run->device, copy, clusters->at, count * sizeof *copy);
    *event = (TpcEvent){.clusters = copy};
    memcpy(event->plane_start, clusters->host_plane_start, sizeof event->plane_start);
    return event;
}

uint8_t *take_tags(Run *run, int32_t hits) {
    uint8_t *tags;
    TAKE(run, tags, (int64_t)hits + TAG_PADDING);
    if (tags) device_fill(run->device, tags + hits, TAG_TAKEN, TAG_PADDING);
    return tags;
}
