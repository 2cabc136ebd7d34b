/* --collision-times and collisions.N.npz. */
#include "tests/support/helpers.h"

#include "io/npz/npz.h"

#define RUN "tpctrack run data --backend cpu --set find_collisions=0 --tracks "

static void generate(void) { shell_ok("tpctrack generate data --events 2 --collisions 1 --dndeta 5"); }

static void assert_times(const char *path, const double *expected, uint64_t count) {
    Npz file;
    TpcError error;
    ASSERT_OK(npz_read(path, &file, &error));
    ck_assert_double_eq(npz_value(npz_find(&file, "format"), 0), 1);
    const char *names[] = {"time0", "time0_error", "z", "z_error", "tracks"};
    for (int i = 0; i < COUNT_OF(names); i++) ck_assert_uint_eq(npz_find(&file, names[i])->rows, count);
    for (uint64_t i = 0; i < count; i++) ck_assert_double_eq(npz_value(npz_find(&file, "time0"), i), expected[i]);
    npz_free(&file);
}

START_TEST(each_event_gets_its_times_in_order) {
    generate();
    write_text("times.csv", "From the FIT\r\nTime 0;Event;amplitude\r\n1.234,25;1;7\r\n7,5;0;7\r\n-3;1;7\r\n9;5;7\r\n");
    ASSERT_CONTAINS(shell_ok(RUN "--collision-times times.csv -o out").err, "ignored: 'amplitude'");
    assert_times("out/collisions.0.npz", (double[]){7.5}, 1);
    assert_times("out/collisions.1.npz", (double[]){-3, 1234.25}, 2);

    write_text("times.csv", "event,time0\n1,20\n");
    ASSERT_CONTAINS(shell_ok(RUN "--collision-times times.csv --via-compressed -o out").err, "only 1 of the 2 events");
    assert_times("out/collisions.0.npz", NULL, 0);
    assert_times("out/collisions.1.npz", (double[]){20}, 1);
}
END_TEST

START_TEST(bad_times_are_refused) {
    generate();
    const char *cases[][2] = {{"event,t\n0,1\n", "no column 'time0'"},
                              {"a,b\n", "not a CSV of collision times"},
                              {"event,time0\n", "no collision times"},
                              {"event,time0\n0,1\n0,nan\n", "line 3: time0 is 'nan'"},
                              {"event,time0\n0,1e9\n", "from -524288 to 524288"},
                              {"event,time0\n0.5,1\n", "whole number"},
                              {"event;time0\n0;1.234\n", "fraction or thousands"},
                              {"event,time0\n7,1\n", "times for no event"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        write_text("times.csv", cases[i][0]);
        shell_fails(RUN "--collision-times times.csv", 2, cases[i][1]);
    }
}
END_TEST

START_TEST(other_times_make_another_run) {
    generate();
    write_text("times.csv", "event,time0\n0,1\n1,2\n");
    shell_ok(RUN "--shard 0/2 -o a && " RUN "--shard 1/2 --collision-times times.csv -o b");
    shell_fails("tpctrack merge -o joined a b", 2, "collision_times_id");
    shell_fails(RUN "--refit a/tracks.0.npz --collision-times times.csv", 2, "keep the tracks' times");
    shell_ok(RUN "--refit a/tracks.0.npz -o again && test -e a/collisions.0.npz && test ! -e again/collisions.0.npz");
}
END_TEST

SUITE(collision_files, each_event_gets_its_times_in_order, bad_times_are_refused, other_times_make_another_run)
