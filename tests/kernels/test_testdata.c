/* The sample in testdata/ still gives the tracks and the figures that are kept beside it. */
#include "tests/support/helpers.h"

#include <math.h>
#include <stdio.h>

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

START_TEST(the_sample_gives_the_expected_figures_and_hash) {
    shell_ok("tpctrack run '" TESTDATA "/sample' --qa -o out");
    json_t *expected = json_load_file(TESTDATA "/qa.json", 0, NULL), *found = json_load_file("out/qa.json", 0, NULL);
    ck_assert(expected && found);
    ck_assert_msg(count_changes(expected, found) == 0, "The figures have changed. " ADVICE);
    ck_assert_msg(shell("grep -qFf '" TESTDATA "/hash.txt' out/run.json").status == 0, "The hash has changed. " ADVICE);
    json_decref(expected);
    json_decref(found);
}
END_TEST

/* What the tracker must reach on the sample, whatever `make testdata` has written. The bounds leave about two standard
 * errors of the sample's 76 core particles. */
static const struct {
    const char *block, *name;
    double least, most;
} FLOORS[] = {{"strict", "eff_core", 98, 100},          {"strict", "eff_whole", 97, 100},
              {"strict", "attached", 99, 100},          {"strict", "fake", 0, 1.2},
              {"strict", "clone_all", 0, 19},           {"strict", "res_y_mm", 0, 0.45},
              {"strict", "res_z_mm", 0, 0.45},          {"strict", "res_qpt_pct", 0, 0.92},
              {"strict", "pull_y", 0.7, 1.25},          {"strict", "pull_z", 0.7, 1.25},
              {"strict", "pull_qpt", 0.75, 1.3},        {"tracks", "cluster_pull_y", 0.92, 1.08},
              {"tracks", "cluster_pull_z", 0.92, 1.08}, {"strict", "dedx_missing", 0, 0},
              {"strict", "dedx_width", 0, 7.5},         {"tracks", "dedx_mip", 70, 83}};

START_TEST(the_sample_is_tracked_as_well_as_its_floors_ask) {
    shell_ok("tpctrack run '" TESTDATA "/sample' --qa -o out");
    json_t *found = json_load_file("out/qa.json", 0, NULL);
    for (int i = 0; i < COUNT_OF(FLOORS); i++) {
        const double value = qa_value(json_object_get(json_object_get(found, FLOORS[i].block), FLOORS[i].name)).value;
        ck_assert_msg(value >= FLOORS[i].least && value <= FLOORS[i].most, "%s is %g, outside %g to %g", FLOORS[i].name,
                      value, FLOORS[i].least, FLOORS[i].most);
    }
    json_decref(found);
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

SUITE(testdata, the_sample_gives_the_expected_figures_and_hash, the_sample_is_tracked_as_well_as_its_floors_ask,
      only_a_single_run_is_timed_with_its_history, diff_finds_the_stage_that_a_setting_changes)
