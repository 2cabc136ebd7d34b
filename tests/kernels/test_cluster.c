/* The stage cluster, on digits and on pages of every version. */
#include <stdlib.h>

#include "io/dataset.h"
#include "io/event_clusters.h"
#include "sim/random.h"
#include "tests/support/blocks.h"
#include "tests/support/finder.h"
#include "tests/support/helpers.h"

static const TpcResult *find_in_digits(RawEvent *raw, const TpcDetector *detector, const char *assignments) {
    TpcError error;
    sort_digits_by_time(raw);
    const TpcEvent event = event_of_digits(raw);
    const TpcResult *result = find_everywhere(&event, detector, assignments, &error);
    ASSERT_OK(result);
    return result;
}

static uint32_t count_with(RawEvent *raw, const char *assignments) {
    const TpcDetector detector = tpc_detector_nominal();
    return find_in_digits(raw, &detector, assignments)->cluster_count;
}

START_TEST(a_cluster_is_the_moments_of_its_samples) {
    RawEvent raw = {0};
    add_digit(&raw, 3, 10, 20, 100, 40);
    add_digit(&raw, 3, 10, 21, 100, 20);
    add_digit(&raw, 3, 10, 20, 99, 10);
    add_digit(&raw, 3, 10, 22, 100, 9.9f); /* rounds to 10 */
    add_digit(&raw, 3, 10, 20, 102, 2);    /* cut off from the peak by an empty cell */
    const TpcDetector detector = tpc_detector_nominal();
    const TpcResult *result = find_in_digits(&raw, &detector, "");
    /* In pads the mean is 40 / 80 and the variance 60 / 80 - 1 / 4; in time -1 / 8 and 1 / 8 - 1 / 64. */
    const TpcCluster expected = {100 * 64 - 8, 20 * 64 + 32, 11, 23, 40, 80};
    ck_assert_uint_eq(result->cluster_count, 1);
    ck_assert_mem_eq(result->clusters->clusters, &expected, sizeof expected);
    ck_assert_uint_eq(result->cluster_peak[0], TPC_PEAK(100, 20));
    ck_assert(result->clusters->plane_start[3 * TPC_ROWS + 10] == 0 &&
              result->clusters->plane_start[3 * TPC_ROWS + 11]);
    raw_event_free(&raw);
}

START_TEST(a_digit_beyond_the_adcs_range_saturates) {
    RawEvent raw = {0};
    add_digit(&raw, 0, 0, 30, 5, 1024);
    add_digit(&raw, 0, 0, 31, 5, 512);
    add_digit(&raw, 0, 1, 30, 5, 1e6f);
    const TpcDetector detector = tpc_detector_nominal();
    const TpcCluster *found = find_in_digits(&raw, &detector, "")->clusters->clusters;
    ck_assert(found[0].q_max == 1023 && found[0].q_total == 1536 && found[1].q_max == 1023);
    raw_event_free(&raw);
}

START_TEST(thresholds_are_settings) {
    RawEvent raw = {0};
    /* Peaks of 100 and 50, with 35 between them: a dip of 15 counts, or 76.5 / 255. */
    const float charges[] = {100, 35, 50};
    for (int i = 0; i < COUNT_OF(charges); i++) add_digit(&raw, 0, 0, 30 + i, 5, charges[i]);
    ck_assert_uint_eq(count_with(&raw, ""), 2);
    ck_assert_uint_eq(count_with(&raw, "dip_depth=15"), 1);
    ck_assert_uint_eq(count_with(&raw, "dip_share=77"), 1);
    ck_assert_uint_eq(count_with(&raw, "peak_threshold=49"), 2);
    ck_assert_uint_eq(count_with(&raw, "peak_threshold=50"), 1);
    ck_assert_uint_eq(count_with(&raw, "cluster_threshold=67"), 2); /* 50 + 17.5 rounds to 68 */
    ck_assert_uint_eq(count_with(&raw, "cluster_threshold=68"), 1);
    raw_event_free(&raw);
}

/* Each loop is another stretch of time: the start, the end of an odd orbit, and the last bins that there can be. */
START_TEST(digits_and_every_page_version_give_the_plain_clusters) {
    static const int FIRST_BINS[] = {0, 830, (1 << 18) - 122};
    static float gains[TPC_SECTORS * SECTOR_PADS];
    Random random = 1;
    for (int i = 0; i < COUNT_OF(gains); i++) gains[i] = i % 97 ? (float)random_between(&random, 0.6, 1.4) : 0;
    RawEvent raw = hard_digits(_i, FIRST_BINS[_i], 120);
    TpcDetector detector = wired_detector();
    detector.pad_gains = _i ? gains : NULL;
    detector.cluster_rules = (TpcClusterRules)_i;
    ck_assert_uint_gt(assert_plain_clusters(find_in_digits(&raw, &detector, ""), &raw, &detector, 4), 10000);
    for (int version = 1; version <= 4; version++) {
        TpcError error;
        Pages pages = raw_event_pages(&raw, version);
        const TpcEvent event = event_of_pages(&pages, raw.first_orbit);
        const TpcResult *result = find_everywhere(&event, &detector, "", &error);
        ASSERT_OK(result);
        ck_assert_int_eq(result->note_count, 0);
        assert_plain_clusters(result, &raw, &detector, version == 1 ? 1 : 4);
        pages_free(&pages);
    }
    raw_event_free(&raw);
}

/* More peaks for each sample than the finder expects, and as many as a tile can hold. Sector 30 outgrows the room that
 * sector 1 made it expect. */
START_TEST(a_row_may_be_full_of_peaks) {
    RawEvent raw = {0};
    add_digit(&raw, 1, 0, 5, 5, 50);
    for (int time = 0; time < 200; time += 2)
        for (int pad = 0; pad < MAX_ROW_PADS; pad += 2) add_digit(&raw, 30, 151, pad, time, 50);
    const TpcDetector detector = tpc_detector_nominal();
    ck_assert_uint_eq(assert_plain_clusters(find_in_digits(&raw, &detector, ""), &raw, &detector, 4), 1 + 100 * 69);
    raw_event_free(&raw);
}

/* Each region has lines and slabs of its own length. Its longest row is full, so that the ends of successive lines
 * meet, and a tile has more high cells than it lists. Charges near the limit give the largest sums. */
START_TEST(a_row_may_be_full_of_charge) {
    const TpcDetector detector = tpc_detector_nominal();
    RawEvent raw = {0};
    Random random = 3;
    for (int region = 0; region < REGIONS; region++) {
        const int row = region_first_row(region + 1) - 1;
        for (int time = 0; time < 160; time++)
            for (int pad = 0; pad < detector.rows[row].pads; pad++)
                add_digit(&raw, 7, row, pad, time, (float)random_between(&random, region % 2 ? 1000 : 5, 1023));
    }
    const TpcResult *result = find_in_digits(&raw, &detector, "");
    ck_assert_uint_gt(assert_plain_clusters(result, &raw, &detector, 4), 5000);
    raw_event_free(&raw);
}

START_TEST(the_setting_overrides_the_data_sets_rules) {
    RawEvent raw = {0};
    add_digit(&raw, 0, 0, 1, 5, 30);
    add_digit(&raw, 0, 0, 2, 5, 10);
    add_digit(&raw, 0, 1, 0, 5, 1); /* the same on the next row, with charge on the outermost pad */
    add_digit(&raw, 0, 1, 1, 5, 30);
    add_digit(&raw, 0, 1, 2, 5, 9);
    add_digit(&raw, 0, 2, 30, 5, 3.75f);
    add_digit(&raw, 0, 2, 31, 5, 3);
    static const struct {
        const char *setting;
        int count, pads[2];
    } RULES[] = {{"cluster_rules=of_2024", 3, {64, 64}},
                 {"cluster_rules=of_2025", 2, {80, 64}},
                 {"cluster_rules=later", 2, {80, 77}}};
    TpcDetector detector = tpc_detector_nominal();
    for (int i = 0; i < 2 * COUNT_OF(RULES); i++) {
        const int rules = i / 2, by_setting = i % 2;
        detector.cluster_rules = (TpcClusterRules)((rules + by_setting) % COUNT_OF(RULES));
        const TpcResult *result = find_in_digits(&raw, &detector, by_setting ? RULES[rules].setting : "");
        ck_assert_int_eq(result->cluster_count, RULES[rules].count);
        for (int row = 0; row < 2; row++) {
            const TpcCluster *cluster = &result->clusters->clusters[row];
            ck_assert_int_eq(cluster->pad, RULES[rules].pads[row]);
            ck_assert_int_eq(cluster->time_flags >> 24 & TPC_CLUSTER_EDGE, cluster->pad == 64 ? TPC_CLUSTER_EDGE : 0);
        }
    }
    raw_event_free(&raw);
}

/* A pad with `count` small samples, `step` bins apart, of which the last may be larger. */
typedef struct {
    int row, pad, first_bin, count, step;
    float last_charge;
    bool noisy;
} BusyPad;

/* Each pad also has a peak, which is lost if it is noisy. The list ends with a count of 0. */
static void assert_noise(const char *assignments, int peak_bin, const BusyPad *pads) {
    RawEvent raw = {0};
    for (const BusyPad *pad = pads; pad->count; pad++) {
        const int sector = (int)(pad - pads);
        for (int i = 0; i < pad->count; i++)
            add_digit(&raw, sector, pad->row, pad->pad, pad->first_bin + i * pad->step,
                      i + 1 < pad->count ? 1 : pad->last_charge);
        add_digit(&raw, sector, pad->row, pad->pad, peak_bin, 50);
    }
    const TpcDetector detector = tpc_detector_nominal();
    const uint32_t *start = find_in_digits(&raw, &detector, assignments)->clusters->plane_start;
    for (const BusyPad *pad = pads; pad->count; pad++, start += TPC_ROWS)
        ck_assert_msg((start[0] == start[TPC_ROWS]) == pad->noisy, "pad %d with '%s'", (int)(pad - pads), assignments);
    raw_event_free(&raw);
}

START_TEST(noisy_pads_have_no_peaks) {
    assert_noise("", 4010,
                 (BusyPad[]){{0, 9, 77, 200, 1, 1, true},
                             {0, 9, 77, 199, 1, 1, false},
                             {0, 9, 0, 1996, 2, 1, true},
                             {0, 9, 0, 1995, 2, 1, false},
                             {0, 9, 77, 200, 1, 699.75f, true},
                             {0, 9, 77, 200, 1, 700, false},
                             /* The window ends at bin 3992. */
                             {0, 9, 3792, 200, 1, 1, true},
                             {0, 9, 3793, 200, 1, 1, false},
                             /* Those that O2 missed. Row 2 starts at pad 132 and follows one of 66 pads: 4 < 6. */
                             {2, 7, 77, 200, 1, 1, false},
                             {2, 8, 77, 200, 1, 1, true},
                             {151, 136, 77, 200, 1, 1, false},
                             {151, 135, 77, 200, 1, 1, true},
                             {0}});
    /* A run may span the stretches of 2048 bins in which a row is read. */
    assert_noise("", 0, (BusyPad[]){{0, 9, 1948, 200, 1, 1, true}, {0, 9, 1948, 199, 1, 1, false}, {0}});
    /* It ends at 4000 in a short event, and by the later rules. */
    assert_noise("", 3700, (BusyPad[]){{0, 9, 3800, 200, 1, 1, true}, {0}});
    assert_noise("cluster_rules=of_2025", 4010,
                 (BusyPad[]){{2, 7, 77, 200, 1, 1, false}, {0, 9, 3793, 200, 1, 1, false}, {0}});
    assert_noise("cluster_rules=later", 4010,
                 (BusyPad[]){{2, 7, 3800, 200, 1, 1, true}, {2, 7, 3801, 200, 1, 1, false}, {0}});
    assert_noise("fragment_bins=508 noisy_run=40 noisy_percent=10 noisy_saturation=20", 600,
                 (BusyPad[]){{0, 9, 77, 40, 1, 1, true},
                             {0, 9, 77, 40, 1, 20, false},
                             {0, 9, 0, 50, 2, 1, true},
                             {0, 9, 402, 50, 2, 1, false},
                             {0}});
}

/* ---- O2's own files ---- */

static const struct {
    const char *set, *input, *gains, *result;
    bool direct;
} SAMPLES[] = {{"hard", "digits", "hard", "digits", true},
               {"hard", "digits", "hard", "pages234", false},
               {"hard", "pages1", "hard", "pages1", false},
               {"hard", "pages2", "hard", "pages234", false},
               {"hard", "pages3", "hard", "pages234", false},
               {"hard", "pages4", "hard", "pages234", false},
               {"hard", "pages4-lost", "hard", "pages4-lost", false},
               {"pp", "digits", "unit", "digits", true},
               {"pp", "digits", "unit", "pages4", false},
               {"pp", "pages4", "unit", "pages4", false}};

static uint32_t twin_of(const Event *event, int plane, const TpcCluster *cluster) {
    uint32_t i = event->tpc.plane_start[plane];
    while (memcmp(&event->tpc.clusters[i], cluster, sizeof *cluster) != 0) i++;
    return i;
}

/* O2's labels start with those of the peak. Each file numbers its own particles, so ours must map onto its. */
static void assert_labels_lead(const Event *found, const Event *o2) {
    const Truth *ours = &found->truth, *theirs = &o2->truth;
    uint32_t *known = calloc(ours->particle_count, sizeof *known);
    for (int plane = 0; plane < TPC_PLANES; plane++)
        for (uint32_t i = found->tpc.plane_start[plane]; i < found->tpc.plane_start[plane + 1]; i++) {
            const uint32_t twin = twin_of(o2, plane, &found->tpc.clusters[i]);
            uint32_t next = theirs->label_start[twin];
            for (uint32_t k = ours->label_start[i]; k < ours->label_start[i + 1]; k++, next++) {
                REQUIRE(next < theirs->label_start[twin + 1]);
                const uint32_t own = ours->labels[k], other = theirs->labels[next];
                REQUIRE((own == TPC_NONE) == (other == TPC_NONE));
                if (own == TPC_NONE) continue;
                REQUIRE(!known[own] || known[own] == other + 1);
                known[own] = other + 1;
            }
        }
    ck_assert_uint_gt(ours->label_start[event_clusters(found)], event_clusters(found) / 2);
    free(known);
}

START_TEST(o2s_samples_give_o2s_clusters) {
    const char *set = SAMPLES[_i].set;
    shell_ok("from=%s/raw; cp $from/%s-%s.dump.gz event.0.dump.gz && cp $from/%s-%s-clusters.dump.gz event.1.dump.gz &&"
             "cp $from/%s-settings.dump.gz settings.dump.gz && cp $from/tpczslinkmapping.dump.gz . &&"
             "cp $from/tpcpadgaincalib-%s.dump.gz tpcpadgaincalib.dump.gz",
             o2_samples(), set, SAMPLES[_i].input, set, SAMPLES[_i].result, set, SAMPLES[_i].gains);
    TpcError error;
    DataSet data;
    Event event, expected;
    ASSERT_OK(dataset_open(&data, ".", &error) && dataset_read(&data, 0, READ_TRUTH, NULL, &event, &error) &&
              dataset_read(&data, 1, READ_TRUTH, NULL, &expected, &error));
    const TpcResult *result =
        find_everywhere(&event.tpc, &data.detector, SAMPLES[_i].direct ? "round_digits=0" : "", &error);
    ASSERT_OK(result);
    assert_same_clusters(result->clusters, &expected.tpc, false);
    ck_assert_int_eq(result->note_count, strstr(SAMPLES[_i].input, "lost") != NULL);
    if (SAMPLES[_i].direct) {
        TpcTracker *tracker = tpc_tracker_create(&(TpcTrackerOptions){.backend = TPC_BACKEND_CPU}, &error);
        TpcSettings *settings = tpc_settings_create();
        ASSERT_OK(tpc_settings_set(settings, "round_digits", "0", &error) &&
                  event_find_clusters(&event, tracker, &data.detector, settings, &error));
        assert_labels_lead(&event, &expected);
        tpc_settings_destroy(settings);
        tpc_tracker_destroy(tracker);
    }
    event_free(&event);
    event_free(&expected);
    dataset_close(&data);
}

START_TEST(o2s_samples_of_2025_give_o2s_clusters) {
    static const struct {
        const char *set, *input, *gains;
        uint32_t clusters;
    } SETS[] = {{"pp2025", "raw/pp-pages4", "raw/tpcpadgaincalib-unit", 8640},
                {"hard2025", "2025/hard2025-pages2", "2025/hard2025-gain", 4470}};
    shell_ok(
        "from=%s; set=$from/2025/%s; cp $from/%s.dump.gz event.0.dump.gz && cp $set-clusters.dump.gz event.1.dump.gz &&"
        "cp $set-settings.dump.gz settings.dump.gz && cp $from/raw/tpczslinkmapping.dump.gz . &&"
        "cp $from/%s.dump.gz tpcpadgaincalib.dump.gz",
        o2_samples(), SETS[_i].set, SETS[_i].input, SETS[_i].gains);
    TpcError error;
    DataSet data;
    Event event, expected;
    ASSERT_OK(dataset_open(&data, ".", &error) && dataset_read(&data, 0, 0, NULL, &event, &error) &&
              dataset_read(&data, 1, 0, NULL, &expected, &error));
    const TpcResult *result = find_everywhere(&event.tpc, &data.detector, "", &error);
    ASSERT_OK(result);
    ck_assert(result->cluster_count == SETS[_i].clusters && result->note_count == 0);
    assert_same_clusters(result->clusters, &expected.tpc, false);
    event_free(&event);
    event_free(&expected);
    dataset_close(&data);
}

Suite *cluster_suite(void) {
    Suite *suite = suite_create("cluster");
    TCase *all = add_case(suite);
    ADD_TESTS(all, a_cluster_is_the_moments_of_its_samples, thresholds_are_settings, a_row_may_be_full_of_peaks,
              a_row_may_be_full_of_charge, the_setting_overrides_the_data_sets_rules, noisy_pads_have_no_peaks,
              a_digit_beyond_the_adcs_range_saturates);
    tcase_add_loop_test(all, digits_and_every_page_version_give_the_plain_clusters, 0, 3);
    if (o2_samples()) tcase_add_loop_test(all, o2s_samples_give_o2s_clusters, 0, COUNT_OF(SAMPLES));
    if (o2_samples()) tcase_add_loop_test(all, o2s_samples_of_2025_give_o2s_clusters, 0, 2);
    return suite;
}
