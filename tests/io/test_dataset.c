/* O2 data sets: what is read from good ones, and what is said about bad ones. */
#include <unistd.h>

#include "io/dataset.h"
#include "io/o2/event_file.h"
#include "tests/support/dumps.h"
#include "tests/support/helpers.h"

static void write_labelled_set(void) {
    write_settings("settings.dump", 2, 14257, 0);
    write_labelled_event("event.0.dump");
    write_mc_file("mc.0.dump");
}

static Event read_event(const char *path, int index, unsigned parts) {
    TpcError error;
    DataSet data;
    Event event;
    ASSERT_OK(dataset_open(&data, path, &error));
    ASSERT_OK(dataset_read(&data, index, parts, NULL, &event, &error));
    dataset_close(&data);
    return event;
}

/* Reads event 0 of the present folder. */
static void assert_unreadable(const char *message) {
    TpcError error = {0};
    DataSet data;
    Event event;
    if (dataset_open(&data, ".", &error)) {
        ck_assert_msg(!dataset_read(&data, 0, READ_TRUTH | READ_TRD, NULL, &event, &error), "expected: %s", message);
        dataset_close(&data);
    }
    ASSERT_CONTAINS(error.message, message);
    ck_assert_int_eq(error.status, TPC_BAD_INPUT);
}

static void patch(const char *path, long offset, uint64_t value, size_t bytes) {
    FILE *file = fopen(path, "r+b");
    ck_assert(file && fseek(file, offset, SEEK_SET) == 0 && fwrite(&value, bytes, 1, file) == 1 && fclose(file) == 0);
}

#define ASSERT_WORDS(array, ...) ck_assert_mem_eq(array, ((uint32_t[]){__VA_ARGS__}), sizeof((uint32_t[]){__VA_ARGS__}))

/* Where things lie in the labelled event. */
enum {
    COUNT_AT = 12,
    ROW_COUNTS_AT = 64,
    LABEL_SECTION_AT = ROW_COUNTS_AT + 21888,
    STARTS_AT = LABEL_SECTION_AT + 24,
    LABELS_AT = STARTS_AT + 12
};

START_TEST(reads_clusters_and_truth_of_several_sources) {
    write_labelled_set();
    for (int packed = 0; packed < 2; packed++) {
        Event event = read_event(".", 0, READ_TRUTH);
        ck_assert_uint_eq(event_clusters(&event), 4);
        ASSERT_WORDS(&event.tpc.plane_start[2000], 2, 3);
        ck_assert(cluster_pad(&event.tpc.clusters[2]) == 2.5 && cluster_time(&event.tpc.clusters[2]) == 200);
        ASSERT_WORDS(event.truth.label_start, 0, 1, 3, 4, 4);
        ASSERT_WORDS(event.truth.labels, 1, 3, 6, 7);
        ck_assert(event.truth.particle_count == 8 && event.truth.background_count == 1);
        ck_assert_float_eq(event.truth.particles[6].px, 6);
        event_free(&event);
        if (!packed) shell_ok("gzip *.dump");
    }
}

START_TEST(reads_truth_only_when_asked) {
    write_labelled_set();
    write_text("mc.0.dump", "not truth");
    patch("event.0.dump", STARTS_AT, 77, 4);
    Event event = read_event(".", 0, 0);
    ck_assert(event_clusters(&event) == 4 && !event.truth.label_start);
    event_free(&event);
}

START_TEST(an_event_takes_its_own_mc_file_or_else_the_first) {
    write_labelled_set();
    shell_ok("cp event.0.dump event.1.dump && cp event.0.dump event.2.dump && cp mc.0.dump mc.2.dump");
    patch("mc.2.dump", 4 + 7 * 44 + 4 + 3 * 8 + 8, 1, 4); /* source 1 starts at collision 1 */
    Event second = read_event(".", 1, READ_TRUTH), third = read_event("event.2.dump", 2, READ_TRUTH);
    ASSERT_WORDS(second.truth.labels, 1, 3, 6);
    ASSERT_WORDS(third.truth.labels, 1, 3, 3);
    event_free(&second);
    event_free(&third);
}

START_TEST(an_event_takes_only_its_collisions_from_a_shared_mc_file) {
    write_labelled_set();
    FILE *file = begin_event("event.1.dump");
    put_clusters(file, 2);
    put_labels(file, (uint32_t[]){0, 1}, 2, (uint64_t[]){LABEL(1, 0, 1), LABEL(0, 0, 0)}, 2);
    fclose(file);
    for (int packed = 0; packed < 2; packed++) {
        Event event = read_event(packed ? "event.1.dump.gz" : ".", 1, READ_TRUTH);
        const Truth *truth = &event.truth;
        ck_assert(truth->particle_count == 4 && truth->collision_count == 2 && truth->collisions[1].first == 2);
        ASSERT_WORDS(truth->labels, 3, 0);
        ck_assert(truth->particles[3].px == 6 && truth->particles[1].px == 1);
        event_free(&event);
        if (!packed) shell_ok("gzip *.dump");
    }
}

START_TEST(labels_without_particles_are_numbered) {
    write_labelled_event("alone.dump");
    Event event = read_event("alone.dump", 0, READ_TRUTH);
    ASSERT_WORDS(event.truth.labels, 0, 1, 2, 3);
    ck_assert(event.truth.particle_count == 4 && event.truth.background_count == 1 && !event.truth.particles);
    event_free(&event);
}

START_TEST(each_label_of_the_qed_background_is_a_particle_of_its_own) {
    const uint64_t fake = 1ULL << 63, noise = UINT64_MAX - 1, unset = UINT64_MAX;
    FILE *file = begin_event("alone.dump");
    put_clusters(file, 6);
    put_labels(file, (uint32_t[]){0, 1, 2, 3, 4, 5}, 6,
               (uint64_t[]){LABEL(99, 7, 2), LABEL(100, 0, 0), noise, LABEL(99, 3, 2), LABEL(99, 7, 2) | fake, unset},
               6);
    fclose(file);
    Event event = read_event("alone.dump", 0, READ_TRUTH);
    ASSERT_WORDS(event.truth.labels, 2, 0, TPC_NONE, 1, 2, TPC_NONE);
    ck_assert(!truth_is_background(&event.truth, 0) && truth_is_background(&event.truth, 1));
    event_free(&event);
}
END_TEST

START_TEST(the_time_cut_drops_clusters_with_their_labels) {
    write_labelled_set();
    write_settings("settings.dump", 2, -1, 400);
    Event event = read_event(".", 0, READ_TRUTH);
    ck_assert(event_clusters(&event) == 3 && event.dropped == 1);
    ASSERT_WORDS(event.file_index, 1, 2, 3);
    ASSERT_WORDS(event.truth.label_start, 0, 2, 3, 3);
    ASSERT_WORDS(event.truth.labels, 3, 6, 7);
    ck_assert(cluster_time(&event.tpc.clusters[0]) == 300);
    event_free(&event);
}

START_TEST(cartesian_clusters_come_back_to_their_positions) {
    write_settings("settings.dump", 5, 0, 0);
    write_toy_event("event.0.dump");
    Event event = read_event(".", 0, READ_TRUTH);
    ck_assert(event_clusters(&event) == 3 && event.dropped == 1);
    ASSERT_WORDS(event.file_index, 1, 0, 2);
    ASSERT_WORDS(event.truth.label_start, 0, 1, 3, 3);
    ASSERT_WORDS(event.truth.labels, 2, 1, 0);
    const TpcDetector detector = tpc_detector_nominal();
    const int planes[] = {2, 9, 20 * TPC_ROWS + 100};
    const float expected[][2] = {{-7, 200}, {3, 40}, {11, -90}};
    for (int i = 0; i < 3; i++) {
        float position[3];
        ASSERT_WORDS(&event.tpc.plane_start[planes[i]], i, i + 1);
        tpc_cluster_position(&detector, planes[i], &event.tpc.clusters[i], 0, position);
        ck_assert_float_eq_tol(position[1], expected[i][0], 0.005);
        ck_assert_float_eq_tol(position[2], expected[i][1], 0.005);
        ck_assert_int_eq(event.tpc.clusters[i].q_total, 140);
    }
    event_free(&event);
}

START_TEST(a_damaged_event_is_refused_with_offset_and_cause) {
    const struct {
        long offset;
        uint64_t value;
        size_t bytes;
        const char *message;
    } cases[] = {
        {0, 'X', 1, "event.0.dump, offset 0: not an O2 event dump"},
        {4, 1, 4, "offset 4: the event has the Run 2 geometry"},
        {4, 3, 4, "offset 4: unknown geometry 3"},
        {8, 21, 4, "offset 8: unknown section id 21"},
        {COUNT_AT, 5000, 4, "offset 16: the file is cut off or corrupt: 5000 native clusters would take 60000 bytes"},
        {COUNT_AT, 0x15555556, 4, "would take 4294967304 bytes"}, /* 8 bytes, in 32 bits */
        {ROW_COUNTS_AT + 4, 0x1ffffffff, 8, "offset 64: the rows have 4294967300 clusters in all"}, /* 4, in 32 bits */
        {LABEL_SECTION_AT, 10, 4, "misplaced section id 10 after the native clusters"},
        {LABEL_SECTION_AT + 4, UINT64_MAX, 8, "cut off or corrupt"},
        {LABEL_SECTION_AT + 12, 2, 1, "unknown layout of labels: version 2"},
        {LABEL_SECTION_AT + 20, 0x20000004, 4, "536870916 labels of 3 clusters do not fit"},
        {STARTS_AT + 8, 5, 4, "offset 21984: the labels of cluster 2 run from 5 to 4"},
        {LABELS_AT, LABEL(0, 0, 2), 8,
         "offset 21988: a label names source 0, event 0, track 2, but the MC truth has no such track"},
        {LABELS_AT, LABEL(1, 1, 0), 8, "no such event"},
        {LABELS_AT, LABEL(2, 0, 0), 8, "no such source"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        write_labelled_set();
        patch("event.0.dump", cases[i].offset, cases[i].value, cases[i].bytes);
        assert_unreadable(cases[i].message);
    }
}

START_TEST(damaged_companions_are_refused) {
    write_labelled_set();
    patch("mc.0.dump", 4 + 7 * 44 + 4, UINT32_MAX, 4);
    assert_unreadable("mc.0.dump, offset 316: MC collision 0 has particles up to 4294967297");
    patch("mc.0.dump", 4 + 44 + 12, 0x7fc00000, 4);
    assert_unreadable("MC particle 1 has a value that is not a finite number");
    patch("settings.dump", 20, (uint32_t)-2, 4);
    assert_unreadable("settings.dump, offset 20: the length of a time frame is -2");
    patch("settings.dump", 8, 0x7fc00000, 4);
    assert_unreadable("the field is nan kG");
    patch("settings.dump", 0, 32, 8);
    assert_unreadable("unknown layout: settings of 32 bytes");
    unlink("settings.dump");
    assert_unreadable("has events but no settings.dump");
    unlink("event.0.dump");
    assert_unreadable("has no events");
}

START_TEST(a_cut_off_file_is_refused_wherever_it_ends) {
    const long ends[] = {0, 3, 7, 9, 13, 20, 64, 5000, LABEL_SECTION_AT + 2, STARTS_AT, LABELS_AT + 31};
    for (int i = 0; i < COUNT_OF(ends); i++) {
        write_labelled_set();
        ck_assert_int_eq(truncate("event.0.dump", ends[i]), 0);
        assert_unreadable("cut off");
    }
    write_labelled_set();
    shell_ok("gzip event.0.dump && cp event.0.dump.gz whole && truncate -s -4 event.0.dump.gz");
    assert_unreadable("cut off");
    shell_ok("truncate -s -4 event.0.dump.gz && printf 12345678 >>event.0.dump.gz");
    assert_unreadable("the gzip stream is damaged");
}

START_TEST(sections_that_contradict_themselves_are_refused) {
    write_settings("settings.dump", 5, 0, 0);
    FILE *file = begin_event("event.0.dump");
    PUT(file, uint32_t, 12, 3, 0);
    fputs("abc", file);
    fclose(file);
    assert_unreadable("offset 20: the compressed clusters have 3 bytes, but their head alone takes 232");
    file = begin_event("event.0.dump");
    PUT(file, uint32_t, 14, 8192, 0);
    fclose(file);
    shell_ok("truncate -s +11072 event.0.dump");
    assert_unreadable("offset 8212: the streams have 0 pages in all, but the section has 1");
    patch("event.0.dump", 12, 8000, 4);
    assert_unreadable("offset 12: 8000 bytes are no whole number of raw pages");
    patch("event.0.dump", 12, (TPC_MAX_PAGES + 1ULL) * TPC_PAGE_BYTES, 8);
    shell_ok("truncate -s 18G event.0.dump");
    assert_unreadable("the event has 2097153 raw pages; the limit is 2097152");
    file = begin_event("event.0.dump");
    PUT(file, uint32_t, 9, 1);
    fclose(file);
    shell_ok("truncate -s +164 event.0.dump");
    assert_unreadable(
        "holds 1 raw clusters in the style of Run 2, but no native clusters. Run O2's cluster conversion");
}

START_TEST(too_many_clusters_are_refused_unread) {
    write_labelled_set();
    patch("event.0.dump", COUNT_AT, TPC_MAX_CLUSTERS + 1, 4);
    ck_assert_int_eq(truncate("event.0.dump", 13LL * TPC_MAX_CLUSTERS), 0); /* a hole, which takes no space */
    assert_unreadable("the event has 1000000001 clusters; the limit is 1000000000");
}

START_TEST(info_lists_the_sections_and_a_gap_in_the_events) {
    write_labelled_set();
    fclose(begin_event("event.1.dump"));
    fclose(begin_event("event.3.dump"));
    const Outcome info = shell_ok("tpctrack info .");
    const char *lines[] = {"events      3",
                           "continuous, time frames of 14,257 bins",
                           "2 kG, polynomial",
                           "4 native clusters",
                           "particles are in mc.0.dump",
                           "event.1.dump\n  empty",
                           "event.2.dump is missing",
                           "event.3.dump\n  empty",
                           "no tpctransform.dump"};
    for (int i = 0; i < COUNT_OF(lines); i++) ASSERT_CONTAINS(info.out, lines[i]);
}

/* The values are those that O2 printed for this file. */
START_TEST(reads_the_event_that_o2_wrote_with_every_section) {
    const String path = path_join(o2_samples(), "event-all-sections.dump.gz");
    Event event = read_event(path.text, 0, READ_TRUTH | READ_TRD);
    ck_assert_uint_eq(event_clusters(&event), 7);
    ASSERT_WORDS(&event.tpc.plane_start[18 * TPC_ROWS + 5], 4, 6);
    const TpcCluster *cluster = &event.tpc.clusters[3];
    ck_assert(cluster_pad(cluster) == 7.046875 && cluster_time(cluster) == 6030.234375 &&
              cluster->time_flags >> 24 == 15);
    ck_assert(cluster->sigma_pad == 22 && cluster->sigma_time == 30 && cluster->q_max == 396 &&
              cluster->q_total == 1584);
    ASSERT_WORDS(event.truth.label_start, 0, 1, 3, 3, 4, 6, 7, 8);
    ASSERT_WORDS(event.truth.labels, 1, 0, 2, TPC_NONE, 1, TPC_NONE, 3, 2); /* 3 is of the QED background */
    ck_assert(event.truth.particles[1].charge == -3 && event.truth.particles[2].time0 == 2000.25F);
    const TpcTrdData *trd = &event.tpc.trd;
    ck_assert(trd->tracklet_count == 3 && trd->points[11] == 0.5F && trd->trigger_time[1] == 399.25F);
    ck_assert(trd->trigger_first[1] == 2 && trd->trigger_used[0] && !trd->trigger_used[1]);
    event_free(&event);
    ASSERT_CONTAINS(shell_ok("tpctrack info '%s'", path.text).out, "14,257 bins\n  field       -5.00668 kG");
}

Suite *dataset_suite(void) {
    Suite *suite = suite_create("dataset");
    TCase *all = add_case(suite);
    ADD_TESTS(all, reads_clusters_and_truth_of_several_sources, reads_truth_only_when_asked,
              an_event_takes_its_own_mc_file_or_else_the_first, labels_without_particles_are_numbered,
              an_event_takes_only_its_collisions_from_a_shared_mc_file,
              each_label_of_the_qed_background_is_a_particle_of_its_own, the_time_cut_drops_clusters_with_their_labels,
              cartesian_clusters_come_back_to_their_positions, a_damaged_event_is_refused_with_offset_and_cause,
              damaged_companions_are_refused, a_cut_off_file_is_refused_wherever_it_ends,
              sections_that_contradict_themselves_are_refused, too_many_clusters_are_refused_unread,
              info_lists_the_sections_and_a_gap_in_the_events);
    if (o2_samples()) ADD_TESTS(all, reads_the_event_that_o2_wrote_with_every_section);
    return suite;
}
