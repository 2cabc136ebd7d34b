/* The samples in testdata/ still give the tracks and the figures that are kept beside them. */
#include "tests/support/helpers.h"

#include <math.h>
#include <stdio.h>

#include "io/path.h"
#include "qa/results.h"

#define TESTDATA SOURCE_FOLDER "/testdata"
#define ADVICE "If the change is meant, run `make testdata`."

/* Another maths library may put an entry into the neighbouring bin, which moves a figure by far less than its error. */
static bool agree(QaValue expected, QaValue found) {
    if (isnan(expected.value) || isnan(found.value)) return isnan(expected.value) && isnan(found.value);
    return expected.entries == found.entries && fabs(expected.value - found.value) <= 0.02 * expected.error;
}

static int count_changes(json_t *expected, json_t *found) {
    const char *block, *name;
    json_t *figures, *figure;
    int changes = 0;
    json_object_foreach (expected, block, figures) {
        changes += json_object_size(figures) != json_object_size(json_object_get(found, block));
        json_object_foreach (figures, name, figure) {
            const QaValue before = qa_value(figure),
                          now = qa_value(json_object_get(json_object_get(found, block), name));
            if (agree(before, now)) continue;
            printf("  %s.%s was %s and is %s\n", block, name, qa_value_text(before).text, qa_value_text(now).text);
            changes++;
        }
    }
    fflush(stdout);
    return changes;
}

/* What the tracker must reach, whatever `make testdata` has written. */
static int count_missed_floors(json_t *floors, const json_t *found) {
    const char *key;
    json_t *range;
    int missed = 0;
    json_object_foreach (floors, key, range) {
        const char *name = strchr(key, '.') + 1;
        const json_t *block = json_object_get(found, string_format("%.*s", (int)(name - 1 - key), key).text);
        const double value = qa_value(json_object_get(block, name)).value;
        const double least = json_number_value(json_array_get(range, 0)),
                     most = json_number_value(json_array_get(range, 1));
        if (value >= least && value <= most) continue;
        printf("  %s is %g, outside %g to %g\n", key, value, least, most);
        missed++;
    }
    fflush(stdout);
    return missed;
}

static void assert_as_kept(const char *data, const char *folder) {
    shell_ok("tpctrack run '%s' --set compress=1 --set remove_clusters=useless --qa -o out", data);
    json_t *expected = json_load_file(path_join(folder, "qa.json").text, 0, NULL);
    json_t *floors = json_load_file(path_join(folder, "floors.json").text, 0, NULL);
    json_t *found = json_load_file("out/qa.json", 0, NULL);
    ck_assert(expected && json_object_size(floors) > 0 && found);
    ck_assert_msg(count_missed_floors(floors, found) == 0, "The tracks are worse than their floors allow.");
    ck_assert_msg(count_changes(expected, found) == 0, "The figures have changed. " ADVICE);
    ck_assert_msg(shell("grep -qFf '%s/hash.txt' out/run.json", folder).status == 0, "The hash has changed. " ADVICE);
    json_decref(expected);
    json_decref(floors);
    json_decref(found);
}

START_TEST(the_sample_keeps_its_floors_figures_and_hash) { assert_as_kept(TESTDATA "/sample", TESTDATA); }
END_TEST

/* Its map is too large to keep, and depends on neither the seed nor the collisions. */
START_TEST(the_distorted_sample_keeps_its_floors_figures_and_hash) {
    shell_ok("tpctrack generate map --preset bent-demo --collisions 0 --noise 0 --as digits && "
             "cp -r '" TESTDATA "/bent/sample' data && mv map/tpctransform.dump data");
    assert_as_kept("data", TESTDATA "/bent");
}
END_TEST

START_TEST(only_a_single_run_is_timed_with_its_history) {
    const char *run = "tpctrack run '" TESTDATA "/sample' --qa --dump-stages";
    ASSERT_CONTAINS(shell_ok("%s -o once --threads 1", run).out, "These times include recording");
    ck_assert_ptr_null(strstr(shell_ok("%s -o twice --threads 3 --runs 2", run).out, "These times include"));
    shell_ok("grep -q classify_clusters once/run.json && ! grep -q classify_clusters twice/run.json");
    shell_ok("cmp once/qa.json twice/qa.json && cmp once/histograms.root twice/histograms.root");
    ck_assert_str_eq(shell_ok("tpctrack diff once twice").out, "No difference in any stage.\n");
}
END_TEST

START_TEST(diff_finds_the_stage_that_a_setting_changes) {
    const char *run = "tpctrack run '" TESTDATA "/sample' --dump-stages";
    const Outcome outcome = shell("%s -o a >log && %s -o b --set dedx=0 >log && tpctrack diff a b", run, run);
    ck_assert_int_eq(outcome.status, 1);
    ASSERT_CONTAINS(outcome.out, "event 0, stage fit, track ");
    ASSERT_CONTAINS(outcome.out, "dedx_total");
}
END_TEST

SUITE(testdata, the_sample_keeps_its_floors_figures_and_hash, the_distorted_sample_keeps_its_floors_figures_and_hash,
      only_a_single_run_is_timed_with_its_history, diff_finds_the_stage_that_a_setting_changes)
