/* The fates of clusters, and what the setting remove_clusters leaves in the block. */
#include <math.h>
#include <stdlib.h>

#include "tests/support/blocks.h"
#include "tests/support/helpers.h"
#include "tests/support/sketch.h"

static const Flight STIFF = {.phi = 10 * DEGREE, .tgl = 0.3, .qpt = 0.5, .time0 = 100};

/* The share of a particle's clusters, between two arcs, that have this fate. */
static double share_with(const TpcResult *result, int particle, double from, double to, TpcClusterFate fate) {
    int all = 0, with_fate = 0;
    for (int i = 0; i < sketch.mark_count; i++) {
        const Mark *mark = &sketch.marks[i];
        if (mark->particle != particle || mark->arc < from || mark->arc > to) continue;
        all++;
        with_fate += result->cluster_fate[i] == fate;
    }
    ck_assert_int_gt(all, 0);
    return (double)with_fate / all;
}

START_TEST(a_looper_keeps_its_first_leg_unless_it_is_below_50_mev) {
    sketch_begin();
    const int stiff = sketch_fly(STIFF), looper = sketch_fly(looper_around(170, 90 * DEGREE, 50, 20, 0.1, 2)),
              slow = sketch_fly(looper_around(170, 210 * DEGREE, 25, 20, 0.2, 2));
    const TpcResult *result = sketch_track();
    ck_assert(share_with(result, stiff, 0, INFINITY, TPC_FATE_PROTECTED) == 1);
    ck_assert(share_with(result, looper, 0.1 * 50 * M_PI, 0.9 * 50 * M_PI, TPC_FATE_PROTECTED) == 1);
    ck_assert(share_with(result, looper, 1.1 * 50 * M_PI, INFINITY, TPC_FATE_USELESS) > 0.98);
    ck_assert(share_with(result, slow, 0, INFINITY, TPC_FATE_USELESS) > 0.98);
}

/* Two strays, 3 cm apart in z, so many cm beside a mark. They count as this particle. */
static void add_crowd(Mark mark, double beside, int particle) {
    sketch_add_beside(&mark, beside, 0)->particle = particle;
    sketch_add_beside(&mark, beside, 3)->particle = particle + 1;
}

START_TEST(crowds_are_useless_unless_they_are_near_a_track_or_in_the_innermost_rows) {
    enum { APART = 10, BESIDE_HIT = 20, IN_GAP = 30, BEYOND_END = 40, INNERMOST = 50, ALONE = 60 };
    sketch_begin();
    const int track = sketch_fly(STIFF);
    add_crowd(*sketch_mark(track, 30), 6, APART);
    add_crowd(*sketch_mark(track, 50), 1.4, BESIDE_HIT);
    add_crowd(*sketch_mark(track, 80), 1.4, IN_GAP);
    add_crowd(*sketch_mark(track, 145), 1.3, BEYOND_END);
    add_crowd(*sketch_mark(track, 5), 6, INNERMOST);
    sketch_add_beside(sketch_mark(track, 100), 6, 0)->particle = ALONE;
    sketch_erase(track, 79, 81);
    sketch_erase(track, 143, TPC_ROWS - 1);
    const TpcResult *result = sketch_track();
    const struct {
        int particle;
        TpcClusterFate fate;
    } expected[] = {
        {APART, TPC_FATE_USELESS},          {APART + 1, TPC_FATE_USELESS},    {BESIDE_HIT, TPC_FATE_PROTECTED},
        {BESIDE_HIT + 1, TPC_FATE_USELESS}, {IN_GAP, TPC_FATE_PROTECTED},     {IN_GAP + 1, TPC_FATE_USELESS},
        {BEYOND_END, TPC_FATE_PROTECTED},   {INNERMOST, TPC_FATE_UNATTACHED}, {ALONE, TPC_FATE_UNATTACHED}};
    for (int i = 0; i < COUNT_OF(expected); i++)
        ck_assert_msg(share_with(result, expected[i].particle, -INFINITY, INFINITY, expected[i].fate) == 1,
                      "stray %d has another fate", expected[i].particle);
}

/* The block's clusters are those of the event whose fate comes before `first_removed`. */
static void assert_block_lacks(const TpcResult *result, TpcClusterFate first_removed) {
    TpcCluster *kept = calloc(result->cluster_count, sizeof *kept);
    TpcEvent expected = {.clusters = kept};
    uint32_t count = 0;
    for (int plane = 0; plane < TPC_PLANES; expected.plane_start[++plane] = count)
        for (uint32_t i = trial.event->plane_start[plane]; i < trial.event->plane_start[plane + 1]; i++)
            if (result->cluster_fate[i] < first_removed) kept[count++] = trial.event->clusters[i];
    ck_assert_uint_eq(result->removed_clusters, result->cluster_count - count);
    TpcError error;
    TpcTracker *tracker = tpc_tracker_create(&(TpcTrackerOptions){.backend = TPC_BACKEND_CPU}, &error);
    const TpcEvent block = {.input = TPC_INPUT_COMPRESSED, .compressed = result->compressed};
    const TpcResult *decoded = tpc_find_clusters(tracker, &trial.detector, NULL, &block, 0, &error);
    ck_assert_ptr_nonnull(decoded);
    assert_same_clusters(decoded->clusters, &expected, true);
    tpc_tracker_destroy(tracker);
    free(kept);
}

START_TEST(the_block_lacks_just_the_clusters_whose_fate_says_so) {
    static const TpcClusterFate FIRST_REMOVED[] = {
        [REMOVE_NONE] = TPC_FATE_COUNT, [REMOVE_USELESS] = TPC_FATE_USELESS, [REMOVE_UNATTACHED] = TPC_FATE_UNATTACHED};
    SimOptions options = sim_preset(SIM_DEMO);
    options.collisions = 1;
    options.dndeta = 25;
    trial_begin_generated(options);
    trial_set("compress", 1);
    int64_t removed = -1;
    for (int removal = REMOVE_NONE; removal <= REMOVE_UNATTACHED; removal++) {
        trial_set("remove_clusters", removal);
        trial.want = TPC_WANT_CLUSTER_OWNERS;
        const TpcResult *result = trial_track();
        assert_block_lacks(result, FIRST_REMOVED[removal]);
        ck_assert_int_gt(result->removed_clusters, removed);
        removed = result->removed_clusters;
        trial.want = 0;
        const TpcCompressed unasked = trial_track()->compressed;
        ck_assert_uint_eq(unasked.size, result->compressed.size);
        ck_assert_mem_eq(unasked.bytes, result->compressed.bytes, unasked.size);
    }
}

SUITE(removal, a_looper_keeps_its_first_leg_unless_it_is_below_50_mev,
      crowds_are_useless_unless_they_are_near_a_track_or_in_the_innermost_rows,
      the_block_lacks_just_the_clusters_whose_fate_says_so)
