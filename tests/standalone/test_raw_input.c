/* The commands on data sets of pages and digits, which must behave like those of their clusters. */
#include <stdlib.h>

#include "io/dataset.h"
#include "io/event_clusters.h"
#include "io/o2/dataset_writer.h"
#include "io/o2/gain_file.h"
#include "io/o2/truth_file.h"
#include "io/text/record.h"
#include "qa/compare/run_folder.h"
#include "tests/support/finder.h"
#include "tests/support/full_sample.h"
#include "tests/support/helpers.h"

#define RUN(arguments) shell_ok("tpctrack run --backend cpu " arguments)

/* `both` has pages, and digits for their labels. */
static void lay_samples(void) {
    RawEvent raw = full_sample(full_preset(FULL_DEMO), 3, 5);
    Pages pages = raw_event_pages(&raw, 4);
    raw_event_write(&raw, true, NULL, "digits");
    raw_event_write(&raw, false, &pages, "pages");
    raw_event_write(&raw, true, &pages, "both");
    pages_free(&pages);
    raw_event_free(&raw);
}

static json_t *first_event(const char *folder) {
    TpcError error;
    json_t *record = record_read(folder, &error);
    ASSERT_OK(record);
    json_t *event = json_incref(json_array_get(json_object_get(record, "events"), 0));
    json_decref(record);
    return event;
}

START_TEST(every_output_is_that_of_the_clusters) {
    lay_samples();
    shell_ok("tpctrack convert digits --to clusters -o clusters --backend cpu");
    RUN("clusters --tracks --csv --qa -o of_clusters");
    RUN("digits --tracks --csv --qa --dump-stages -o of_digits");
    RUN("both --tracks --csv --qa --dump-stages --runs 2 -o of_both");
    shell_ok(
        "for file in tracks.0.npz hits.0.csv particles.0.npz qa-sums.npz; do cmp of_clusters/$file of_digits/$file "
        "&& cmp of_clusters/$file of_both/$file || exit; done; cmp of_digits/stages.0.npz of_both/stages.0.npz");

    /* Here no cluster comes down from the device. */
    const Outcome plain = RUN("pages -o of_pages");
    ASSERT_CONTAINS(plain.out, "walk_pages");
    json_t *found = first_event("of_pages"), *given = first_event("of_clusters");
    ck_assert(json_number_at(found, "tracks") > 20 && records_share(found, given, "clusters"));
    ck_assert(records_share(found, given, "hash"));
    json_decref(found);
    json_decref(given);

    RUN("clusters --refit of_clusters/tracks.0.npz --csv -o refit_clusters");
    RUN("pages --refit of_clusters/tracks.0.npz --csv -o refit_pages");
    shell_ok("cmp refit_clusters/tracks.0.csv refit_pages/tracks.0.csv && cmp refit_*/hits.0.csv");
    shell_fails("tpctrack run pages --backend cpu --refit of_clusters/tracks.0.npz --set peak_threshold=30", 2,
                "from another event");
    shell_ok("for set in both clusters; do tpctrack explain $set --backend cpu --track 3 >$set.txt || exit; done; "
             "grep -q particle both.txt && cmp both.txt clusters.txt");
}

START_TEST(shards_and_the_pipeline_give_the_same) {
    lay_samples();
    shell_ok("cp both/event.0.dump digits/event.1.dump && cp pages/event.0.dump digits/event.2.dump");
    RUN("digits --csv --pipeline off -o alone");
    RUN("digits --csv --pipeline on -o overlapped");
    RUN("digits --csv --shard 0/2 -o part0");
    RUN("digits --csv --shard 1/2 -o part1");
    shell_ok("tpctrack merge -o joined part0 part1 && for file in overlapped/hits.?.csv joined/hits.?.csv; do "
             "cmp $file alone/hits.0.csv || exit; done; tpctrack diff alone joined");
}

/* Labels without particles are numbered in rising order, so these keep their numbers. */
START_TEST(a_cluster_has_the_labels_of_its_peak) {
    Digit digits[] = {{5, 10, 0, 1, 9}, {5, 30, 0, 1, 8}, {5, 30, 0, 0, 40}, {6, 9, 0, 1, 8}, {20, 30, 0, 1, 8}};
    RawEvent raw = {.frame_bins = 100};
    raw.sectors[1] = (SectorDigits){digits, 1, NULL, NULL};
    raw.sectors[4] = (SectorDigits){digits, 5, (uint32_t[]){0, 1, 3, 4, 5, 5}, (uint64_t[]){0, 2, 1, NOISE_LABEL, 3}};
    Pages pages = raw_event_pages(&raw, 4);
    raw_event_write(&raw, true, &pages, ".");
    pages_free(&pages);

    TpcError error;
    DataSet data;
    Event event;
    TpcTracker *tracker = tpc_tracker_create(NULL, &error);
    TpcSettings *settings = tpc_settings_create();
    ASSERT_OK(dataset_open(&data, ".", &error) && dataset_read(&data, 0, READ_TRUTH, NULL, &event, &error));
    ASSERT_OK(event_find_clusters(&event, tracker, &data.detector, settings, &error));
    ck_assert_uint_eq(event_clusters(&event), 4);
    ck_assert_mem_eq(event.truth.label_start, ((uint32_t[]){0, 0, 1, 3, 3}), sizeof(uint32_t[5]));
    ck_assert_mem_eq(event.truth.labels, ((uint32_t[]){TPC_NONE, 2, 1}), sizeof(uint32_t[3]));

    /* As in the viewer, other settings give other clusters. */
    ASSERT_OK(tpc_settings_set(settings, "cluster_threshold", "30", &error) &&
              event_track(&event, tracker, &data.detector, settings, TPC_WANT_CLUSTERS, &error));
    ck_assert(event_clusters(&event) == 1 && event.truth.label_start[1] == 2 && event.truth.labels[0] == 2);
    event_free(&event);
    dataset_close(&data);
    tpc_settings_destroy(settings);
    tpc_tracker_destroy(tracker);
}

static void overwrite(const char *path, long offset, const void *bytes, size_t size) {
    FILE *file = fopen(path, "r+b");
    ck_assert(file && fseek(file, offset, SEEK_SET) == 0 && fwrite(bytes, size, 1, file) == 1 && fclose(file) == 0);
}

static TpcCluster only_cluster(void) {
    TpcError error;
    DataSet data;
    Event event;
    shell_ok("rm -rf found; tpctrack convert raw --to clusters -o found --backend cpu");
    ASSERT_OK(dataset_open(&data, "found", &error) && dataset_read(&data, 0, 0, NULL, &event, &error));
    ck_assert_uint_eq(event_clusters(&event), 1);
    const TpcCluster cluster = event.tpc.clusters[0];
    event_free(&event);
    dataset_close(&data);
    return cluster;
}

/* One digit of 40 counts, on the second pad of sector 1. */
static void lay_one_digit(void) {
    RawEvent raw = {.frame_bins = 100, .sectors[1] = {.digits = (Digit[]){{5, 40, 0, 0, 1}}, .count = 1}};
    Pages pages = raw_event_pages(&raw, 4);
    raw_event_write(&raw, false, &pages, "raw");
    pages_free(&pages);
}

static void *lend_two_digits(void *room, size_t bytes, TpcError *error) {
    (void)error;
    ck_assert_uint_eq(bytes, 2 * sizeof(TpcDigit));
    return room;
}

START_TEST(digits_lie_in_the_allocators_memory_unless_gzipped) {
    RawEvent raw = {.frame_bins = 100,
                    .sectors[1] = {.digits = (Digit[]){{5, 40, 0, 0, 1}}, .count = 1},
                    .sectors[7] = {.digits = (Digit[]){{9, 40, 0, 0, 1}}, .count = 1}};
    raw_event_write(&raw, true, NULL, "raw");
    for (int gzipped = 0; gzipped < 2; gzipped++) {
        if (gzipped) shell_ok("gzip raw/event.0.dump");
        TpcError error;
        DataSet data;
        Event event;
        TpcDigit room[2];
        const Allocator lender = {.allocate = lend_two_digits, .context = room};
        ASSERT_OK(dataset_open(&data, "raw", &error) && dataset_read(&data, 0, 0, &lender, &event, &error));
        const TpcDigit *first = event.tpc.digits.at[1], *second = event.tpc.digits.at[7];
        ck_assert(first->time == 5 && second->time == 9);
        ck_assert(gzipped || (first == room && second == room + 1));
        event_free(&event);
        dataset_close(&data);
    }
}

START_TEST(gains_and_rules_come_from_the_data_set) {
    lay_one_digit();
    ck_assert(only_cluster().q_max == 40 && only_cluster().time_flags >> 24 & TPC_CLUSTER_EDGE);
    const long sector = 8 + offsetof(GainFile, sectors[1]);
    overwrite("raw/tpcpadgaincalib.dump", sector, (float[]){1, 2}, sizeof(float[2]));
    TpcError error;
    ASSERT_OK(settings_file_write("raw", &(DumpSettings){.frame_bins = 100, .needs_cluster_finder = 1},
                                  SETTINGS_WITH_TIME_CUT, &error));
    ck_assert(only_cluster().q_max == 60 && !(only_cluster().time_flags >> 24 & TPC_CLUSTER_EDGE));
    ASSERT_CONTAINS(shell_ok("tpctrack info raw").out, "cluster_rules=of_2025");
    ASSERT_CONTAINS(shell_ok("tpctrack run raw -o out >log && cat out/run.json").out, "\"cluster_rules\": \"of_2025\"");
    shell_ok("cp -r raw newer && head -c 8 /dev/zero >newer/trdrecoparam.dump");
    ASSERT_CONTAINS(shell_ok("tpctrack info newer").out, "cluster_rules=later");

    overwrite("raw/tpcpadgaincalib.dump", sector, &(float){NAN}, sizeof(float));
    shell_fails("tpctrack run raw", 2, "tpcpadgaincalib.dump, offset 29440: the lowest gain factor");
    shell_ok("cp raw/tpcpadgaincalib.dump found && tpctrack run found"); /* clusters need no gains */
    shell_ok("rm raw/tpcpadgaincalib.dump && truncate -s -1 raw/tpczslinkmapping.dump");
    shell_fails("tpctrack run raw", 2, "tpczslinkmapping.dump, offset 46599: the file is cut off");
    shell_fails("rm raw/tpczslinkmapping.dump; tpctrack run raw", 2, "there is no link mapping");
    shell_fails("tpctrack run raw", 2, "note: no tpcpadgaincalib.dump: every pad has a gain of 1");
}

START_TEST(damage_is_noted_with_its_offset_in_the_file) {
    lay_one_digit();
    const long third_page = 8 + 4 + 8 + 2 * PAGE_BYTES;
    overwrite("raw/event.0.dump", third_page + (long)offsetof(PageHeader, used_bytes), &(uint16_t){9000}, 2);
    ASSERT_CONTAINS(RUN("raw -o out").err,
                    "note: event 0: damaged pages, read only up to the damage: 1, the first at offset 16404");
    json_t *event = first_event("out");
    const json_t *note = json_array_get(json_object_get(event, "notes"), 0);
    ck_assert(json_number_at(note, "count") == 1 && json_number_at(note, "offset") == third_page);
    ck_assert(json_number_at(event, "clusters") == 1);
    json_decref(event);
}

START_TEST(diff_names_the_cluster_finder) {
    lay_one_digit();
    RUN("raw --dump-stages -o a");
    RUN("raw --dump-stages -o b --set cluster_rules=later");
    ASSERT_CONTAINS(shell("tpctrack diff a b").out, "stage clusters, cluster 0, time_flags");
}

SUITE(raw_input, every_output_is_that_of_the_clusters, shards_and_the_pipeline_give_the_same,
      a_cluster_has_the_labels_of_its_peak, digits_lie_in_the_allocators_memory_unless_gzipped,
      gains_and_rules_come_from_the_data_set, damage_is_noted_with_its_offset_in_the_file,
      diff_names_the_cluster_finder)
