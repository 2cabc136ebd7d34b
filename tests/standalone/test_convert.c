/* tpctrack convert. */
#include <stdlib.h>

#include "io/dataset.h"
#include "io/o2/settings_file.h"
#include "tests/support/blocks.h"
#include "tests/support/dumps.h"
#include "tests/support/helpers.h"

#define CONVERT(arguments) shell_ok("tpctrack convert --backend cpu " arguments)

static Event read_event(const char *path, int index) {
    TpcError error;
    DataSet data;
    Event event;
    ASSERT_OK(dataset_open(&data, path, &error));
    ASSERT_OK(dataset_read(&data, index, READ_TRUTH | READ_TRD, NULL, &event, &error));
    dataset_close(&data);
    return event;
}

static DumpSettings read_settings(const char *folder) {
    size_t size;
    char *bytes = read_file(path_join(folder, "settings.dump").text, &size);
    DumpSettings settings = {0};
    ck_assert_uint_le(size, sizeof(uint64_t) + sizeof settings);
    memcpy(&settings, bytes + sizeof(uint64_t), size - sizeof(uint64_t));
    free(bytes);
    return settings;
}

/* Clusters, in their order, and the particles that they name. */
static void assert_same_truth(const char *before, const char *after) {
    Event old = read_event(before, 0), new = read_event(after, 0);
    const uint32_t count = event_clusters(&old);
    ck_assert(count > 0 && event_clusters(&new) == count && old.truth.label_start && new.truth.label_start);
    ck_assert_mem_eq(new.tpc.clusters, old.tpc.clusters, count * sizeof(TpcCluster));
    ck_assert_mem_eq(new.truth.label_start, old.truth.label_start, (count + 1) * sizeof(uint32_t));
    ck_assert_mem_eq(new.truth.labels, old.truth.labels, old.truth.label_start[count] * sizeof(uint32_t));
    ck_assert(new.truth.particle_count == old.truth.particle_count && !new.truth.particles == !old.truth.particles);
    ck_assert_uint_eq(new.truth.background_count, old.truth.background_count);
    for (uint32_t i = 0; old.truth.particles && i < old.truth.particle_count; i++)
        REQUIRE(new.truth.particles[i].px == old.truth.particles[i].px);
    event_free(&old);
    event_free(&new);
}

static void assert_shortened(const char *before, const char *after, int index) {
    Event old = read_event(before, index), new = read_event(after, index);
    ck_assert_uint_gt(event_clusters(&old), 1000);
    assert_same_clusters(&new.tpc, &old.tpc, true);
    ck_assert(!new.truth.label_start &&new.tpc.trd.tracklet_count == old.tpc.trd.tracklet_count);
    event_free(&old);
    event_free(&new);
}

START_TEST(clusters_are_compressed_and_come_back) {
    shell_ok("tpctrack generate toy --events 2 --collisions 1 --dndeta 20 --trd --bz 2");
    ASSERT_CONTAINS(CONVERT("toy --to compressed -o packed").err, "the truth is left out");
    CONVERT("packed --to clusters -o back");
    assert_shortened("toy", "back", 0);
    assert_shortened("toy", "back", 1);
    shell_ok("cmp toy/settings.dump back/settings.dump");

    const DumpSettings settings = read_settings("packed");
    Event event = read_event("packed", 1);
    const BlockHead head = block_head(event.tpc.compressed.bytes);
    ck_assert(settings.compressed && !settings.needs_cluster_finder && event.tpc.trd.tracklet_count > 0);
    ck_assert(head.strands > 0 && head.bz == 2 && head.frame_bins == settings.frame_bins);
    event_free(&event);
    shell_ok("for form in packed back; do tpctrack run $form --backend cpu --tracks -o $form.out || exit; done && "
             "cmp packed.out/tracks.1.npz back.out/tracks.1.npz");
    ASSERT_CONTAINS(shell_ok("tpctrack run toy --backend cpu --set compress=1").out, "of the clusters along tracks");
    ASSERT_CONTAINS(shell_ok("tpctrack run toy --set compress=1 --set remove_clusters=unattached").out, "Removed: ");
    ASSERT_CONTAINS(shell_ok("tpctrack convert toy --to compressed -o fewer --set remove_clusters=unattached").out,
                    "Removed: ");
}

START_TEST(digits_go_through_pages_clusters_and_compressed_clusters) {
    shell_ok("tpctrack generate digits --preset full-pp --collisions 2 --as digits");
    CONVERT("digits --to pages -o pages");
    CONVERT("pages --to clusters -o clusters");
    CONVERT("clusters --to compressed -o packed");
    CONVERT("packed --to clusters -o back");
    assert_shortened("clusters", "back", 0);

    /* Every short cut gives the same bytes, the truth included. */
    CONVERT("digits --to clusters -o direct");
    CONVERT("pages --to compressed -o packed2");
    CONVERT("pages --to pages -o pages2");
    assert_same_truth("direct", "clusters");
    shell_ok("cmp packed/event.0.dump packed2/event.0.dump && diff -r pages pages2");
    shell_ok("tpctrack generate own --preset full-pp --collisions 2 --as pages && diff -r -x '*.json' own pages");
    ck_assert(read_settings("pages").needs_cluster_finder && !read_settings("clusters").needs_cluster_finder);

    shell_ok("head -c 100 pages/tpczslinkmapping.dump >digits/tpczslinkmapping.dump");
    shell_fails("tpctrack convert digits --to pages -o new", 2, "tpczslinkmapping.dump, offset");
}

/* O2's digits, with the detector's wiring and gains that differ from pad to pad. */
START_TEST(o2s_digits_become_pages_that_give_o2s_clusters) {
    shell_ok(
        "mkdir digits && cd digits && take() { ln -s '%s'/raw/$1.dump.gz $2.dump.gz; } && take hard-digits event.0 "
        "&& take hard-settings settings && take tpcpadgaincalib-hard tpcpadgaincalib && take tpczslinkmapping "
        "tpczslinkmapping",
        o2_samples());
    CONVERT("digits --to pages -o pages");
    CONVERT("pages --to clusters -o clusters");
    shell_ok(
        "for name in tpczslinkmapping tpcpadgaincalib; do zcmp digits/$name.dump.gz pages/$name.dump || exit; done");
    Event ours = read_event("clusters", 0);
    Event theirs = read_event(path_join(o2_samples(), "raw/hard-pages234-clusters.dump.gz").text, 0);
    assert_same_clusters(&ours.tpc, &theirs.tpc, false);
    ck_assert(ours.truth.label_start);
    event_free(&ours);
    event_free(&theirs);
}

START_TEST(clusters_keep_their_truth_whatever_its_form) {
    shell_ok("mkdir o2 cartesian");
    write_settings("o2/settings.dump", 5, 1000, 0);
    write_labelled_event("o2/event.0.dump");
    write_mc_file("o2/mc.0.dump");
    write_settings("cartesian/settings.dump", 5, 0, 0);
    write_toy_event("cartesian/event.0.dump");
    write_text("table.csv", "sector,row,pad,time,label\n4,1,35.25,402.5,17\n4,0,35,401,3\n4,2,35,400,\n");
    shell_ok("tpctrack generate toy --collisions 2 --dndeta 5 --trd");
    static const char *const SETS[] = {"o2", "cartesian", "table.csv", "toy"};
    for (int i = 0; i < COUNT_OF(SETS); i++) {
        shell_ok("tpctrack convert %s --backend cpu --to clusters -o new%d", SETS[i], i);
        assert_same_truth(SETS[i], string_format("new%d", i).text);
    }
    ck_assert_int_eq(read_settings("new2").frame_bins, LONGEST_FRAME);
    shell_ok("cmp toy/event.0.dump new3/event.0.dump && cmp toy/trdlabels.0.dump new3/trdlabels.0.dump");
}

START_TEST(one_gzipped_event_becomes_a_data_set_with_its_calibration) {
    shell_ok("mkdir old && echo any bytes | tee plain | gzip >old/trdgeometry.dump.gz");
    write_settings("old/settings.dump", 5, 1000, 350);
    write_labelled_event("old/event.7.dump");
    shell_ok("gzip old/event.7.dump");
    CONVERT("old/event.7.dump.gz --to clusters --bz -2 -o new");
    ck_assert_str_eq(shell_ok("cmp plain new/trdgeometry.dump && LC_ALL=C ls -A new").out,
                     "dEdxCalibContainer.dump\nevent.0.dump\nsettings.dump\ntpctransform.dump\ntpctransformhelper."
                     "dump\ntrdgeometry.dump\n");
    const DumpSettings settings = read_settings("new");
    ck_assert(settings.bz == -2 && settings.frame_bins == 1000 && settings.time_cut == 350);
}

START_TEST(what_is_impossible_is_refused_and_leaves_nothing) {
    shell_ok("tpctrack generate toy --events 2 --collisions 1 --dndeta 5 && cp -r toy copy");
    CONVERT("toy --to compressed -o packed");
    shell_fails("tpctrack convert toy --to pages -o new", 2, "event 0: it holds clusters");
    shell_fails("tpctrack convert packed --to pages -o new", 2, "it holds compressed clusters");
    shell_fails("tpctrack convert toy -o new", 2, "--to is missing");
    shell_fails("tpctrack convert toy --to clusters", 2, "-o is missing");
    shell_fails("tpctrack convert toy --to compressed -o toy", 2, "toy already has dEdxCalibContainer.dump");
    shell_ok("diff -r toy copy && truncate -s -9 toy/event.1.dump");
    shell_fails("tpctrack convert toy --backend cpu --to clusters -o new", 2, "event.1.dump, offset");
    ck_assert(!path_exists("new"));
}

Suite *convert_suite(void) {
    Suite *suite = suite_create("convert");
    TCase *all = add_case(suite);
    ADD_TESTS(all, clusters_are_compressed_and_come_back, digits_go_through_pages_clusters_and_compressed_clusters,
              clusters_keep_their_truth_whatever_its_form, one_gzipped_event_becomes_a_data_set_with_its_calibration,
              what_is_impossible_is_refused_and_leaves_nothing);
    if (o2_samples()) ADD_TESTS(all, o2s_digits_become_pages_that_give_o2s_clusters);
    return suite;
}
