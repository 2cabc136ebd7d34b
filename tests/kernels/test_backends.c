/* The whole chain on every backend that the machine has, and on the mock GPU. */
#include "tests/support/devices.h"
#include "tests/support/helpers.h"

#include <stdlib.h>

#include "io/dataset.h"
#include "run/chain.h"
#include "tpctrack_host.h"

static DataSet data;
static Event event;
static TpcSettings *settings;
static uint64_t expected;

static uint64_t track(Device *device, unsigned debug, TpcResult *result) {
    TpcError error;
    Job job;
    begin_job(&job, device,
              &(Request){&data.detector, settings, &event.tpc, TPC_WANT_CLUSTER_OWNERS | TPC_WANT_HISTORY, debug},
              result);
    track_event(&job);
    ASSERT_OK(end_job(&job, &error));
    const size_t clusters = result->cluster_count;
    const TpcHistory *history = &result->history;
    uint64_t hash =
        tpc_tracks_hash(&result->tracks) + tpc_tracks_hash(&history->sector_tracks) + tpc_tracks_hash(&history->seeds);
    hash = tpc_hash_bytes(hash, history->link, clusters * sizeof *history->link);
    hash = tpc_hash_bytes(hash, result->cluster_track, clusters * sizeof *result->cluster_track);
    return tpc_hash_bytes(hash, result->cluster_class, clusters);
}

/* A cold run, then warm ones, whose buffers start with nonsense.  */
static void assert_same_bytes(const Backend *backend) {
    Device *device = open_device(backend, (TpcTrackerOptions){.debug = TPC_DEBUG_GARBAGE});
    for (int run = 0; run < 3; run++) {
        TpcResult result;
        const int allocations = mock_memory()->allocations;
        ck_assert_uint_eq(track(device, 0, &result), expected);
        if (run == 2) ck_assert_int_eq(mock_memory()->allocations, allocations);
        ck_assert_uint_le(result.reserved_bytes, result.peak_bytes + result.peak_bytes / 4);
    }
    device_destroy(device);
}

/* The input comes sector by sector, and the three rounds of the first pass run once on each side. A compressed block is
 * needed whole, so there both go together. */
static void assert_parts_change_nothing(const Backend *backend) {
    Device *device = open_device(backend, (TpcTrackerOptions){.debug = TPC_DEBUG_GARBAGE});
    for (int run = 0; run < 2; run++) {
        TpcResult result;
        ck_assert_uint_eq(track(device, TPC_DEBUG_SMALLEST_PARTS, &result), expected);
        ck_assert_uint_eq(launches_of(&result, "sum_cells"), TPC_SECTORS);
        ck_assert_uint_eq(launches_of(&result, "pick_seeds"),
                          (event.tpc.input == TPC_INPUT_COMPRESSED ? 3 : 2 * 3) + 2);
    }
    device_destroy(device);
}

static const char *const MAKE_DATA[] = {
    "tpctrack generate data --preset pp --collisions 3",
    "tpctrack generate data --preset full-demo --collisions 3 --as pages",
    "tpctrack generate data --preset full-demo --collisions 3 --as digits",
    "tpctrack generate plain --preset pp --collisions 3 && tpctrack convert plain --to compressed -o data"};

START_TEST(every_backend_and_schedule_gives_the_same_bytes) {
    for (int kind = 0; kind < COUNT_OF(MAKE_DATA); kind++) {
        TpcError error;
        TpcResult result;
        shell_ok("rm -rf data && %s", MAKE_DATA[kind]);
        ASSERT_OK(dataset_open(&data, "data", &error) && dataset_read(&data, 0, 0, NULL, &event, &error));
        settings = tpc_settings_create();
        Device *device = open_device(tpc_cpu_backend(), (TpcTrackerOptions){0});
        expected = track(device, 0, &result);
        ck_assert_uint_gt(result.tracks.count, 30);
        device_destroy(device);
        if (kind == 0) for_each_backend(assert_same_bytes);
        settings->head_start_clusters = 0;
        for_each_backend(assert_parts_change_nothing);
        tpc_settings_destroy(settings);
        event_free(&event);
        dataset_close(&data);
    }
}
END_TEST

SUITE(backends, every_backend_and_schedule_gives_the_same_bytes)
