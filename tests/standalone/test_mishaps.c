/* The executable among other processes, on machines unlike ours, and with files that something else has touched. */
#include <signal.h>
#include <unistd.h>

#include "standalone/outputs/staging_folder.h"
#include "tests/support/helpers.h"
#include "tests/support/transform_files.h"

#define GENERATE "tpctrack generate --collisions 1 --dndeta 5 "
#define RUN "tpctrack run data --backend cpu --threads 1 --tracks "

START_TEST(idle_openmp_threads_sleep) {
    ASSERT_CONTAINS(shell_ok("env -u OMP_WAIT_POLICY -u GOMP_SPINCOUNT OMP_DISPLAY_ENV=verbose tpctrack --version").err,
                    "GOMP_SPINCOUNT = '0'");
}

START_TEST(an_openmp_thread_that_cannot_start_gives_3_and_leaves_nothing) {
    shell_fails("OMP_NUM_THREADS=2 OMP_STACKSIZE=1000000G " GENERATE "data", 3, "out of threads");
    ck_assert(!path_exists("data"));
}

START_TEST(a_closed_pipe_costs_no_file) {
    int ends[2];
    ck_assert(pipe(ends) == 0 && dup2(ends[1], 9) == 9 && close(ends[0]) == 0);
    signal(SIGPIPE, SIG_DFL);
    shell_ok(GENERATE "data --events 2 >&9 && " RUN "-o out >&9 2>&9");
    ck_assert_str_eq(shell_ok("LC_ALL=C ls -A data out | xargs").out,
                     "data: dEdxCalibContainer.dump event.0.dump event.1.dump generated.json "
                     "settings.dump tpctransform.dump tpctransformhelper.dump out: collisions.0.npz collisions.1.npz "
                     "run.json tracks.0.npz tracks.1.npz\n");
}

START_TEST(a_folder_has_one_writer_at_a_time) {
    shell_ok(GENERATE "data && " RUN "-o part");
    TpcError error;
    StagingFolder staging;
    ASSERT_OK(staging_folder_open(&staging, "out", &error));
    const char *writers[] = {RUN "-o out", RUN "--shard 1/2 -o out", GENERATE "out", "tpctrack merge -o out part"};
    for (int i = 0; i < COUNT_OF(writers); i++) shell_fails(writers[i], 2, "out is in use by another process");
    ck_assert(path_exists(staging.path.text));
    staging_folder_close(&staging);
    shell_ok("mkdir -p out/.tpctrack-draft.killed && touch out/.tpctrack-lock && " RUN "-o out");
    ck_assert_str_eq(shell_ok("ls -A out | xargs").out, "collisions.0.npz run.json tracks.0.npz\n");
}

START_TEST(damaged_parts_are_refused_and_made_again) {
    shell_ok(GENERATE "data --events 2 && " RUN "--shard 0/2 -o a && " RUN
                      "--shard 1/2 -o b && cp b/tracks.1.npz good");
    shell_fails("truncate -s 1000 b/tracks.1.npz && tpctrack merge -o out a b", 2,
                "b/tracks.1.npz has changed: it has 1000 bytes");
    ASSERT_CONTAINS(shell_ok(RUN "--shard 1/2 -o b && cmp good b/tracks.1.npz").err, "it is made again");
    shell_fails("printf rot | dd of=b/tracks.1.npz bs=1 seek=900 conv=notrunc && tpctrack merge -o out a b", 2,
                "b/tracks.1.npz has changed: its hash");
    ck_assert(!path_exists("out"));
}

START_TEST(saved_events_are_checked_and_keep_other_shards_out) {
    shell_ok(GENERATE "data --events 4 && " RUN "-o whole && mv data/event.2.dump kept && echo >data/event.2.dump");
    shell_fails(RUN "--shard 0/2 -o out", 2, "event 2");
    shell_fails(RUN "--shard 1/2 -o out", 2, "holds the results of shard 0/2");
    shell_ok("mv kept data/event.2.dump && truncate -c -s 1000 out/.finished/0/tracks.0.npz");
    ASSERT_CONTAINS(shell_ok(RUN "--shard 0/2 -o out && cmp whole/tracks.0.npz out/tracks.0.npz").err, "has changed");
}

START_TEST(parts_must_share_their_calibration_however_it_is_packed) {
    save_bytes("map", transform_2024(4552, 0.1));
    save_bytes("other", transform_2024(4552, 0.11));
    shell_ok(GENERATE "data --events 2 --distortion map && " RUN "--shard 0/2 -o a");
    shell_ok("gzip -1 data/tpctransform.dump && " RUN "--shard 1/2 -o b && tpctrack merge -o out a b");
    shell_fails("cp other data/tpctransform.dump && " RUN "--shard 1/2 -o b && tpctrack merge -o bad a b", 2,
                "their calibrations differ");
}

START_TEST(generate_spares_a_users_file_under_one_of_its_own_names) {
    shell_ok(GENERATE "data --events 3 && rm data/event.2.dump && echo mine >data/event.1.dump");
    shell_fails(GENERATE "data", 2, "data/event.1.dump has changed");
    shell_ok("grep mine data/event.1.dump && rm data/event.1.dump && " GENERATE "data");
}

START_TEST(whole_numbers_may_be_written_as_reals) {
    shell_ok(GENERATE "data --events 2 && " RUN "--set dedx=0 --shard 0/2 -o a && " RUN
                      "--set dedx=0 --shard 1/2 -o b");
    shell_ok(
        "sed -i -E 's/(\": [0-9]+)(,?)$/\\1.0\\2/' a/run.json data/generated.json && grep '\"dedx\": 0.0' a/run.json");
    shell_ok("tpctrack merge -o out a b && tpctrack run --print-settings --config a/run.json | grep '^dedx = 0'");
    shell_ok(GENERATE "data && test ! -e data/event.1.dump");
}

START_TEST(refit_passes_over_the_users_own_arrays) {
    shell_ok(GENERATE "data && " RUN "-o out && " RUN "--refit out/tracks.0.npz -o plain");
    shell_ok("/usr/bin/python3 -c \"import numpy as n; n.savez('own.npz', note='text', cube=n.ones((2, 2, 2)), "
             "**{'long' * 30: [{}]}, **n.load('out/tracks.0.npz'))\"");
    shell_ok(RUN "--refit own.npz -o own && cmp plain/tracks.0.npz own/tracks.0.npz");
}

START_TEST(a_driver_that_is_too_old_is_named) {
    write_text("driver.c", "int cuDriverGetVersion(int *version) { *version = 10020; return 0; }\n");
    shell_ok(GENERATE "data && cc -shared -fPIC driver.c -o libcuda.so.1");
    const char *cause = "the NVIDIA driver is too old: it serves CUDA 10.2";
    ASSERT_CONTAINS(shell_ok("LD_LIBRARY_PATH=. tpctrack --version").out, cause);
    ASSERT_CONTAINS(shell_ok("LD_LIBRARY_PATH=. tpctrack run data").err, cause);
    shell_fails("LD_LIBRARY_PATH=. tpctrack run data --backend cuda", 3, cause);
}

/* The script sees no programs but these stand-ins, to which only libpng-devel is unknown. */
START_TEST(packages_are_found_and_installed_with_dnf) {
    write_text("rpm", "#!/bin/sh\n[ $3 != libpng-devel ]\n");
    write_text("dnf", "#!/bin/sh\necho dnf \"$@\"\n");
    write_text("sudo", "#!/bin/sh\n\"$@\"\n");
    const char *script = "chmod +x rpm dnf sudo; PATH=$PWD /bin/bash '" SOURCE_FOLDER "/scripts/packages.sh'";
    ck_assert_str_eq(shell_ok("%s --explain build", script).out,
                     "These packages are missing: libpng-devel\nTo install them, run: scripts/packages.sh build\n");
    const Outcome install = shell_ok("%s build display test", script);
    ASSERT_CONTAINS(install.out, "dnf -q install -y --setopt=strict=0 --enablerepo=crb libpng-devel\n");
    ASSERT_CONTAINS(install.err, "No enabled repository has libpng-devel");
}

Suite *mishaps_suite(void) {
    Suite *suite = suite_create("mishaps");
    TCase *tests = add_case(suite);
    ADD_TESTS(tests, a_closed_pipe_costs_no_file, a_folder_has_one_writer_at_a_time,
              damaged_parts_are_refused_and_made_again, saved_events_are_checked_and_keep_other_shards_out,
              parts_must_share_their_calibration_however_it_is_packed, whole_numbers_may_be_written_as_reals,
              generate_spares_a_users_file_under_one_of_its_own_names, refit_passes_over_the_users_own_arrays,
              packages_are_found_and_installed_with_dnf);
    if (can_test(tpc_backend_built(TPC_BACKEND_CUDA), "an old NVIDIA driver", "the backend is not built in"))
        ADD_TESTS(tests, a_driver_that_is_too_old_is_named);
#ifdef __clang__
    const bool has_libgomp = false;
#else
    const bool has_libgomp = true;
#endif
    if (can_test(has_libgomp, "libgomp's threads", "this build has another OpenMP"))
        ADD_TESTS(tests, idle_openmp_threads_sleep, an_openmp_thread_that_cannot_start_gives_3_and_leaves_nothing);
    return suite;
}
