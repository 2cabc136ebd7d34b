/* Stepping through what a setting changed and through suspects, and undoing. */
#include "tests/support/helpers.h"

#ifdef TPC_HAS_DISPLAY
#include "tests/support/picture.h"

static size_t earlier_vertices(const Viewer *viewer) { return mesh_size(&viewer->focus.parts[FOCUS_EARLIER].lines); }

START_TEST(a_setting_is_stepped_through_and_undone) {
    Sample sample;
    sample_generate("");
    sample_open(&sample, "sample");
    Viewer *viewer = sample.viewer;
    const uint64_t hash = tpc_tracks_hash(viewer->index.tracks);
    sample_run(&sample, "set min_hits=140");
    const String header = viewer_settings_phrase(viewer);
    ASSERT_CONTAINS(header.text, "min_hits=140");
    const uint32_t worse = count_changes(&viewer->changes, WORSE);
    ck_assert_uint_gt(worse, 1);
    viewer_key(viewer, 'W');
    const uint32_t first = viewer->diagnosis.particle;
    for (uint32_t i = 0; i < worse; i++) {
        ASSERT_CONTAINS(viewer->diagnosis.remark.text, "Worse: ");
        ck_assert_uint_gt(earlier_vertices(viewer), 0);
        viewer_key(viewer, 'n');
        ck_assert((viewer->diagnosis.particle == first) == (i == worse - 1));
    }
    viewer_key(viewer, 'U');
    ck_assert_uint_eq(tpc_tracks_hash(viewer->index.tracks), hash);
    ck_assert_uint_eq(count_changes(&viewer->changes, BETTER), worse);
    ASSERT_CONTAINS(viewer->diagnosis.remark.text, "Better: it is found");
    ck_assert(!*viewer_settings_phrase(viewer).text);
    viewer_key(viewer, 'U');
    ASSERT_CONTAINS(viewer->message.text, "no change of a setting to undo");
    sample_close(&sample);
}
END_TEST

START_TEST(an_earlier_run_stays_the_baseline_without_truth) {
    Sample sample;
    TpcError error;
    sample_generate("");
    shell_ok("tpctrack run sample --count 1 --tables -o tables && rm tables/truth.0.npz");
    shell_ok("tpctrack run tables/clusters.0.npz --tracks -o before");
    sample_open(&sample, "tables/clusters.0.npz");
    Viewer *viewer = sample.viewer;
    const uint64_t tracks = viewer->index.tracks->count;
    sample_run(&sample,
               "against before; set follow_across_sectors=0; set rebuild=0; set merge_chi2=0; select suspects:2");
    ck_assert_uint_eq(viewer->diagnosis.tracks.count, 2);
    viewer_key(viewer, 'n');
    const String name = viewer_entry_name(viewer);
    ck_assert_str_eq(name.text, "suspects:3");

    sample_run(&sample, "set min_score=1000; select changed; view flat; view xy");
    ck_assert_uint_eq(viewer->changes.count, tracks);
    ASSERT_CONTAINS(viewer->diagnosis.remark.text, "it is gone");
    ck_assert_uint_gt(earlier_vertices(viewer), 0);
    ASSERT_OK(viewer_paint(viewer, WIDTH, HEIGHT, 1, &error));
    sample_close(&sample);
}
END_TEST

SUITE(stepping, a_setting_is_stepped_through_and_undone, an_earlier_run_stays_the_baseline_without_truth)
#else
Suite *stepping_suite(void) { return suite_create("stepping"); }
#endif
