/* tpctrack selftest: every device must give the bytes of the plainest CPU code, stage by stage. Compilers have faults
 * of their own, and a user's is not the one that the project is tested with. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"
#include "io/o2/page_encoder.h"
#include "sim/full/digitiser.h"
#include "standalone/command_line/command.h"

typedef struct {
    int backend; /* a TpcBackend */
    bool rtc;
} SelftestOptions;

static const Option OPTIONS[] = {
    {"backend", "auto|cpu|cuda|hip", OPTION_CHOICE, offsetof(SelftestOptions, backend),
     "whose devices to test; auto is all", 0, 0},
    {"rtc", NULL, OPTION_SWITCH, offsetof(SelftestOptions, rtc), "test the GPU kernels as compiled at run time", 0, 0},
    {0}};

/* ---- the event ---- */

/* Few sectors keep it small, and these neighbours on both sides give the merger work. */
enum { COLLISIONS = 16, RATE_KHZ = 2000, SECTORS_A_SIDE = 3 };

typedef struct {
    LinkMapping mapping;
    Pages pages;
    TpcEvent event;
    TpcDetector detector;
    TpcDistortion *distortion;
    TpcSettings *settings;
} TestCase;

static bool encode_frame(const Frame *frame, TestCase *test, TpcError *error) {
    static const SectorDigits none = {0};
    PageEncoder encoder;
    Digitiser *digitiser = digitiser_create(frame, error);
    bool ok = digitiser && page_encoder_init(&encoder, &test->mapping, 0, error);
    for (int sector = 0; ok && sector < TPC_SECTORS; sector++) {
        const bool is_read_out = sector % (TPC_SECTORS / 2) < SECTORS_A_SIDE;
        const SectorDigits *digits = is_read_out ? digitiser_run(digitiser, sector, error) : &none;
        ok = digits && page_encoder_add_sector(&encoder, sector, digits, &test->pages, error);
    }
    digitiser_destroy(digitiser);
    return ok;
}

static bool simulate_pages(TestCase *test, TpcError *error) {
    FullOptions options = full_preset(FULL_DEMO);
    options.collisions = COLLISIONS;
    options.rate_khz = RATE_KHZ;
    options.truth = false;
    FullSim *sim = full_sim_create(&options, error);
    if (!sim) return false;
    link_mapping_invent(&test->mapping);
    test->detector = tpc_detector_nominal();
    test->detector.bz = (float)sim->library.bz;
    test->detector.frame_bins = full_sim_frame_bins(sim);
    test->detector.link_mapping = test->mapping.inputs;
    Frame frame;
    const bool ok = frame_build(&frame, sim, 0, error) && encode_frame(&frame, test, error);
    frame_free(&frame);
    full_sim_destroy(sim);
    test->event.input = TPC_INPUT_PAGES;
    test->event.pages = (TpcPages){.bytes = test->pages.pages, .has_first_orbit = true};
    memcpy(test->event.pages.stream_pages, test->pages.stream_pages, sizeof test->pages.stream_pages);
    return ok;
}

/* The same shift of a few millimetres in every plane. It is not in the data, which only makes the tracks a little
 * worse. */
static bool invent_distortion(TestCase *test, TpcError *error) {
    enum { KNOTS = 2 };
    static const float positions[KNOTS] = {0, 1};
    static const float values[KNOTS * KNOTS][TPC_KNOT_VALUES] = {
        {0.1f, 0.2f, -0.1f, 0.1f}, {0.3f, -0.1f, 0.1f}, {-0.2f, 0.1f, 0.2f}, {0.1f, 0.3f, -0.2f, 0, 0.2f}};
    const TpcSplineGrid grid = {{KNOTS, KNOTS}, {positions, positions}};
    const TpcSplineFrame frame = {.low = {-50, -250},
                                  .high = {50, 250},
                                  .origin = {-50, -250},
                                  .scale = {1.0f / 100, 1.0f / 500},
                                  .min = {-1, -1, -1},
                                  .max = {1, 1, 1}};
    TpcSpline *splines = allocate_array(TPC_PLANES, sizeof *splines, "the distortion", error);
    if (!splines) return false;
    for (int plane = 0; plane < TPC_PLANES; plane++) splines[plane] = (TpcSpline){frame, 0, values[0]};
    const TpcDistortionMap map = {
        .grids = &grid, .grid_count = 1, .splines = {splines}, .weight = {{1, 1, 1}, {1, 1, 1}}};
    const bool ok = tpc_distortion_create(&map, 1, &test->distortion, error);
    free(splines);
    return ok;
}

/* Free the case after a failure too. */
static bool make_case(TestCase *test, TpcError *error) {
    test->settings = tpc_settings_create();
    if (!test->settings) return tpc_fail(error, TPC_NO_RESOURCE, "out of host memory for the settings");
    return tpc_settings_set(test->settings, "compress", "1", error) &&
           tpc_settings_set(test->settings, "remove_clusters", "useless", error) && simulate_pages(test, error) &&
           invent_distortion(test, error);
}

static void free_case(TestCase *test) {
    tpc_settings_destroy(test->settings);
    tpc_distortion_destroy(test->distortion);
    pages_free(&test->pages);
}

/* ---- the comparison ---- */

static bool same_bytes(const void *a, uint64_t a_bytes, const void *b, uint64_t b_bytes) {
    return a_bytes == b_bytes && (!a_bytes || memcmp(a, b, a_bytes) == 0);
}

/* NULL if there is none. */
static const char *first_stage_that_differs(const TpcResult *a, const TpcResult *b) {
#define SAME(array, count) same_bytes(a->array, a->count * sizeof *a->array, b->array, b->count * sizeof *b->array)
#define SAME_TRACKS(tracks) (tpc_tracks_hash(&a->tracks) == tpc_tracks_hash(&b->tracks))
    if (!SAME(clusters->clusters, cluster_count) ||
        memcmp(a->clusters->plane_start, b->clusters->plane_start, sizeof a->clusters->plane_start) != 0)
        return "the clusters found in the pages";
    if (!SAME(history.link, cluster_count)) return "the links between hits";
    if (!SAME_TRACKS(history.seeds)) return "the seeds";
    if (!SAME_TRACKS(history.sector_tracks)) return "the sector tracks";
    if (!SAME(history.pairs, history.pair_count) || !SAME_TRACKS(history.collected)) return "the merged tracks";
    if (!SAME(history.candidates, history.candidate_count)) return "the rebuild's candidates";
    if (!SAME_TRACKS(tracks)) return "the final tracks";
    if (!SAME(cluster_track, cluster_count) || !SAME(cluster_class, cluster_count) ||
        !SAME(cluster_fate, cluster_count))
        return "the clusters' owners";
    if (!same_bytes(a->compressed.bytes, a->compressed.size, b->compressed.bytes, b->compressed.size))
        return "the compressed clusters";
    return NULL;
}

static bool agrees(TpcTracker *tracker, TpcTracker *reference, const TestCase *test, bool distorted, TpcError *error) {
    const unsigned want = TPC_WANT_CLUSTERS | TPC_WANT_HISTORY | TPC_WANT_CLUSTER_OWNERS;
    TpcDetector detector = test->detector;
    detector.distortion = distorted ? test->distortion : NULL;
    const TpcResult *expected = tpc_track(reference, &detector, test->settings, &test->event, want, error);
    const TpcResult *result =
        expected ? tpc_track(tracker, &detector, test->settings, &test->event, want, error) : NULL;
    if (!result) return false;
    const char *stage = first_stage_that_differs(expected, result), *map = distorted ? "with" : "without";
    if (stage)
        return tpc_fail(error, TPC_NO_RESOURCE,
                        "%s a distortion map, %s are the first to differ from the CPU's. Do not use this build on it",
                        map, stage);
    printf("  %s a distortion map: the same bytes, for %llu tracks of %u clusters\n", map,
           (unsigned long long)result->tracks.count, result->cluster_count);
    return true;
}

static bool test_device(const TpcTrackerOptions *options, TpcTracker *reference, const TestCase *test,
                        TpcError *error) {
    TpcTracker *tracker = tpc_tracker_create(options, error);
    const bool ok =
        tracker && agrees(tracker, reference, test, false, error) && agrees(tracker, reference, test, true, error);
    tpc_tracker_destroy(tracker);
    return ok;
}

/* A backend that is asked for by name is tried even without a device, so that it says what is wrong. */
static int count_devices(TpcBackend backend, const SelftestOptions *options) {
    const bool is_named = options->backend == (int)backend;
    if (!is_named && options->backend != TPC_BACKEND_AUTO) return 0;
    if (backend == TPC_BACKEND_CPU) return is_named || !options->rtc;
    int count = 0;
    for (char name[256]; tpc_device_name(backend, count, name, sizeof name);) count++;
    TpcError why;
    if (!is_named && tpc_backend_barred(backend, &why))
        printf("%s is not tested: %s\n", tpc_backend_name(backend), why.message);
    return count ? count : is_named;
}

/* A device that fails does not keep the others from their turn. `error` tells of the last that failed. */
static bool test_devices(const SelftestOptions *options, TpcTracker *reference, const TestCase *test, TpcError *error) {
    int tested = 0, failed = 0;
    for (TpcBackend backend = TPC_BACKEND_CPU; backend <= TPC_BACKEND_HIP; backend++)
        for (int device = 0, count = count_devices(backend, options); device < count; device++, tested++) {
            char name[256] = "not found";
            tpc_device_name(backend, device, name, sizeof name);
            printf("%s device %d: %s\n", tpc_backend_name(backend), device, name);
            fflush(stdout);
            const TpcTrackerOptions wish = {.backend = backend, .device = device, .rtc.enabled = options->rtc};
            TpcError why;
            if (test_device(&wish, reference, test, &why)) continue;
            puts("  FAILED");
            if (failed++) fprintf(stderr, "tpctrack: %s\n", error->message);
            tpc_fail(error, why.status, "%s device %d: %s", tpc_backend_name(backend), device, why.message);
        }
    return tested ? !failed : tpc_fail(error, TPC_NO_RESOURCE, "--rtc is for GPUs, and none is found");
}

static int selftest(const void *options, Words operands, TpcError *error) {
    (void)operands;
    const TpcTrackerOptions plainest = {.backend = TPC_BACKEND_CPU, .threads = 1, .debug = TPC_DEBUG_BASELINE_CPU};
    TestCase test = {0};
    TpcTracker *reference = make_case(&test, error) ? tpc_tracker_create(&plainest, error) : NULL;
    const bool ok = reference && test_devices(options, reference, &test, error);
    tpc_tracker_destroy(reference);
    free_case(&test);
    return ok ? TPC_OK : (int)error->status;
}

const Command selftest_command = {
    .name = "selftest",
    .operands = "",
    .summary = "check that every device gives the CPU's bytes",
    .description = "Takes a small simulated event from raw pages to compressed clusters, without and with a distortion "
                   "map, on each device. Every stage must give the bytes of one CPU thread without wide vectors. If "
                   "one does not, the first is named and the status is 3. Run it after a change of compiler, driver "
                   "or card.",
    .groups = {{"Devices", OPTIONS, 0}},
    .options_size = sizeof(SelftestOptions),
    .run = selftest};
