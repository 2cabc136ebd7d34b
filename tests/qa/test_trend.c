/* trend: its order, its table and its marks. */
#include "tests/support/helpers.h"

#include "io/output.h"
#include "tests/support/qa_toy.h"

/* Commit n is from day n, and its hash is ten times its digit. */
static void write_commit(const char *folder, int n, int runs, double seed_ms, double fit_ms) {
    TpcError error;
    write_times(folder, "chip", 1000, runs, seed_ms, fit_ms);
    const String path = path_join(folder, "run.json");
    json_t *record = json_load_file(path.text, 0, NULL);
    json_object_set_new(record, "commit", json_sprintf("%lld", n * 1111111111LL));
    json_object_set_new(record, "commit_date", json_sprintf("2030-01-0%dT00:00:00Z", n));
    ASSERT_OK(output_json(path.text, record, &error));
    json_decref(record);
}

/* One column of trend.csv, as Python's reader sees it. */
static Outcome column(const char *name) {
    return shell_ok(
        "python3 -c 'import csv; print(*(r[\"%s\"] for r in csv.DictReader(open(\"t/trend.csv\"))), sep=\"|\")'", name);
}

START_TEST(commits_are_sorted_and_a_slower_stage_is_marked) {
    write_commit("c", 1, 7, 40, 60);
    write_commit("b", 2, 7, 40, 90);
    write_commit("a", 3, 7, 41, 90);
    write_commit("d", 4, 7, 20, 90);
    ASSERT_CONTAINS(shell_ok("tpctrack trend a b c d -o t").out, "time.total +30%, time.fit +50%");
    ck_assert_str_eq(column("folder").out, "c|b|a|d\n");
    ck_assert_str_eq(column("time.fit").out, "60.18|90.27|90.27|90.27\n");
    ck_assert_str_eq(column("worse").out, "|time.total +30%, time.fit +50%||\n");
    ck_assert_str_eq(column("better").out, "|||time.sector -51%\n");
    ck_assert_str_eq(shell_ok("grep -c '>2222222222</text>' t/trend.html").out, "2\n");
    shell_ok("tpctrack trend a b c d -o t --keep-order");
    ck_assert_str_eq(column("folder").out, "a|b|c|d\n");
}
END_TEST

START_TEST(single_runs_are_judged_by_the_scatter_of_the_history) {
    const double fit_ms[] = {60, 64, 59, 63, 121, 128, 119, 126, 118};
    for (int i = 0; i < COUNT_OF(fit_ms); i++) write_commit(string_format("runs/%d", i).text, i + 1, 1, 40, fit_ms[i]);
    shell_ok("tpctrack trend runs/* -o t");
    ck_assert_str_eq(column("worse").out, "||||time.total +56%, time.fit +92%||||\n");
    ck_assert_str_eq(column("better").out, "||||||||\n");
    ASSERT_CONTAINS(shell_ok("tpctrack trend runs/[345] -o t").out, "None that is beyond chance");
    shell_fails("tpctrack trend runs -o t", 2, "not rounds of one benchmark");
}
END_TEST

/* All runs of a process are fast or slow together, so their agreement proves nothing. */
START_TEST(a_small_step_takes_rounds) {
    write_commit("one", 1, 7, 40, 60);
    write_commit("two", 2, 7, 46, 69);
    ASSERT_CONTAINS(shell_ok("tpctrack trend one two -o t").out, "None that is beyond chance");
    for (int round = 0; round < 7; round++) {
        write_commit(string_format("a/%d", round).text, 1, 1, 40 + 0.1 * round, 60);
        write_commit(string_format("b/%d", round).text, 2, 1, 46 + 0.1 * round, 69);
    }
    ASSERT_CONTAINS(shell_ok("tpctrack trend a b -o t").out, "time.total +15%");
}
END_TEST

START_TEST(whatever_the_records_differ_in_is_named) {
    write_commit("a", 1, 7, 40, 60);
    write_commit("b", 2, 7, 40, 60);
    for (int i = 0; i < 2; i++)
        shell_ok("sed -i 's/\"format\": 1/&, \"calibration_id\": \"c%d\", \"detector\": {\"bz\": %d}/; "
                 "s/\"index\": 0/&, \"truth\": {\"wide_labels\": %d}/' %c/run.json",
                 i, i, i, 'a' + i);
    ASSERT_CONTAINS(shell_ok("tpctrack trend a b -o t").out, "calibration_id=c1, bz=1, truth.wide_labels=1");
    ASSERT_CONTAINS(shell_ok("tpctrack compare a b --markdown").out, "(c0 to c1), bz (0 to 1), truth.wide");
}
END_TEST

START_TEST(figures_are_followed_from_the_release_on) {
    shell_ok("tar -xzf '" SOURCE_FOLDER "/testdata/release/0.1.0.tar.gz'");
    shell_ok("tpctrack run data --qa -o today && tpctrack run data -o plain && tpctrack run data --qa --set dedx=0 -o "
             "broken");
    ASSERT_CONTAINS(shell_ok("tpctrack trend today plain broken whole -o t").out, "dedx=0");
    ck_assert_str_eq(column("folder").out, "whole|today|plain|broken\n");
    ck_assert_str_eq(shell_ok("tpctrack trend whole -o alone | head -n 1").out, "Runs: 1\n");
    ASSERT_CONTAINS(column("tracks.events").out, "2|2||2");
    ASSERT_CONTAINS(strrchr(column("worse").out, '|'), "tracks.without_dedx");
    shell_ok("grep -q 'Figures that changed' t/trend.html && ! grep -qE '(src|href)=\"[^#]' t/trend.html");
}
END_TEST

START_TEST(names_stay_text_and_bad_input_writes_nothing) {
    write_record("=1,\"<i>", "<b>chip", 100, 7, 100);
    shell_ok("tpctrack trend '=1,\"<i>' -o t && ! grep -q '<[bi]>' t/trend.html");
    ck_assert_str_eq(column("folder").out, "'=1,\"<i>\n");
    shell_fails("tpctrack trend =* nowhere -o u", 2, "nowhere");
    ck_assert(!path_exists("u"));
    shell_fails("tpctrack trend =*", 2, "say where the page goes");
}
END_TEST

SUITE(trend, commits_are_sorted_and_a_slower_stage_is_marked, single_runs_are_judged_by_the_scatter_of_the_history,
      a_small_step_takes_rounds, whatever_the_records_differ_in_is_named, figures_are_followed_from_the_release_on,
      names_stay_text_and_bad_input_writes_nothing)
