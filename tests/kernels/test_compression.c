/* The stages decompress and compress. */
#include <stdlib.h>

#include "io/dataset.h"
#include "run/chain.h"
#include "tests/support/blocks.h"
#include "tests/support/helpers.h"
#include "tests/support/trial.h"
#include "tpctrack_host.h"

/* ---- decompressing on every backend ---- */

static struct {
    TpcEvent event;
    TpcDetector detector;
    Device *device; /* the CPU, which holds the result */
    TpcResult result;
} job;

static uint64_t clusters_hash(const TpcResult *result) {
    return tpc_hash_bytes(0, result->clusters->clusters, result->cluster_count * sizeof(TpcCluster));
}

static uint64_t hash_of(const TpcResult *result) {
    const TpcEvent *event = result->clusters;
    uint64_t hash = tpc_hash_bytes(0, event->plane_start, sizeof event->plane_start);
    for (int i = 0; i < result->note_count; i++) hash = tpc_hash_bytes(hash, &result->notes[i].count, sizeof(uint64_t));
    return tpc_hash_bytes(hash, event->clusters, event->plane_start[TPC_PLANES] * sizeof(TpcCluster));
}

static Device *decompress_on(const Backend *backend, TpcTrackerOptions options, TpcResult *result) {
    TpcError error;
    TpcSettings *settings = tpc_settings_create();
    options.debug |= TPC_DEBUG_GARBAGE;
    Device *device = open_device(backend, options);
    *result = (TpcResult){0};
    Job decoding;
    begin_job(&decoding, device,
              &(Request){&job.detector, settings, &job.event, 0, backend->is_host ? 0 : TPC_DEBUG_SMALLEST_PARTS},
              result);
    make_all_clusters(&decoding);
    ASSERT_OK(end_job(&decoding, &error));
    tpc_settings_destroy(settings);
    return device;
}

static void assert_agrees(const Backend *backend, TpcTrackerOptions options) {
    TpcResult result;
    Device *device = decompress_on(backend, options, &result);
    ck_assert_uint_eq(hash_of(&result), hash_of(&job.result));
    device_destroy(device);
}

static void assert_gpu_agrees(const Backend *backend) {
    if (!backend->is_host) assert_agrees(backend, (TpcTrackerOptions){0});
}

/* The result lasts until the next call. */
static const TpcResult *decompress_with(TpcEvent event, TpcDetector detector) {
    TpcError error;
    ASSERT_OK(block_check(&event.compressed, &error));
    device_destroy(job.device);
    job.event = event;
    job.detector = detector;
    job.device = decompress_on(tpc_cpu_backend(), (TpcTrackerOptions){0}, &job.result);
    assert_agrees(tpc_cpu_backend(), (TpcTrackerOptions){.debug = TPC_DEBUG_BASELINE_CPU});
    for_each_backend(assert_gpu_agrees);
    return &job.result;
}

static const TpcResult *decompress(Block block) { return decompress_with(block_event(block), tpc_detector_nominal()); }

static uint64_t noted(const TpcResult *result, const char *words) {
    for (int i = 0; i < result->note_count; i++)
        if (strstr(result->notes[i].what, words)) return result->notes[i].count;
    return 0;
}

static uint32_t count_of(const TpcResult *result) { return result->clusters->plane_start[TPC_PLANES]; }

/* ---- decompress ---- */

START_TEST(loose_clusters_are_sums_that_wrap_and_start_anew_in_each_row) {
    const Block block = block_create((BlockHead){.loose = 3, .mode = MODE_DIFFERENCES});
    const BlockWriter *to = &block.arrays;
    to->loose_in_plane[7] = 2;
    to->loose_in_plane[TPC_PLANES - 1] = 1;
    memcpy(to->pad_code, (uint16_t[]){100, 65526, 5}, sizeof(uint16_t[3]));
    memcpy(to->time_code, (uint32_t[]){6400, 0xabffffff, 9}, sizeof(uint32_t[3]));
    to->loose_q_total[1] = 70, to->loose_q_max[1] = 20, to->loose_flags[1] = 5;
    to->loose_sigma_pad[1] = 16, to->loose_sigma_time[1] = 19;
    const TpcEvent *event = decompress(block)->clusters;
    const TpcCluster expected[] = {
        {.time_flags = 6400, .pad = 100}, {5 << 24 | 6399, 90, 19, 16, 20, 70}, {.time_flags = 9, .pad = 5}};
    ck_assert_mem_eq(event->clusters, expected, sizeof expected);
    ck_assert(event->plane_start[7] == 0 && event->plane_start[8] == 2 && event->plane_start[TPC_PLANES - 1] == 2);

    block.head->planes = 8;
    block.head->loose = 2;
    ck_assert_uint_eq(count_of(decompress(block)), 2);
    free(block.head);
}

static void assert_fast_math_agrees(const Backend *backend) {
    if (backend->is_host || backend == mock_backend()) return;
    assert_agrees(backend, (TpcTrackerOptions){.rtc = {.enabled = true, .fast_math = true, .cache = "cache"}});
}

/* Stored data must decode alike for ever. The hash is that of a decoder that gives O2's clusters on its samples. */
START_TEST(the_filter_keeps_its_arithmetic) {
    const Block block = block_invent(1, 1500, 0);
    const TpcResult *result = decompress(block);
    ck_assert_uint_eq(hash_of(result), 10260365073590476371ULL);
    ck_assert(noted(result, "strands of") > 100 && count_of(result) > block.head->attached / 2);
    for_each_backend(assert_fast_math_agrees);
    free(block.head);
}

/* The invented total charge numbers the attached clusters, and the loose ones. */
static void assert_block_order(const TpcEvent *event, Block block) {
    for (int plane = 0; plane < TPC_PLANES; plane++) {
        const uint32_t first_loose = event->plane_start[plane + 1] - block.arrays.loose_in_plane[plane];
        for (uint32_t i = event->plane_start[plane] + 1; i < event->plane_start[plane + 1]; i++)
            REQUIRE(i == first_loose || event->clusters[i].q_total > event->clusters[i - 1].q_total);
    }
}

START_TEST(every_cluster_comes_out_in_order_or_is_counted_in_any_mode) {
    for (unsigned short seed = 2; seed < 8; seed++) {
        const Block block = block_invent(seed, 120U * seed, seed % 3 * 3000U);
        block.head->bz = (float[]){-5.00668f, 2, 0}[seed / 2 % 3];
        const TpcResult *result = decompress(block);
        ck_assert_uint_eq(count_of(result) + noted(result, "lost"), block.head->attached + block.head->loose);
        assert_block_order(result->clusters, block);
        const uint64_t hash = hash_of(result);
        block_undo_differences(block);
        ck_assert_uint_eq(hash_of(decompress(block)), hash);
        free(block.head);
    }
}

START_TEST(codes_of_pure_noise_stay_within_the_detector) {
    unsigned short state[3] = {1, 2, 3};
    for (int mode = MODE_STRANDS; mode <= ALL_MODES; mode++) {
        const Block block = block_invent((unsigned short)mode, 400, 0);
        block.head->mode = (uint8_t)mode;
        block.head->frame_bins = (int32_t[]){0, 600, INT32_MAX, -1}[mode % 4];
        for (uint32_t i = 0; i < block.head->steps; i++) {
            if (i % 16 == 0) block.arrays.row_code[i] = (uint8_t)nrand48(state);
            if (i % 16 == 8) block.arrays.sector_code[i] = (uint8_t)nrand48(state);
            block.arrays.pad_residual[i] = (uint16_t)nrand48(state);
            block.arrays.time_residual[i] = (uint32_t)jrand48(state);
        }
        const TpcResult *result = decompress(block);
        ck_assert_uint_eq(count_of(result) + noted(result, "lost"), block.head->attached);
        for (int plane = 0; plane < TPC_PLANES; plane++)
            for (uint32_t i = result->clusters->plane_start[plane]; i < result->clusters->plane_start[plane + 1]; i++)
                REQUIRE(result->clusters->clusters[i].pad < 64 * job.detector.rows[plane % TPC_ROWS].pads);
        free(block.head);
    }
}

START_TEST(an_old_block_takes_field_and_frame_from_the_detector) {
    const Block block = block_invent(3, 200, 0);
    TpcDetector detector = tpc_detector_nominal();
    detector.bz = 2;
    const uint64_t own = hash_of(decompress(block)), clusters = clusters_hash(&job.result);
    ck_assert_uint_eq(clusters_hash(decompress_with(block_event(block), detector)), clusters);
    detector.bz = block.head->bz;
    detector.frame_bins = block.head->frame_bins;
    block.head->bz = block.head->frame_bins = BLOCK_UNKNOWN;
    ck_assert_uint_ne(hash_of(decompress(block)), own);
    ck_assert_uint_eq(hash_of(decompress_with(block_event(block), detector)), own);
    free(block.head);
}

START_TEST(a_block_that_contradicts_the_detector_is_noted) {
    const Block block = block_invent(3, 0, 20);
    TpcDetector detector = tpc_detector_nominal();
    ck_assert_int_eq(decompress(block)->note_count, 0);
    detector.bz = -detector.bz;
    ck_assert_uint_eq(noted(decompress_with(block_event(block), detector), "another field"), 20);
    detector.continuous = false;
    ck_assert_uint_eq(noted(decompress_with(block_event(block), detector), "another read-out"), 20);
    free(block.head);
}

START_TEST(the_time_cut_drops_late_clusters) {
    const Block block = block_invent(4, 300, 5000);
    TpcDetector detector = tpc_detector_nominal();
    detector.time_cut = 1000;
    const TpcEvent *all = decompress(block)->clusters;
    TpcCluster *early = calloc(all->plane_start[TPC_PLANES], sizeof *early);
    TpcEvent expected = {.clusters = early};
    for (uint32_t plane = 0, kept = 0; plane < TPC_PLANES; expected.plane_start[++plane] = kept)
        for (uint32_t i = all->plane_start[plane]; i < all->plane_start[plane + 1]; i++)
            if (cluster_time(&all->clusters[i]) < detector.time_cut) early[kept++] = all->clusters[i];
    const uint32_t late = all->plane_start[TPC_PLANES] - expected.plane_start[TPC_PLANES];
    const TpcResult *result = decompress_with(block_event(block), detector);
    assert_same_clusters(result->clusters, &expected, false);
    ck_assert(late > block.head->attached / 2 && noted(result, "time cut") == late && count_of(result) > 3000);
    free(early);
    free(block.head);
}

/* Its strands stay in one row without a residual, which is quick, and leaves every cluster where the first one is. */
START_TEST(a_large_block_arrives_in_parts) {
    enum { STRANDS = 64 * 1024, LENGTH = 65, COUNT = STRANDS * LENGTH };
    const Block block = block_create((BlockHead){.strands = STRANDS, .attached = COUNT, .loose = COUNT, .mode = 7});
    block.arrays.loose_in_plane[0] = block.arrays.loose_in_plane[TPC_PLANES - 1] = COUNT / 2;
    for (int i = 0; i < STRANDS; i++) block.arrays.strand_length[i] = LENGTH;
    for (int i = 0; i < COUNT; i++) block.arrays.attached_q_total[i] = block.arrays.loose_q_total[i] = (uint16_t)i;
    job.event = block_event(block);
    Device *device = decompress_on(mock_backend(), (TpcTrackerOptions){0}, &job.result);
    ck_assert(launches_of(&job.result, "decode_loose") > 1);
    ck_assert_uint_eq(count_of(&job.result), 2 * COUNT);
    for (int i = 0; i < 2 * COUNT; i++) {
        const TpcCluster expected = {.q_total = (uint16_t)(i % COUNT)};
        REQUIRE(memcmp(&job.result.clusters->clusters[i], &expected, sizeof expected) == 0);
    }
    device_destroy(device);
    free(block.head);
}

START_TEST(a_block_of_zeros_is_an_empty_event) {
    static const uint64_t zeros[32];
    const TpcEvent event = {.input = TPC_INPUT_COMPRESSED, .compressed = {zeros, sizeof zeros, 0}};
    ck_assert_uint_eq(count_of(decompress_with(event, tpc_detector_nominal())), 0);
}

/* Refused by the library, and by the reader with the offset in the file. */
static void assert_refused(Block block, const void *field, const char *cause) {
    enum { BLOCK_IN_FILE = 20 };
    TpcError error;
    TpcTracker *tracker = tpc_tracker_create(&(TpcTrackerOptions){.backend = TPC_BACKEND_CPU}, &error);
    TpcSettings *settings = tpc_settings_create();
    const TpcDetector detector = tpc_detector_nominal();
    const TpcEvent event = block_event(block);
    ck_assert(!tpc_track(tracker, &detector, settings, &event, 0, &error) && error.status == TPC_BAD_INPUT);
    ASSERT_CONTAINS(error.message, cause);
    block_save(block, "event.0.dump");
    const ptrdiff_t offset = BLOCK_IN_FILE + ((const char *)field - (const char *)block.head);
    shell_fails("tpctrack run event.0.dump", 2, string_format("event.0.dump, offset %td: %s", offset, cause).text);
    tpc_settings_destroy(settings);
    tpc_tracker_destroy(tracker);
    free(block.head);
}

START_TEST(a_block_that_contradicts_itself_is_refused_with_the_offset) {
    Block block;
#define REFUSED(change, field, cause)                                                                                  \
    block = block_invent(6, 3, 10);                                                                                    \
    change;                                                                                                            \
    assert_refused(block, &(field), cause)
    REFUSED(block.head->loose = 1000000000, block.head->attached, "there are 1000000054 compressed clusters");
    REFUSED(block.head->strands++, block.head->steps, "4 strands with 51 further clusters do not make the 54");
    REFUSED(block.head->planes++, block.head->planes, "the compressed clusters lie in 5473 rows");
    REFUSED(block.head->mode = 8, block.head->mode, "unknown mode of compression 8");
    REFUSED(block.head->mode = 3, block.head->mode, "there are 3 strands, but mode 3");
    REFUSED(block.head->bz = 101, block.head->bz, "the clusters were compressed in a field of 101 kG");
    REFUSED(block.head->offsets[6] += 2, block.head->offsets[6], "array 6 (time_residual)");
    REFUSED(block.head->offsets[2] = UINT64_MAX, block.head->offsets[2], "array 2 (attached_flags)");
    REFUSED(block.head->offsets[2] = 8, block.head->offsets[2], "array 2 (attached_flags)");
    REFUSED(block.head->bytes = block.head->offsets[20] + 9, block.head->offsets[20], "array 20 (loose_sigma_time)");
    REFUSED(block.arrays.strand_length[1] = 0, block.arrays.strand_length[1], "strand 1 has no clusters");
    REFUSED(block.arrays.strand_length[1]++, block.head->attached, "54 attached clusters are announced, but");
    REFUSED(block.arrays.first_row[2] = 152, block.arrays.first_row[2], "strand 2 starts in row 152");
    REFUSED(block.arrays.first_sector[0] = 36, block.arrays.first_sector[0], "strand 0 starts in sector 36");
    REFUSED(block.arrays.loose_in_plane[9]++, block.head->loose, "10 loose clusters are announced, but");
}

/* ---- compress ---- */

/* Tracks the trial's event on every backend, and checks that the block gives its clusters back. */
static const TpcResult *track_and_compress(void) {
    trial.want = 0;
    trial_set("compress", 1);
    const TpcResult *tracked = trial_track();
    const TpcEvent event = {.input = TPC_INPUT_COMPRESSED, .compressed = tracked->compressed};
    TpcDetector detector = tpc_detector_nominal();
    detector.bz = trial.detector.bz;
    const TpcResult *result = decompress_with(event, detector);
    ck_assert_int_eq(result->note_count, 0);
    assert_same_clusters(result->clusters, trial.event, true);
    const BlockHead head = block_head(tracked->compressed.bytes);
    ck_assert(head.mode == 7 && head.bz == trial.detector.bz && head.frame_bins == trial.detector.frame_bins);
    return tracked;
}

static SimOptions small_sample(double bz) {
    SimOptions options = sim_preset(SIM_PLAIN);
    options.collisions = 2;
    options.dndeta = 25;
    options.bz = bz;
    return options;
}

/* With the sign of q/pT reversed, 52% of the residuals are small, against 61%. */
START_TEST(compression_loses_no_cluster_and_its_residuals_are_small) {
    for (int field = 0; field < 2; field++) {
        trial_begin_generated(small_sample(field ? 2 : -5));
        const void *block = track_and_compress()->compressed.bytes;
        const BlockHead head = block_head(block);
        const BlockArrays arrays = block_arrays(block);
        ck_assert_uint_gt(head.attached, 2 * head.loose);
        uint32_t small = 0, rising = 0;
        for (uint32_t i = 0; i < head.steps; i++)
            small += abs((int16_t)arrays.pad_residual[i]) < 32 && ((arrays.time_residual[i] + 32) & 0xffffff) < 64;
        for (uint32_t i = 0; i < head.loose; i++) rising += arrays.time_code[i] < 1 << 23;
        ck_assert_msg(small > 0.55 * head.steps, "%u of %u residuals are below half a pad and bin", small, head.steps);
        ck_assert_uint_eq(rising, head.loose);
    }
}

static uint32_t accepted_twice(const TpcTracks *tracks, uint32_t clusters) {
    uint8_t *uses = calloc(clusters, 1);
    uint32_t twice = 0;
    for (uint64_t hit = 0; hit < tracks->hit_count; hit++)
        if (tracks->hit_state[hit] & TPC_HIT_ON_TRACK) twice += ++uses[tracks->hit_cluster[hit]] == 2;
    free(uses);
    return twice;
}

START_TEST(compression_changes_no_track_and_copes_with_shared_clusters) {
    TpcError error;
    const Event *event = trial_begin_generated(small_sample(-5));
    const uint64_t hash = trial_hash_on(tpc_cpu_backend(), 1, &error);
    const TpcResult *result = track_and_compress();
    ck_assert_uint_eq(tpc_tracks_hash(&result->tracks), hash);
    ck_assert_uint_gt(accepted_twice(&result->tracks, event_clusters(event)), 0);
}

START_TEST(clusters_that_a_decoder_would_repair_begin_strands) {
    const Event *event = trial_begin_generated(small_sample(-5));
    trial.detector.frame_bins = (int32_t)cluster_time(&event->tpc.clusters[event_clusters(event) / 2]);
    const TpcResult *result = track_and_compress();
    const BlockHead head = block_head(result->compressed.bytes);
    ck_assert(head.steps > 0 && head.strands > 0.1 * head.attached);
}

START_TEST(every_charge_and_width_is_shortened_as_the_format_says) {
    enum { COUNT = 1 << 16, PER_PLANE = 16 };
    static TpcCluster clusters[COUNT];
    static TpcEvent event = {.clusters = clusters};
    trial_begin(&event, tpc_detector_nominal());
    track_and_compress(); /* it has no clusters yet */
    for (uint32_t i = 0; i < COUNT; i++)
        clusters[i] = (TpcCluster){i * 2654435761U,   (uint16_t)(i * 40503), (uint8_t)i,
                                   (uint8_t)(i >> 8), (uint16_t)~i,          (uint16_t)i};
    for (uint32_t plane = 0; plane <= TPC_PLANES; plane++)
        event.plane_start[plane] = plane < COUNT / PER_PLANE ? plane * PER_PLANE : COUNT;
    track_and_compress();
}

/* ---- O2's own files ---- */

static Event read_sample(const char *name) {
    TpcError error;
    DataSet data;
    Event event;
    ASSERT_OK(dataset_open(&data, string_format("%s/raw/%s.dump.gz", o2_samples(), name).text, &error));
    ASSERT_OK(dataset_read(&data, 0, 0, NULL, &event, &error));
    dataset_close(&data);
    return event;
}

START_TEST(o2s_blocks_give_o2s_clusters) {
    static const struct {
        const char *block, *clusters;
        uint64_t failed, lost;
    } SAMPLES[] = {{"long-mode7", "long-clusters", 0, 0},
                   {"long-mode3", "long-clusters", 0, 0},
                   {"triggered-mode4", "triggered-clusters", 0, 0},
                   {"damaged-mode7", "damaged-clusters", 17, 698}};
    for (int i = 0; i < COUNT_OF(SAMPLES); i++) {
        Event block = read_sample(SAMPLES[i].block), expected = read_sample(SAMPLES[i].clusters);
        const TpcResult *result = decompress_with(block.tpc, tpc_detector_nominal());
        assert_same_clusters(result->clusters, &expected.tpc, false);
        ck_assert(noted(result, "strands of") == SAMPLES[i].failed && noted(result, "lost") == SAMPLES[i].lost);
        event_free(&block);
        event_free(&expected);
    }
}

Suite *compression_suite(void) {
    Suite *suite = suite_create("compression");
    TCase *all = add_case(suite);
    ADD_TESTS(all, loose_clusters_are_sums_that_wrap_and_start_anew_in_each_row, the_filter_keeps_its_arithmetic,
              every_cluster_comes_out_in_order_or_is_counted_in_any_mode, codes_of_pure_noise_stay_within_the_detector,
              an_old_block_takes_field_and_frame_from_the_detector, the_time_cut_drops_late_clusters,
              a_block_that_contradicts_the_detector_is_noted, a_large_block_arrives_in_parts,
              a_block_of_zeros_is_an_empty_event, a_block_that_contradicts_itself_is_refused_with_the_offset,
              compression_loses_no_cluster_and_its_residuals_are_small,
              compression_changes_no_track_and_copes_with_shared_clusters,
              clusters_that_a_decoder_would_repair_begin_strands,
              every_charge_and_width_is_shortened_as_the_format_says);
    if (o2_samples()) ADD_TESTS(all, o2s_blocks_give_o2s_clusters);
    return suite;
}
