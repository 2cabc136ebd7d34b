/* The chain's frame: it reads the clusters and finds no tracks yet. */
#include "chain.h"

#include "work.h"

static void export_no_tracks(Device *device, TpcResult *result) {
    uint64_t *offset = device_take(device, "hit offsets", 1, sizeof *offset);
    device_fill(device, offset, 0, sizeof *offset);
    result->tracks.hit_offset = device_export(device, offset, 1, sizeof *offset);
}

void chain_track(Device *device, const TpcDetector *detector, const TpcSettings *settings, const TpcEvent *event,
                 unsigned want, TpcResult *result) {
    (void)detector;
    const uint64_t count = event->plane_start[TPC_PLANES];
    Work work = {.settings = *settings};
    device_stage(device, "prepare");
    work.plane_start = device_import(device, "plane starts", event->plane_start, TPC_PLANES + 1, sizeof(int32_t));
    work.clusters = device_import(device, "clusters", event->clusters, count, sizeof(TpcCluster));
    work.last_time = device_take(device, "time range", 1, sizeof(int32_t));
    device_fill(device, work.last_time, 0, sizeof(int32_t));
    device_launch(device, KERNEL_find_time_range, &work, (int64_t)count);
    export_no_tracks(device, result);
    if (!want) return;
    uint32_t *owners = device_take(device, "cluster owners", count, sizeof *owners);
    uint8_t *classes = device_take(device, "cluster classes", count, 1);
    device_fill(device, owners, 0xff, count * sizeof *owners);
    device_fill(device, classes, TPC_CLASS_UNATTACHED, count);
    result->cluster_track = device_export(device, owners, count, sizeof *owners);
    result->cluster_class = device_export(device, classes, count, 1);
}

void chain_refit(Device *device, const TpcDetector *detector, const TpcSettings *settings, const TpcEvent *event,
                 const TpcTracks *tracks, TpcResult *result) {
    (void)detector, (void)settings, (void)event, (void)tracks;
    export_no_tracks(device, result);
}
