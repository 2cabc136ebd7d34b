/* `run` and `merge` from outside: their files, many events, shards, and what is left after a failure. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/npz/track_file.h"
#include "io/text/record.h"
#include "standalone/outputs/times.h"
#include "standalone/run_loop/shard.h"
#include "tests/support/dumps.h"
#include "tests/support/helpers.h"

#define RUN "tpctrack run data --backend cpu --threads 1 "

static void generate(int events) { shell_ok("tpctrack generate data --collisions 1 --dndeta 5 --events %d", events); }

static json_t *read_record(const char *folder) {
    TpcError error;
    json_t *record = record_read(folder, &error);
    ck_assert_msg(record, "%s", error.message);
    return record;
}

static json_t *without_times(json_t *record) {
    const char *own[] = {"date", "seconds", "events_per_second", "pipeline"};
    for (int i = 0; i < COUNT_OF(own); i++) json_object_del(record, own[i]);
    size_t i, k;
    json_t *event, *kernel;
    json_array_foreach (json_object_get(record, "events"), i, event) {
        json_object_del(event, "wall_ms");
        json_object_del(event, "cpu_ms");
        json_object_del(event, "peak_bytes");
        json_object_del(event, "reserved_bytes"); /* an arena remembers its earlier events */
        json_array_foreach (json_object_get(event, "kernels"), k, kernel) {
            json_object_del(kernel, "ms");
            json_object_del(kernel, "cpu_ms");
        }
    }
    return record;
}

/* The same files, and the same record but for its times. */
static void assert_same_results(const char *first, const char *second) {
    shell_ok("diff -r -x run.json -x report.html %s %s", first, second);
    json_t *a = without_times(read_record(first)), *b = without_times(read_record(second));
    ck_assert_msg(json_equal(a, b), "%s", shell("diff %s/run.json %s/run.json | grep '\"' | head", first, second).out);
    json_decref(a);
    json_decref(b);
}

/* ---- one process ---- */

START_TEST(the_record_describes_the_track_files) {
    generate(4);
    const Outcome run = shell_ok(RUN "--first 1 --count 2 --runs 3 --set rebuild=0 --tracks -o a/b");
    ck_assert_str_eq(shell_ok("ls -A a/b").out,
                     "collisions.1.npz\ncollisions.2.npz\nrun.json\ntracks.1.npz\ntracks.2.npz\n");
    json_t *record = read_record("a/b"), *event = json_array_get(json_object_get(record, "events"), 1);
    ck_assert_str_eq(json_text_at(record, "backend"), "cpu");
    ck_assert(json_number_at(record, "threads") == 1 && json_number_at(record, "warmup") == 1 &&
              json_number_at(event, "index") == 2);
    ck_assert(json_is_integer(json_object_get(json_object_get(record, "settings"), "rebuild")));
    ck_assert_uint_eq(json_array_size(json_object_get(event, "wall_ms")), 3);
    const double cpu_ms = json_number_value(json_array_get(json_object_get(event, "cpu_ms"), 2));
    double in_kernels = 0;
    TpcError error;
    TpcTracks tracks;
    ASSERT_OK(track_file_read("a/b/tracks.2.npz", NULL, &tracks, &error));
    ck_assert(tracks.count > 5 && json_number_at(event, "tracks") == (double)tracks.count);
    ck_assert_uint_eq(strtoull(json_text_at(event, "hash"), NULL, 16), tpc_tracks_hash(&tracks));
    ASSERT_CONTAINS(run.out, json_text_at(event, "hash"));
    size_t i;
    json_t *kernel;
    json_array_foreach (json_object_get(event, "kernels"), i, kernel) {
        ASSERT_CONTAINS(run.out, json_text_at(kernel, "name"));
        in_kernels += json_number_value(json_array_get(json_object_get(kernel, "cpu_ms"), 2));
    }
    ck_assert(in_kernels > 0 && in_kernels <= cpu_ms);
    ck_assert_uint_gt(i, 5);
    ck_assert_str_eq(shell_ok(RUN "| sed -n '/^prepare/,/^host/s/^\\([a-z]\\+\\).*/\\1/p' | xargs").out,
                     "prepare sector merge rebuild loopers collisions fit finish transfer host\n");
    ck_assert_str_eq(shell_ok(RUN "--qa | sed -n '/^prepare/,/^host/p' | grep -c '^ '; true").out, "0\n");
    shell_ok(RUN "--qa --kernels | sed -n '/^prepare/,/^host/p' | grep '^ '");
    track_file_free(&tracks);
    json_decref(record);
    shell_fails(RUN "--first 4", 2, "there is no event 4: data has the events 0 to 3");
}

START_TEST(the_table_has_medians_of_sums_over_events) {
    json_t *record = json_loads("{\"events\": ["
                                "{\"clusters\": 1500000, \"wall_ms\": [10, 30, 11], \"kernels\": [{\"name\": \"a\", "
                                "\"stage\": \"s\", \"launches\": 2, \"ms\": [1, 9, 3]}]},"
                                "{\"clusters\": 500000, \"wall_ms\": [10, 10, 5], \"kernels\": [{\"name\": \"b\", "
                                "\"stage\": \"s\", \"launches\": 1, \"ms\": [4, 4, 4]},"
                                "{\"name\": \"a\", \"stage\": \"s\", \"launches\": 3, \"ms\": [7, 1, 2]}]}]}",
                                0, NULL);
    TpcError error;
    ck_assert(record && freopen("table", "w", stdout));
    ASSERT_OK(print_times(record, (TimesStyle){0}, &error));
    ck_assert_int_eq(fflush(stdout), 0);
    json_decref(record);
    const Outcome table = shell_ok("tr -s ' ' <table");
    ASSERT_CONTAINS(table.out, "\ns 6 12.000 2.000 60.0%\n a 5 8.000 2.000 40.0%\n b 1 4.000 0.000 20.0%\n");
    ASSERT_CONTAINS(table.out, "host, less overlap 8.000 1.000 40.0%\nwall time 6 20.000 4.000 100.0%\n");
    ASSERT_CONTAINS(table.out, "2,000,000 clusters in 20.0 ms: 100.00 M clusters per second");
}

START_TEST(frame_times_are_scaled_to_the_reference_frame) {
    json_t *record =
        json_loads("{\"events\": [{\"clusters\": 10754660.7, \"wall_ms\": [20], \"pipeline_ms\": 16, \"kernels\": ["
                   "{\"name\": \"a\", \"stage\": \"s\", \"launches\": 1200, \"ms\": [12]},"
                   "{\"name\": \"up\", \"stage\": \"transfer\", \"launches\": 1, \"ms\": [5]}]}]}",
                   0, NULL);
    TpcError error;
    ck_assert(record && freopen("table", "w", stdout));
    for (int kind = FRAME_TIME_WALL; kind <= FRAME_TIME_PIPELINE; kind++) {
        json_object_set_new(record, "frame_time", json_string(frame_time_name(kind)));
        ASSERT_OK(print_times(record, (TimesStyle){.markdown = true}, &error));
    }
    ASSERT_OK(write_times_csv(stdout, record, &error));
    ck_assert_int_eq(fflush(stdout), 0);
    json_decref(record);
    const Outcome table = shell_ok("cat table");
    ASSERT_CONTAINS(
        table.out,
        "(wall): 20.000 ms per event\nScaled to 107,546,607 clusters: 200.0 ms, so 50 kHz Pb-Pb takes 70.3 ");
    ASSERT_CONTAINS(table.out, "(kernel): 12.000 ms");
    ASSERT_CONTAINS(table.out, "(pipeline): 16.000 ms");
    ASSERT_CONTAINS(table.out, "\n| s | a | 1,200 | 12.000 | - | 60.0% |\n");
    ASSERT_CONTAINS(table.out, "\ns,a,1200,12.000,,0.6000\n");
    ASSERT_CONTAINS(table.out, "\n\"host, less overlap\",,0,3.000,,0.1500\n");
}

START_TEST(overlap_and_preloading_change_no_result) {
    generate(7);
    shell_ok(RUN "--tracks --qa --pipeline off -o off && " RUN "--tracks --qa --preload -o preloaded");
    ASSERT_CONTAINS(shell_ok(RUN "--tracks --qa --pipeline on -o on").out, "M clusters, on two trackers");
    assert_same_results("off", "on");
    assert_same_results("off", "preloaded");
}

START_TEST(refit_keeps_the_hits_of_the_named_event) {
    generate(2);
    shell_ok(RUN "--tracks -o found && " RUN "--refit found/tracks.1.npz --tracks -o again");
    TpcError error;
    TpcTracks found, again;
    ASSERT_OK(track_file_read("found/tracks.1.npz", NULL, &found, &error));
    ASSERT_OK(track_file_read("again/tracks.1.npz", NULL, &again, &error));
    ck_assert(found.count > 5 && again.count == found.count && again.hit_count == found.hit_count);
    ck_assert_mem_eq(again.hit_cluster, found.hit_cluster, found.hit_count * sizeof *found.hit_cluster);
    track_file_free(&found);
    track_file_free(&again);
    shell_fails("cp found/tracks.1.npz mine.npz && " RUN "--refit mine.npz", 2, "say with --first N");
}

START_TEST(refit_tells_of_tracks_from_another_event) {
    shell_ok("tpctrack generate small --collisions 1 --dndeta 5 && tpctrack run small --tracks -o found");
    shell_ok("tpctrack generate large --collisions 1 --dndeta 20 --seed 2");
    ck_assert_ptr_null(strstr(shell_ok("tpctrack run small --refit found/tracks.0.npz").err, "another event"));
    const Outcome wrong = shell_ok("tpctrack run large --refit found/tracks.0.npz");
    ASSERT_CONTAINS(wrong.err, "tracks could not be refitted");
    ASSERT_CONTAINS(wrong.err, "found/tracks.0.npz may belong to another event");
}

START_TEST(the_tables_hold_what_the_track_file_does) {
    shell_ok("tpctrack generate data --collisions 1 --dndeta 10 --trd && " RUN "--tracks --csv");
    shell_ok(
        "/usr/bin/python3 -c \"import numpy as np; f = np.load('out/tracks.0.npz'); "
        "t, h = (np.genfromtxt(f'out/{n}.0.csv', delimiter=',', names=True) for n in ('tracks', 'hits')); "
        "assert len(t) > 5 and (t['outer_tgl'].astype('f4') == f['outer_param'][:, 3]).all(); "
        "assert (t['trd_tracklet_5'] == f['trd_tracklet'][:, 5]).all() and (h['cluster'] == f['hit_cluster']).all()\"");
    /* A table of hits is also one of clusters. */
    shell_ok("tpctrack run out/hits.0.csv --csv -o again && test $(wc -l <again/tracks.0.csv) -gt 5");
}

START_TEST(empty_events_and_odd_names_are_no_obstacle) {
    shell_ok("mkdir 'd \xff'");
    write_settings("d \xff/settings.dump", 5, 0, 0);
    fclose(begin_event("d \xff/event.0.dump"));
    ASSERT_CONTAINS(shell_ok("tpctrack run 'd \xff' --tracks --csv --qa --dump-stages").out,
                    "0 tracks from 0 clusters");
    shell_ok("test -s out/tracks.0.npz && ! grep -iwE 'nan|inf' out/*.json out/*.csv out/*.html");
    ASSERT_CONTAINS(shell_ok("tpctrack run 'd \xff' -o out").err, "out still has files of an earlier run");
}

/* ---- failures ---- */

static void make_earlier_results(void) {
    generate(5);
    shell_ok(RUN "--tracks --set rebuild=0 -o out && cp -r out earlier");
}

static void assert_earlier_results_stand(void) { shell_ok("diff -r earlier out"); }

START_TEST(a_bad_event_ends_the_run_or_is_left_out) {
    make_earlier_results();
    shell_ok("truncate -s 100 data/event.1.dump");
    shell_fails(RUN "--tracks -o out", 2, "event 1: data/event.1.dump, offset 16: the file is cut off");
    shell_fails(RUN "--tracks -o out --pipeline on", 2, "event 1: ");
    assert_earlier_results_stand();
    shell_fails(RUN "-o new", 2, "event 1: ");
    ck_assert(!path_exists("new"));
    shell_fails(RUN "--tracks -o rest --pipeline on --continue-on-error", 2, "events left out for bad input: 1");
    ck_assert_str_eq(shell_ok("ls rest | xargs").out,
                     "collisions.0.npz collisions.2.npz collisions.3.npz collisions.4.npz "
                     "run.json tracks.0.npz tracks.2.npz tracks.3.npz tracks.4.npz\n");
}

START_TEST(a_lack_of_resources_exits_with_3) {
    make_earlier_results();
    shell_fails(RUN "--tracks -o out --memory-limit 20K", 3, "memory");
    shell_fails("ulimit -f 8; " RUN "--tracks -o out", 3, "tracks.0.npz: File too large");
    shell_fails("CUDA_VISIBLE_DEVICES= tpctrack run data --backend cuda -o out", 3, "");
    assert_earlier_results_stand();
    shell_fails(RUN "--count 1 >/dev/full", 3, "cannot write to standard output");
#ifndef __SANITIZE_ADDRESS__ /* which cannot start under a limit on its address space */
    FILE *file = begin_event("data/event.0.dump");
    PUT(file, uint32_t, 10, 500000000);
    fclose(file);
    shell_fails("truncate -s 7G data/event.0.dump; ulimit -v 3000000; " RUN "--tracks -o out", 3,
                "out of host memory: 6000.0 MB");
    assert_earlier_results_stand();
#endif
}

/* Starts a run, and sends the signal once a file that matches `sign` is there. */
static Outcome signal_run(const char *options, const char *sign, const char *signal) {
    return shell("env --default-signal " RUN
                 "%s & until ls -d %s >/dev/null 2>&1 || ! kill -0 $!; do sleep 0.01; done; kill -%s $!; wait $!",
                 options, sign, signal);
}

START_TEST(an_interrupt_leaves_earlier_results_alone) {
    make_earlier_results();
    Outcome run = signal_run("--runs 100000 --tracks -o out", "out/.tpctrack-draft*", "INT");
    ck_assert_int_eq(run.status, 128 + SIGINT);
    ASSERT_CONTAINS(run.err, "interrupted");
    assert_earlier_results_stand();
    run = signal_run("--runs 100000 --pipeline on -o out", "out/.tpctrack-draft*", "TERM");
    ck_assert_int_eq(run.status, 128 + SIGTERM);
    assert_earlier_results_stand();
}

/* ---- shards ---- */

START_TEST(merged_shards_equal_one_process) {
    generate(4);
    shell_ok(RUN "--tracks --qa -o single && for i in 0 1 2; do " RUN
                 "--tracks --qa --shard $i/3 -o part$i || exit; done");
    shell_ok("test -f part0/tracks.3.npz && tpctrack merge -o joined part2 part0 part1");
    assert_same_results("single", "joined");
    shell_fails("tpctrack merge -o bad part1", 2, "missing events: 0, 2-3.");
    shell_fails("tpctrack merge -o bad part0 part1 part0", 2,
                "duplicate events: 0, 3; the first is in both part0 and part0; missing events: 2");
    ASSERT_CONTAINS(shell_ok("tpctrack merge --partial -o some part0 part1").err, "missing events: 2");
    shell_fails(RUN "--shard 1/3 -o part0", 2, "give each shard a folder of its own");
    shell_fails(RUN "--tracks --qa --shard 2/3 --set dedx=0 -o part2 && tpctrack merge -o bad part?", 2,
                "they differ in 'settings'");
    ck_assert(!path_exists("bad"));
}

START_TEST(more_shards_than_events_are_no_obstacle) {
    generate(1);
    shell_ok(RUN "--qa -o single && for i in 0 1; do PMI_RANK=$i PMI_SIZE=2 " RUN
                 "--qa --shard auto -o parts || exit; done");
    shell_ok("test -f parts/shard.1/run.json && tpctrack merge -o joined parts");
    assert_same_results("single", "joined");
}

START_TEST(a_killed_shard_skips_its_finished_events) {
    generate(2);
    /* A slow second event leaves time for the kill. */
    shell_ok(
        "mv data/event.1.dump small && tpctrack generate slow --preset demo && mv slow/event.0.dump data/event.1.dump");
    const char *options = "--shard 0/1 --warmup 30 --tracks -o out";
    ck_assert_int_eq(signal_run(options, "out/.finished/0", "KILL").status, 128 + SIGKILL);
    ck_assert(!path_exists("out/run.json"));
    shell_ok("mv small data/event.1.dump && ln out/.finished/0/tracks.0.npz saved.npz");
    ASSERT_CONTAINS(shell_ok(RUN "%s", options).err, "with 1 of 2 events already finished");
    ck_assert_str_eq(shell_ok("test saved.npz -ef out/tracks.0.npz && ls -A out | xargs").out,
                     "collisions.0.npz collisions.1.npz run.json tracks.0.npz tracks.1.npz\n");
    shell_ok(RUN "--tracks -o single && diff -r -x run.json single out");
    ASSERT_CONTAINS(shell_ok(RUN "%s", options).out, "already finished");
    ASSERT_CONTAINS(shell_ok("touch -d 2001-01-01 data/settings.dump && " RUN "%s", options).out, "Events: 2");
}

static void assert_shard(const char *variables, int index, int count, int local_rank) {
    clearenv();
    String list = string_format("%s", variables);
    for (char *name = strtok(list.text, "="); name; name = strtok(NULL, "=")) setenv(name, strtok(NULL, " "), 1);
    TpcError error;
    Shard shard;
    const bool found = shard_parse("auto", &shard, &error) && shard_join_array(&shard, "parts", &error);
    ck_assert_msg(found == (count > 0), "%s", variables);
    if (count)
        ck_assert_msg(shard.index == index && shard.count == count && shard.local_rank == local_rank, "%s", variables);
}

#define SRUN "SLURM_PROCID=5 SLURM_STEP_NUM_TASKS=8 SLURM_LOCALID=1 "
#define ARRAY "SLURM_ARRAY_TASK_ID=3 SLURM_ARRAY_TASK_MIN=1 SLURM_ARRAY_TASK_MAX=4 "

#define JOB_3_ALONE "SLURM_ARRAY_TASK_ID=3 SLURM_ARRAY_TASK_MIN=3 SLURM_ARRAY_TASK_MAX=3 SLURM_ARRAY_TASK_COUNT=1 "

START_TEST(shards_come_from_the_launcher) {
    assert_shard(SRUN, 5, 8, 1);
    assert_shard(SRUN "OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=3 OMPI_COMM_WORLD_LOCAL_RANK=2", 2, 3, 2);
    assert_shard(ARRAY "SLURM_ARRAY_TASK_COUNT=3", 0, 0, 0);
    assert_shard(ARRAY "SLURM_ARRAY_TASK_COUNT=4", 2, 4, 0);
    assert_shard(SRUN ARRAY "SLURM_ARRAY_TASK_COUNT=4", 21, 32, 1);
    /* Submitted again: with gaps, alone, and with another number of tasks. */
    assert_shard(SRUN ARRAY "SLURM_ARRAY_TASK_COUNT=3", 21, 32, 1);
    assert_shard(SRUN JOB_3_ALONE, 21, 32, 1);
    assert_shard(JOB_3_ALONE, 0, 0, 0);
    assert_shard("SLURM_PROCID=0 SLURM_NTASKS=8", 0, 0, 0); /* a batch script without srun */
    assert_shard("PMI_RANK=2 PMI_SIZE=2", 0, 0, 0);
}

START_TEST(a_job_that_is_submitted_again_does_its_own_part) {
    generate(2);
    shell_ok("SLURM_ARRAY_TASK_ID=2 SLURM_ARRAY_TASK_MIN=2 SLURM_ARRAY_TASK_MAX=3 SLURM_ARRAY_TASK_COUNT=2 " RUN
             "--tracks --shard auto -o parts");
    shell_ok(JOB_3_ALONE RUN "--tracks --shard auto -o parts && tpctrack merge -o joined parts && " RUN
                             "--tracks -o single");
    assert_same_results("single", "joined");
    shell_fails("rm parts/.slurm-array.json && " JOB_3_ALONE RUN "--tracks --shard auto -o parts", 2,
                "holds the results of shard 0/2");
}

START_TEST(a_saved_event_has_sparse_sums_and_no_report) {
    generate(2);
    shell_fails("truncate -s 100 data/event.1.dump && " RUN "--qa --shard 0/1", 2, "event 1");
    ck_assert_str_eq(shell_ok("ls out/.finished/0 | xargs").out,
                     "objects.0.npz particles.0.npz qa-sparse-sums.npz run.json\n");
    shell_ok("test $(wc -c <out/.finished/0/qa-sparse-sums.npz) -lt 1000000");
}

SUITE(run, a_job_that_is_submitted_again_does_its_own_part, a_saved_event_has_sparse_sums_and_no_report,
      the_record_describes_the_track_files, the_table_has_medians_of_sums_over_events,
      frame_times_are_scaled_to_the_reference_frame, overlap_and_preloading_change_no_result,
      refit_keeps_the_hits_of_the_named_event, refit_tells_of_tracks_from_another_event,
      the_tables_hold_what_the_track_file_does, empty_events_and_odd_names_are_no_obstacle,
      a_bad_event_ends_the_run_or_is_left_out, a_lack_of_resources_exits_with_3,
      an_interrupt_leaves_earlier_results_alone, merged_shards_equal_one_process,
      more_shards_than_events_are_no_obstacle, a_killed_shard_skips_its_finished_events, shards_come_from_the_launcher)
