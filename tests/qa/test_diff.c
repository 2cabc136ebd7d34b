/* diff names the first stage, object and field that differ. */
#include "tests/support/helpers.h"

#include "io/npz/track_file.h"
#include "io/output.h"
#include "qa/stages.h"
#include "tests/support/qa_toy.h"

static void dump(const Toy *toy, const char *folder) {
    TpcError error;
    write_record(folder, "chip", 400, 1, 1);
    ASSERT_OK(stages_write(stages_path(folder, 0).text, &toy->event.tpc, &toy->result, &error));
    ASSERT_OK(track_file_write(path_join(folder, "tracks.0.npz").text, &toy->result.tracks, NULL, &error));
}

static Toy *dumped_toy(void) {
    static TpcMergePair pairs[4] = {[3].kind = TPC_MERGE_LOOPER_LEGS};
    static TpcCandidate candidates[2];
    Toy *toy = toy_create(4, false);
    TpcHistory *history = &toy->result.history;
    history->pairs = pairs, history->pair_count = COUNT_OF(pairs);
    history->candidates = candidates, history->candidate_count = COUNT_OF(candidates);
    for (uint32_t i = 0; i < 3; i++) {
        toy_track(toy, &history->seeds, i, 0, 10);
        toy_track(toy, &history->sector_tracks, i, 0, 50);
        toy_track(toy, &history->collected, i, 0, 80);
        toy_track(toy, &toy->result.tracks, i, 0, TOY_ROWS);
    }
    dump(toy, "a");
    return toy;
}

static void assert_diff(const Toy *toy, const char *expected) {
    if (toy) dump(toy, "b");
    const Outcome outcome = shell("tpctrack diff a b");
    ck_assert_int_eq(outcome.status, 1);
    ASSERT_CONTAINS(outcome.out, expected);
}

/* Each change is earlier in the chain than the last, so it takes over. */
START_TEST(the_earliest_difference_is_named) {
    Toy *toy = dumped_toy();
    TpcHistory *history = &toy->result.history;
    ck_assert_str_eq(shell_ok("tpctrack diff a a").out, "No difference in any stage.\n");
    history->pairs[3].chi2 = 2;
    assert_diff(toy, "stage leg links, pair 0, chi2: 0 in A, 2 in B");
    toy_track(toy, &toy->result.tracks, 3, 0, 20);
    assert_diff(toy, "event 0, stage fit, track 3, number of hits: absent in A, 20 in B\n");
    toy->result.tracks.x[2] = 84, toy->result.tracks.param[5 + 3] = -0.0F;
    assert_diff(toy, "stage fit, track 1, param[tgl]: 0 in A, -0 in B");
    history->candidates[1].cluster = TPC_NONE;
    assert_diff(toy, "stage candidates, candidate 1, cluster: 0 in A, none in B");
    history->collected.hit_offset[2]--;
    assert_diff(toy, "stage collected tracks, collected track 1, number of hits: 80 in A, 79 in B");
    history->pairs[2].gap = -3;
    assert_diff(toy, "stage merge links, pair 2, gap: 0 in A, -3 in B");
    history->sector_tracks.cov[2 * 15 + 1] = 0.5F;
    assert_diff(toy, "stage sector tracks, sector track 2, cov[1]: 0 in A, 0.5 in B");
    history->seeds.hit_cluster[14] = 7;
    assert_diff(toy, "stage seeds, seed 1, hit_cluster of its hit 4: 17 in A, 7 in B");
    history->link[399] = 5;
    assert_diff(toy, "event 0, stage links, cluster 399, link: 0 in A, 5 in B\n  later stages that differ: seeds, "
                     "sector tracks, merge links, collected tracks, candidates, fit, leg links\n");
    toy_destroy(toy);
}
END_TEST

START_TEST(without_dumps_it_takes_track_files_and_then_hashes) {
    Toy *toy = dumped_toy();
    toy->result.tracks.chi2[2] = 3;
    dump(toy, "b");
    shell_ok("rm b/stages.0.npz");
    assert_diff(NULL, "stage fit, track 2, chi2: 0 in A, 3 in B\nRun both with --dump-stages");
    ASSERT_CONTAINS(shell_ok("rm b/tracks.0.npz; tpctrack diff a b").out, "No difference in the tracks' hashes");
    shell_ok("sed -i s/00ff/00fe/ b/run.json");
    assert_diff(NULL, "event 0: the tracks' hashes differ");
    write_record("b", "chip", 401, 1, 1);
    assert_diff(NULL, "event 0, input: the clusters differ (400 in A, 401 in B)");
    shell_ok("sed -i 's/\"index\": 0/\"index\": 4/' b/run.json");
    assert_diff(NULL, "event 0 is only in A\nevent 4 is only in B");
    toy_destroy(toy);
}
END_TEST

START_TEST(a_damaged_dump_is_bad_input) {
    toy_destroy(dumped_toy());
    const Outcome outcome = shell("cp -r a b; truncate -s 1000 b/stages.0.npz; tpctrack diff a b");
    ck_assert_int_eq(outcome.status, 2);
    ASSERT_CONTAINS(outcome.err, "b/stages.0.npz");
    ck_assert_int_eq(shell("tpctrack diff a missing").status, 2);
}
END_TEST

START_TEST(other_clusters_from_the_same_digits_are_a_stage) {
    shell_ok(
        "tpctrack generate data --preset full-demo --collisions 1 --as digits && tpctrack run data --dump-stages -o a");
    shell_ok("tpctrack run data --dump-stages --set cluster_threshold=8 -o b");
    assert_diff(NULL, "event 0, stage clusters, cluster ");
    shell_ok("rm b/stages.0.npz");
    assert_diff(NULL, "event 0, stage clusters, their number: ");
}
END_TEST

START_TEST(events_that_neither_run_tracked_are_not_equal) {
    shell_ok("tpctrack generate data --collisions 1 --dndeta 5 --events 2 && truncate -s 100 data/event.0.dump");
    ASSERT_CONTAINS(shell_ok("tpctrack run data --continue-on-error -o a; tpctrack diff a a").out,
                    "event 0 is not compared");
    shell_fails("tpctrack run data --count 1 --continue-on-error -o a; tpctrack diff a a", 2, "nothing to compare");
}
END_TEST

SUITE(diff, other_clusters_from_the_same_digits_are_a_stage, events_that_neither_run_tracked_are_not_equal,
      the_earliest_difference_is_named, without_dumps_it_takes_track_files_and_then_hashes, a_damaged_dump_is_bad_input)
