/* The entropy of compressed clusters, and the figures of removal. */
#include <math.h>
#include <stdlib.h>

#include "qa/entropy.h"
#include "qa/results.h"
#include "tests/support/blocks.h"
#include "tests/support/helpers.h"

#define SAMPLE "'" SOURCE_FOLDER "/testdata/sample'"
#define ONLINE " --backend cpu --set compress=1 --set remove_clusters=useless"

/* Each row has one loose cluster, and so its count costs nothing. */
static void add_loose(Entropy *entropy, uint8_t flags) {
    const Block block = block_create((BlockHead){.loose = TPC_PLANES, .mode = ALL_MODES});
    for (uint32_t i = 0; i < TPC_PLANES; i++) {
        block.arrays.loose_in_plane[i] = 1;
        block.arrays.time_code[i] = i * 3000;
        block.arrays.loose_q_total[i] = block.arrays.loose_q_max[i] = (uint16_t)(i % 4);
        block.arrays.loose_flags[i] = flags;
    }
    TpcError error;
    ASSERT_OK(entropy_add_block(entropy, block.head, TPC_PLANES, &error));
    free(block.head);
}

START_TEST(pairs_count_once_and_events_share_their_histograms) {
    TpcError error;
    Entropy *entropy = entropy_create(&error), *joined = entropy_create(&error);
    add_loose(entropy, 0);
    ck_assert_double_eq_tol(entropy_bits(entropy) / TPC_PLANES, log2(TPC_PLANES) + 2, 1e-3);
    ASSERT_OK(entropy_write(entropy, "first.npz", &error));
    add_loose(entropy, 1);
    ck_assert_double_eq_tol(entropy_bits(entropy) / (2 * TPC_PLANES), log2(TPC_PLANES) + 3, 1e-3);
    add_loose(joined, 1);
    ASSERT_OK(entropy_add_file(joined, "first.npz", &error));
    ck_assert(entropy_bits(joined) == entropy_bits(entropy));
    entropy_destroy(entropy);
    entropy_destroy(joined);
}

START_TEST(the_run_prints_what_qa_records_and_compare_guards_it) {
    const String out =
        string_format("%s", strstr(shell_ok("tpctrack run " SAMPLE ONLINE " --qa --entropy -o base").out, "Combined"));
    json_t *qa = json_load_file("base/qa.json", 0, NULL);
    const json_t *figures = json_object_get(qa, "tracks");
    const double kept = qa_value(json_object_get(figures, "entropy_per_kept")).value,
                 original = qa_value(json_object_get(figures, "entropy_per_original")).value;
    ASSERT_CONTAINS(out.text, string_format("%.2f bits for each kept cluster and %.2f for", kept, original).text);
    ck_assert_double_eq_tol(100 * (1 - original / kept), qa_value(json_object_get(figures, "clusters_useless")).value,
                            0.01);
    json_decref(qa);
    shell_ok("tpctrack run " SAMPLE ONLINE " --set remove_clusters=off --qa -o all");
    ck_assert_int_eq(shell("tpctrack compare base all > verdict").status, 1);
    shell_ok("grep entropy_per_original verdict | grep -qi worse");
    ASSERT_CONTAINS(shell_ok("tpctrack run " SAMPLE " --set remove_clusters=useless").err, "removes nothing without");
    shell_fails("tpctrack run " SAMPLE " --entropy", 2, "--set compress=1");
}

START_TEST(shards_give_the_entropy_of_one_run) {
    shell_ok("tpctrack generate data --preset demo --events 2 --collisions 1 && tpctrack run data --entropy -o "
             "whole" ONLINE);
    for (int shard = 0; shard < 2; shard++)
        shell_ok("tpctrack run data --entropy --shard %d/2 -o part%d" ONLINE, shard, shard);
    ASSERT_CONTAINS(shell_ok("tpctrack merge part0 part1 -o merged").out, "Combined entropy");
    shell_ok("cmp whole/entropy.npz merged/entropy.npz");
}

SUITE(entropy, pairs_count_once_and_events_share_their_histograms, the_run_prints_what_qa_records_and_compare_guards_it,
      shards_give_the_entropy_of_one_run)
