/* What an output folder holds after several runs, and after one output has failed. */
#include "tests/support/helpers.h"

#define GENERATE "tpctrack generate data --collisions 1 --dndeta 5 --events 2"
#define RUN "tpctrack run data --backend cpu --threads 1 "

static void assert_files(const char *folder, const char *names) {
    ck_assert_str_eq(shell_ok("ls %s | xargs | tr -d '\\n'", folder).out, names);
}

START_TEST(earlier_files_stay_while_they_hold_and_then_move) {
    shell_ok(GENERATE " && " RUN "--tracks && echo mine >out/tracks.7.npz && cp out/tracks.1.npz first");
    for (int i = 0; i < 2; i++)
        ASSERT_CONTAINS(shell_ok(RUN "--count 1 --root").err,
                        "still has files of an earlier run: collisions.0.npz and 3 more");
    assert_files("out",
                 "collisions.0.npz collisions.1.npz run.json tracks.0.npz tracks.0.root tracks.1.npz tracks.7.npz");
    ASSERT_CONTAINS(shell_ok(RUN "--count 1 --tracks --set rebuild=0").err, "moved to out/earlier.1");
    assert_files("out", "collisions.0.npz earlier.1 run.json tracks.0.npz tracks.7.npz");
    assert_files("out/earlier.1", "collisions.1.npz run.json tracks.0.root tracks.1.npz");
    shell_ok("cmp first out/earlier.1/tracks.1.npz && grep '\"rebuild\": 1' out/earlier.1/run.json");
}

START_TEST(the_input_of_a_run_is_not_moved) {
    shell_ok(GENERATE " && " RUN "--tracks && " RUN "--refit out/tracks.1.npz --root");
    assert_files("out", "earlier.1 run.json tracks.1.npz tracks.1.root");
}

/* The limit, of 1 MB or 2 by the shell, leaves room for all but the sums of QA. */
START_TEST(a_failing_output_leaves_the_others_whole) {
    shell_ok(GENERATE " && " RUN "--tracks -o whole");
    shell_fails("ulimit -f 2000; " RUN "--tracks --histograms copy.root", 3, "--qa is incomplete: cannot write");
    shell_ok("cmp whole/tracks.1.npz out/tracks.1.npz && test ! -e copy.root && tpctrack diff whole out");
    ASSERT_CONTAINS(shell_ok("grep -A1 failed_outputs out/run.json").out, "\"qa\": \"cannot write");
}

SUITE(outputs, earlier_files_stay_while_they_hold_and_then_move, the_input_of_a_run_is_not_moved,
      a_failing_output_leaves_the_others_whole)
