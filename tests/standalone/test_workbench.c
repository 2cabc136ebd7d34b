/* Tables, scans and explain --json, from the command line. */
#include "tests/support/helpers.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#include "io/npz/npz.h"

static const char GENERATE[] = "tpctrack generate sample --collisions 1 --dndeta 15";

static Npz archive(const char *path) {
    TpcError error;
    Npz read;
    ASSERT_OK(npz_read(path, &read, &error));
    return read;
}

static double at(const Npz *from, const char *name, double place) {
    const NpzArray *array = npz_find(from, name);
    REQUIRE(array && place >= 0 && place < (double)array->rows * array->width);
    return npz_value(array, (uint64_t)place);
}

static json_t *json_in(const char *path) {
    json_t *root = json_load_file(path, 0, NULL);
    ck_assert_ptr_nonnull(root);
    return root;
}

static double field(const json_t *object, const char *name) { return json_number_value(json_object_get(object, name)); }

/* The file lists one straight track from the outside in, so its order is not the tracker's. */
START_TEST(tables_keep_the_order_of_the_file) {
    FILE *file = fopen("in.csv", "w");
    fputs("sector,row,pad,time,qmax,qtot,label\n7,3,10,50,9,40,1\n", file);
    const TpcDetector detector = tpc_detector_nominal();
    for (int row = 59; row >= 0; row--)
        fprintf(file, "2,%d,%g,%g,20,%d,0\n", row, 0.5 * (detector.rows[row].pads - 1), 400 - row * 0.5, 100 + row);
    fclose(file);
    shell_ok("tpctrack run in.csv --tables --tracks -o out");
    Npz clusters = archive("out/clusters.0.npz"), truth = archive("out/truth.0.npz"), hits = archive("out/hits.0.npz");
    ck_assert(at(&clusters, "sector", 0) == 7 && at(&clusters, "pad", 0) == 10 && at(&clusters, "track", 0) == -1);
    ck_assert(at(&truth, "cluster_label", 0) != at(&truth, "cluster_label", 1));
    ck_assert(at(&truth, "track_particle", 0) == at(&truth, "cluster_label", 1) && at(&truth, "track_purity", 0) == 1);
    for (int row = 0; row < 60; row++) {
        const double cluster = at(&hits, "cluster", row);
        ck_assert(cluster == 60 - row && at(&clusters, "row", cluster) == row && at(&clusters, "track", cluster) == 0);
        ck_assert(at(&clusters, "qtot", cluster) == 100 + row && at(&clusters, "time", cluster) == 400 - row * 0.5);
        ck_assert(at(&clusters, "x", cluster) == detector.rows[row].x && at(&clusters, "y", cluster) == 0);
        ck_assert(fabs(at(&hits, "residual", 2 * row)) < 0.01 && at(&hits, "sigma", 2 * row) > 0);
        /* Its time is the one that makes it point to the origin. */
        ck_assert_double_eq_tol(at(&clusters, "z", cluster) / detector.rows[row].x,
                                0.5 * detector.drift_velocity / 0.75, 0.005);
    }
    npz_free(&clusters);
    npz_free(&truth);
    npz_free(&hits);
}
END_TEST

START_TEST(json_and_tables_tell_of_the_same_pair) {
    const char *cuts = "--set follow_across_sectors=0 --set merge_chi2=0 --set rebuild=0";
    shell_ok("%s && tpctrack run sample --tables -o out %s", GENERATE, cuts);
    shell_ok("tpctrack explain sample %s --find split --limit 1 --json > list", cuts);
    json_t *list = json_in("list");
    const double particle = field(json_array_get(json_object_get(list, "particles"), 0), "particle");
    shell_ok("tpctrack explain sample %s --particle %.0f --json > one", cuts, particle);
    json_t *one = json_in("one");
    const json_t *pair = json_array_get(json_object_get(one, "pairs"), 0);
    Npz pairs = archive("out/pairs.0.npz"), truth = archive("out/truth.0.npz");
    const double place = field(pair, "pair");
    ck_assert_str_eq(json_string_value(json_object_get(pair, "verdict")), "cut");
    ck_assert(at(&pairs, "verdict", place) == TPC_MERGE_CUT_CHI2 && at(&pairs, "particle", 2 * place) == particle);
    ck_assert((float)field(pair, "chi2") == at(&pairs, "chi2", place) && field(pair, "chi2") > 0);
    const json_t *clone = json_array_get(json_object_get(one, "tracks"), 1);
    ck_assert(at(&truth, "track_clone", field(clone, "track")) == 1 && json_is_true(json_object_get(clone, "clone")));
    npz_free(&pairs);
    npz_free(&truth);
    json_decref(list);
    json_decref(one);
}
END_TEST

START_TEST(a_scan_has_the_figures_of_single_runs) {
    const char *fixed = "--set follow_across_sectors=0 --set rebuild=0";
    shell_ok("%s --events 2 && tpctrack run sample %s --set merge_chi2=0 --set min_hits=20 --qa -o one", GENERATE,
             fixed);
    const Outcome scan = shell_ok(
        "tpctrack scan sample %s --set min_hits=20 --vary merge_chi2=0,30 --vary min-hits=152,20 --runs 1 -o scan",
        fixed);
    ASSERT_CONTAINS(scan.out, "): merge_chi2=30 min_hits=20.");
    ck_assert_str_eq(shell_ok("cut -d, -f1-3 scan/scan.csv").out,
                     "merge_chi2,min_hits,best\n0,152,0\n30,152,0\n0,20,0\n30,20,1\n");
    json_t *figures = json_in("one/qa.json");
    const double clones = field(json_object_get(json_object_get(figures, "strict"), "clone_all"), "value");
    const Outcome cell =
        shell_ok("awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) c[$i] = i } NR == 4 { print $c[\"strict.clone_all\"] }' "
                 "scan/scan.csv");
    ck_assert(clones > 5 && fabs(strtod(cell.out, NULL) - clones) < 1e-4);
    ASSERT_CONTAINS(shell_ok("tpctrack run --config scan/best.cfg --print-settings").out, "min_hits = 20 ");
    shell_ok("grep -q 'data-name=\"strict.clone_all\"' scan/scan.html");
    json_decref(figures);
}
END_TEST

#define SCAN "tpctrack scan '" SOURCE_FOLDER "/testdata/sample' --threads 1 --runs 1 -o scan "

START_TEST(a_scan_names_only_a_best_that_it_can_tell_and_that_does_no_harm) {
    const Outcome gain = shell_ok(SCAN "--set looper_chi2=1 --vary looper_chi2=2,20 --accept merges --accept hits");
    ASSERT_CONTAINS(gain.out, "): looper_chi2=20.\nThat is at the edge of the grid in looper_chi2");
    ASSERT_CONTAINS(shell_ok(SCAN "--vary trd_chi2=10,20").out, "No point is best");
    shell_ok("tpctrack run --config scan/best.cfg --print-settings | grep '^# trd_chi2' && test ! -e scan/points");
    /* Only long tracks are kept, so hits_per_track gains. */
    const char *cut = SCAN "--vary min_hits=140 --best tracks.hits_per_track";
    ASSERT_CONTAINS(shell_ok("%s", cut).out, "No point is best");
    ASSERT_CONTAINS(shell_ok("%s --accept '*'", cut).out, "): min_hits=140.");
}
END_TEST

START_TEST(a_scan_gains_nothing_by_discarding_clusters_or_without_truth) {
    shell_ok("tpctrack generate data --preset full-demo --collisions 2 --as digits");
    const char *scan = "tpctrack scan data --threads 1 --runs 1 -o scan --vary cluster_threshold=5,80";
    ASSERT_CONTAINS(shell_ok("%s --accept '*'", scan).out, "): cluster_threshold=5.");
    shell_ok("tpctrack generate data --preset full-demo --collisions 2 --as digits --truth 0");
    ASSERT_CONTAINS(shell_ok("%s", scan).out, "No point is best: scan.faults has no value");
}
END_TEST

START_TEST(bad_scans_are_refused_before_any_work) {
    static const char *const BAD[][2] = {{"", "say what to vary"},
                                         {"--vary merge_chi2", "takes NAME=A,B,C"},
                                         {"--vary merge_chi=1,2", "did you mean 'merge_chi2'"},
                                         {"--vary merge_chi2=1,,2", "not ''"},
                                         {"--vary merge_chi2=1,1.0", "the value 1.0 twice"},
                                         {"--vary rebuild=0,1 --vary rebuild=1", "names rebuild twice"},
                                         {"--vary merge_chi2=$(seq -s, 257)", "at most 256 points"},
                                         {"--vary rebuild=0,1 --vary merge_chi2=$(seq -s, 129)", "at most 256 points"},
                                         {"--vary rebuild=0,1 --best strict.nothing", "--best takes"}};
    for (int i = 0; i < COUNT_OF(BAD); i++)
        shell_fails(string_format("tpctrack scan absent -o out %s", BAD[i][0]).text, TPC_BAD_INPUT, BAD[i][1]);
    ck_assert(!path_exists("out"));
    shell_fails("tpctrack run --print-settings --set merge_chi2=20,40", TPC_BAD_INPUT, "--vary merge_chi2=20,40");
}
END_TEST

SUITE(workbench, tables_keep_the_order_of_the_file, json_and_tables_tell_of_the_same_pair,
      a_scan_has_the_figures_of_single_runs, a_scan_names_only_a_best_that_it_can_tell_and_that_does_no_harm,
      a_scan_gains_nothing_by_discarding_clusters_or_without_truth, bad_scans_are_refused_before_any_work)
