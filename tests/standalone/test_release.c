/* What each release stored still opens, whole. The archives are made by testdata/release/store.sh. No test here depends
 * on what the tracker finds today. */
#include "tests/support/helpers.h"

#include <math.h>

#include "io/dataset.h"
#include "io/npz/track_file.h"
#include "io/text/record.h"
#include "qa/qa.h"
#include "qa/results.h"

typedef struct {
    const char *version;
    uint64_t tracks; /* of event 1 */
    int sums, qa_revision;
} Release;

static const Release RELEASES[] = {{"0.1.0", 44, 292, 1}, {"0.2.0", 45, 333, 2}};

static const Release *unpack(int index) {
    shell_ok("tar -xzf '" SOURCE_FOLDER "/testdata/release/%s.tar.gz'", RELEASES[index].version);
    return &RELEASES[index];
}

static json_t *load(const char *path) {
    json_t *json = json_load_file(path, 0, NULL);
    ck_assert_msg(json, "%s does not open", path);
    return json;
}

START_TEST(its_data_set_opens_with_truth_and_trd) {
    unpack(_i);
    TpcError error;
    DataSet data;
    Event event;
    ASSERT_OK(dataset_open(&data, "data", &error));
    ck_assert_int_eq(data.event_count, 2);
    ASSERT_OK(dataset_read(&data, 1, READ_TRUTH | READ_TRD, NULL, &event, &error));
    ck_assert_uint_eq(event_clusters(&event), 6642);
    ck_assert_uint_eq(event.truth.particle_count, 30);
    ck_assert_uint_eq(event.tpc.trd.tracklet_count, 46);
    ck_assert_ptr_nonnull(event.truth.tracklet_labels);
    event_free(&event);
    dataset_close(&data);
}
END_TEST

START_TEST(its_settings_are_read_from_a_config_file_and_from_a_record) {
    unpack(_i);
    shell_ok("tpctrack run --print-settings --config settings.conf >from-file");
    shell_ok("tpctrack run --print-settings --config whole/run.json >from-record");
    shell_ok("cmp from-file from-record && grep -q '^min_hits = 12 ' from-file");
    shell_ok("tpctrack run data --config settings.conf");
}
END_TEST

static void assert_read_as(const char *stored, const char *line) {
    write_text("stored", stored);
    shell_ok("tpctrack run --print-settings --config stored | grep -q '^%s '", line);
}

START_TEST(stored_values_keep_their_meaning) {
    assert_read_as("format = 1\nfollow_loopers = fit\n", "# follow_loopers = pass");
    assert_read_as("Follow-Loopers: FIT\n", "# follow_loopers = pass");
    assert_read_as("format = 1\nfollow_loopers = 1\n", "# follow_loopers = pass");
    assert_read_as("format = 1\nfollow_loopers = 2.0\n", "# follow_loopers = pass");
    assert_read_as("format = 1\nfollow_loopers = 0\n", "follow_loopers = off");
    assert_read_as("format = 1\ncluster_rules = 2\n", "cluster_rules = later");
    assert_read_as("format = 2\ncluster_rules = 2\n", "cluster_rules = of_2025");
    assert_read_as("{\"cluster_rules\": 2}", "cluster_rules = later");
    assert_read_as("{\"settings\": {\"follow_loopers\": \"fit\"}}", "# follow_loopers = pass");
    assert_read_as("{\"settings_format\": 2, \"settings\": {\"cluster_rules\": 2}}", "cluster_rules = of_2025");
    shell_fails("tpctrack run --print-settings --set follow_loopers=fit", 2, "takes one of off|pass");
}
END_TEST

START_TEST(its_records_are_migrated_when_they_are_read) {
    unpack(_i);
    shell_ok("sed -i '/follow_loopers\": /s/pass/fit/' part0/run.json && grep -q '\"fit\",' part0/run.json");
    TpcError error;
    json_t *record = record_read("part0", &error);
    ASSERT_OK(record);
    ck_assert_str_eq(json_text_at(json_object_get(record, "settings"), "follow_loopers"), "pass");
    json_decref(record);
}
END_TEST

START_TEST(its_tracks_are_refitted_with_their_hits) {
    const Release *release = unpack(_i);
    shell_ok("tpctrack run data --refit whole/tracks.1.npz --tracks -o again");
    TpcError error;
    TpcTracks stored, refitted;
    ASSERT_OK(track_file_read("whole/tracks.1.npz", NULL, &stored, &error));
    ASSERT_OK(track_file_read("again/tracks.1.npz", NULL, &refitted, &error));
    ck_assert(stored.count == release->tracks && refitted.count == release->tracks);
    ck_assert(stored.hit_count == refitted.hit_count);
    ck_assert_mem_eq(stored.dedx_samples, refitted.dedx_samples, stored.count);
    if (_i == 0) ck_assert(stored.dedx_samples[0] == 0 && isnan(refitted.time0_error[0]) && stored.mass[0] == 0.13957F);
    ck_assert_int_eq(refitted.side[0], refitted.param[1] > 0 ? 1 : -1);
    json_t *record = load("whole/run.json");
    const json_t *event = json_array_get(json_object_get(record, "events"), 1);
    ck_assert_uint_eq(tpc_tracks_hash(&stored), strtoull(json_string_value(json_object_get(event, "hash")), NULL, 16));
    json_decref(record);
    ck_assert_mem_eq(stored.hit_cluster, refitted.hit_cluster, stored.hit_count * sizeof *stored.hit_cluster);
    track_file_free(&stored);
    track_file_free(&refitted);
}
END_TEST

static void assert_figures_kept(json_t *stored, const json_t *now) {
    const char *block, *name;
    json_t *figures, *figure;
    int count = 0;
    json_object_foreach (stored, block, figures) {
        json_object_foreach (figures, name, figure) {
            const json_t *kept = json_object_get(json_object_get(now, block), name);
            const QaValue before = qa_value(figure), after = qa_value(kept);
            ck_assert_msg(kept && before.entries == after.entries, "%s.%s is lost", block, name);
            if (!isnan(before.value)) ck_assert_double_eq_tol(before.value, after.value, 1e-9);
            count++;
        }
    }
    ck_assert_int_gt(count, 80);
}

static void assert_arrays_kept(const char *stored_path, const char *path, int count) {
    TpcError error;
    Npz stored, now;
    ASSERT_OK(npz_read(stored_path, &stored, &error) && npz_read(path, &now, &error));
    ck_assert_int_eq(stored.count, count);
    for (const NpzArray *array = stored.arrays; array < stored.arrays + stored.count; array++) {
        const NpzArray *kept = npz_find(&now, array->name);
        ck_assert_msg(kept && kept->rows == array->rows, "%s is lost", array->name);
        ck_assert_msg(!memcmp(kept->data, array->data, array->rows * npz_row_bytes(array)), "%s differs", array->name);
    }
    npz_free(&stored);
    npz_free(&now);
}

START_TEST(its_shards_merge_into_what_it_wrote_as_one_process) {
    const Release *release = unpack(_i);
    shell_ok("tpctrack merge -o merged part0 part1");
    ASSERT_CONTAINS(shell_ok("tpctrack diff whole merged").out, "No difference in the track files");
    assert_arrays_kept("whole/" QA_SUMS_FILE, "merged/" QA_SUMS_FILE, release->sums);
    json_t *stored = load("whole/qa.json"), *merged = load("merged/qa.json");
    assert_figures_kept(stored, merged);
    ck_assert_int_eq(json_integer_value(json_object_get(merged, "revision")), release->qa_revision);
    json_decref(stored);
    json_decref(merged);
    ASSERT_CONTAINS(shell_ok("tpctrack compare whole merged").out, "no regression in physics");
}
END_TEST

START_TEST(its_results_are_compared_with_todays) {
    const Release *release = unpack(_i);
    shell_ok("tpctrack run data --qa -o today && tpctrack run data --count 1 --dump-stages -o stages-today");
    const Outcome compared = shell("tpctrack compare whole today");
    ck_assert_msg(compared.status <= 1, "%s", compared.err);
    ASSERT_CONTAINS(compared.out, "figures are unchanged");
    if (release->qa_revision == 1)
        shell_ok("grep 'strict.eff_whole' today/compare.html | grep -q 'not judged: it was redefined'");
    shell_ok("grep 'field.efficiency_secondary' today/compare.html | grep -q 'not judged: it was redefined'");
    shell_ok("grep -q cluster_pull_width_Y_vs_Row today/compare.html");
    shell_ok("grep -q 'dE/dx from the total charge: base' today/compare.html");
    shell_ok("tpctrack compare whole whole -o same && grep -q efficiencyFindablePrimVsPt same/compare.html");

    ASSERT_CONTAINS(shell_ok("tpctrack diff stages stages").out, "No difference in any stage");
    const Outcome diffed = shell("tpctrack diff stages stages-today");
    ck_assert_msg(diffed.status <= 1, "%s", diffed.err);
}
END_TEST

Suite *release_suite(void) {
    Suite *suite = suite_create("release");
    TCase *tests = add_case(suite);
    const TTest *of_each[] = {its_data_set_opens_with_truth_and_trd,
                              its_settings_are_read_from_a_config_file_and_from_a_record,
                              its_records_are_migrated_when_they_are_read,
                              its_tracks_are_refitted_with_their_hits,
                              its_shards_merge_into_what_it_wrote_as_one_process,
                              its_results_are_compared_with_todays};
    for (int i = 0; i < COUNT_OF(of_each); i++) tcase_add_loop_test(tests, of_each[i], 0, COUNT_OF(RELEASES));
    ADD_TESTS(tests, stored_values_keep_their_meaning);
    return suite;
}
