/* The whole chain on every backend that the machine has, and on the mock GPU. */
#include "tests/support/devices.h"
#include "tests/support/helpers.h"

#include <stdlib.h>

#include "io/dataset.h"
#include "run/chain.h"
#include "tpctrack_host.h"

static DataSet data;
static Event event;
static uint64_t expected, expected_tracks;

static uint64_t track(Device *device, TpcResult *result) {
    TpcError error;
    TpcSettings *settings = tpc_settings_create();
    *result = (TpcResult){0};
    device_begin_run(device, settings, &event.tpc);
    chain_track(device, &data.detector, settings, &event.tpc, TPC_WANT_CLUSTER_OWNERS | TPC_WANT_HISTORY, result);
    ASSERT_OK(device_end_run(device, result, &error));
    tpc_settings_destroy(settings);
    const size_t clusters = event_clusters(&event);
    uint64_t hash = tpc_tracks_hash(&result->tracks) + tpc_tracks_hash(&result->history.sector_tracks);
    hash = tpc_hash_bytes(hash, result->cluster_track, clusters * sizeof *result->cluster_track);
    return tpc_hash_bytes(hash, result->cluster_class, clusters);
}

/* A cold run, then warm ones, whose buffers start with nonsense. */
static void assert_same_bytes(const Backend *backend) {
    Device *device = open_device(backend, (TpcTrackerOptions){.debug = TPC_DEBUG_GARBAGE});
    for (int run = 0; run < 3; run++) {
        TpcResult result;
        const int allocations = mock_memory()->allocations;
        ck_assert_uint_eq(track(device, &result), expected);
        if (run == 2) ck_assert_int_eq(mock_memory()->allocations, allocations);
        ck_assert_uint_le(result.reserved_bytes, result.peak_bytes + result.peak_bytes / 4);
    }
    device_destroy(device);
}

/* As an earlier stage would leave them, with another idea of their times. */
static void assert_tracks_clusters_on_the_device(const Backend *backend) {
    TpcSettings *settings = tpc_settings_create();
    Device *device = open_device(backend, (TpcTrackerOptions){.debug = TPC_DEBUG_GARBAGE});
    const size_t count = event_clusters(&event);
    TpcResult result = {0};
    Run run;
    TpcCluster *on_device;
    run_begin(&run, device, &data.detector, settings, TPC_WANT_CLUSTERS);
    device_upload(device, TAKE(&run, on_device, count), event.tpc.clusters, count * sizeof *on_device);
    ClusterSet clusters = describe_clusters(&run, on_device, event.tpc.plane_start, 0, 2000 * TICKS_PER_BIN);
    track_clusters(&run, &clusters, &event.tpc.trd, &result);
    end_run(device);
    ck_assert_uint_eq(tpc_tracks_hash(&result.tracks), expected_tracks);
    ck_assert_mem_eq(result.clusters->plane_start, event.tpc.plane_start, sizeof event.tpc.plane_start);
    ck_assert(memcmp(result.clusters->clusters, event.tpc.clusters, count * sizeof *on_device) == 0);
    device_destroy(device);
    tpc_settings_destroy(settings);
}

/* Two of the five rounds then run once on each side. Only in a warm run does nothing else wait for the spare queue. */
static void assert_head_start_changes_no_track(const Backend *backend) {
    TpcError error;
    TpcSettings *settings = tpc_settings_create();
    settings->head_start_clusters = 0;
    Device *device = open_device(backend, (TpcTrackerOptions){.debug = TPC_DEBUG_GARBAGE});
    for (int run = 0; run < 3; run++) {
        TpcResult result = {0};
        device_begin_run(device, settings, &event.tpc);
        chain_track(device, &data.detector, settings, &event.tpc, 0, &result);
        ASSERT_OK(device_end_run(device, &result, &error));
        ck_assert_uint_eq(launches_of(&result, "pick_seeds"), 7);
        ck_assert_uint_eq(tpc_tracks_hash(&result.tracks), expected_tracks);
    }
    device_destroy(device);
    tpc_settings_destroy(settings);
}

START_TEST(every_backend_gives_the_same_bytes) {
    TpcError error;
    TpcResult result;
    shell_ok("tpctrack generate data --preset pp --collisions 3");
    ASSERT_OK(dataset_open(&data, "data", &error) && dataset_read(&data, 0, 0, NULL, &event, &error));
    Device *device = open_device(tpc_cpu_backend(), (TpcTrackerOptions){0});
    expected = track(device, &result);
    expected_tracks = tpc_tracks_hash(&result.tracks);
    device_destroy(device);
    for_each_backend(assert_same_bytes);
    for_each_backend(assert_tracks_clusters_on_the_device);
    for_each_backend(assert_head_start_changes_no_track);
    event_free(&event);
    dataset_close(&data);
}
END_TEST

SUITE(backends, every_backend_gives_the_same_bytes)
