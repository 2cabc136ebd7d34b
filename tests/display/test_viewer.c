/* Commands, keys and panels on a tracked sample, without GL. */
#include "tests/support/helpers.h"

#ifdef TPC_HAS_DISPLAY
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "display/ui/flat.h"
#include "io/text/config.h"
#include "tests/support/picture.h"

static const char BREAK_MERGES[] = "set follow_across_sectors=0; set rebuild=0; set merge_chi2=0";

static void type(Sample *sample, const char *keys) {
    TpcError error;
    for (; *keys; keys++) {
        viewer_key(sample->viewer, (unsigned char)*keys);
        ASSERT_OK(viewer_paint(sample->viewer, WIDTH, HEIGHT, 1, &error));
    }
}

static void click_button(Sample *sample, const char *command) {
    Viewer *viewer = sample->viewer;
    int found = 0;
    while (found < viewer->button_count && strcmp(viewer->buttons[found].command, command) != 0) found++;
    ck_assert_msg(found < viewer->button_count, "no button does '%s'", command);
    viewer_move(viewer, viewer->buttons[found].box.x + 2, viewer->buttons[found].box.y + 2);
    viewer_press(viewer, true);
    ck_assert(!viewer_release(viewer));
    sample_run(sample, "");
}

START_TEST(a_changed_setting_tracks_again_and_keeps_the_particle) {
    Sample sample;
    sample_generate("");
    sample_open(&sample, "sample");
    Viewer *viewer = sample.viewer;
    const uint64_t hash = tpc_tracks_hash(viewer->index.tracks);
    sample_run(&sample, BREAK_MERGES);
    type(&sample, "n");
    const uint32_t particle = viewer->diagnosis.particle;
    ck_assert_int_eq(viewer->view.panel, PANEL_MERGES);
    ASSERT_CONTAINS(viewer->diagnosis.finding.text, "limit 0). They pass with merge_chi2=");
    type(&sample, "n");
    ck_assert_uint_ne(viewer->diagnosis.particle, particle);
    type(&sample, "N/set merge_chi2=1000x\b\r");
    ck_assert_uint_eq(viewer->diagnosis.particle, particle);
    ASSERT_CONTAINS(viewer->diagnosis.finding.text, "Found");
    ASSERT_CONTAINS(viewer->message.text, " split (-");
    char line[96];
    snprintf(line, sizeof line, "set follow_across_sectors=1; set rebuild=1; set merge_chi2=%g",
             tpc_setting_info(tpc_setting_find("merge_chi2"))->initial);
    sample_run(&sample, line);
    ck_assert_uint_eq(tpc_tracks_hash(viewer->index.tracks), hash);
    const Setup *setup = &sample.setup;
    const TpcResult *plain =
        tpc_track(setup->tracker, &setup->data.detector, setup->settings, &viewer->event.tpc, 0, NULL);
    ck_assert_uint_eq(tpc_tracks_hash(&plain->tracks), hash); /* recording the history changes nothing */
    sample_close(&sample);
}
END_TEST

START_TEST(the_flat_view_follows_the_pair_that_the_diagnosis_names) {
    Sample sample;
    sample_generate("");
    sample_open(&sample, "sample");
    Viewer *viewer = sample.viewer;
    sample_run(&sample, BREAK_MERGES);
    type(&sample, "n");
    sample_run(&sample, "pair 1; view flat");
    const TpcMergePair *pair = viewer_pair(viewer, 0);
    ck_assert_uint_eq(viewer->diagnosis.pairs.items[0], viewer->diagnosis.cause.pair);
    const uint32_t first_hit = pair_hits(&viewer->index, pair, 1).items[0];
    ck_assert_int_eq(viewer->view.sector, cluster_plane(&viewer->index, first_hit) / TPC_ROWS);
    const Slab slab = focus_slab(&viewer->focus, &viewer->view, &viewer->diagnosis);
    ck_assert(slab.sectors >> viewer->view.sector & 1 && __builtin_popcountll(slab.sectors) <= 4);

    /* The two are of one particle, so the inner one arrives at the outer one's first hit. */
    const Extrapolation *path = viewer->focus.extrapolations;
    const FlatPoint hit = flat_of_cluster(&viewer->index, first_hit);
    const FlatPoint arrived = flat_of_position(viewer->index.detector, viewer->view.sector, path->sector, path->time0,
                                               path->points[path->plane_point].position);
    for (int axis = 0; axis < FLAT_AXES; axis++) ck_assert_float_eq_tol(arrived.at[axis], hit.at[axis], 2);

    const FlatWindow window = flat_window(viewer);
    const Box plot = flat_plot(viewer, FLAT_TIME);
    viewer_move(viewer, flat_x(&window, plot, hit.at[FLAT_ROW]), flat_y(&window, plot, FLAT_TIME, hit.at[FLAT_TIME]));
    viewer_pick(viewer, TPC_NONE);
    ck_assert(viewer->cluster == first_hit && !diagnosis_empty(&viewer->diagnosis));

    ck_assert(viewer->settings_changed);
    FILE *file = fopen("changed", "w");
    config_print_changed(file, sample.setup.settings);
    fclose(file);
    ck_assert_str_eq(shell_ok("cut -d' ' -f1,3 changed").out,
                     "format 2\nfollow_across_sectors 0\nmerge_chi2 0\nrebuild 0\n");
    sample_close(&sample);
}
END_TEST

START_TEST(a_click_in_the_scene_opens_a_cluster_that_shows) {
    Sample sample;
    sample_generate("");
    sample_open(&sample, "sample");
    Viewer *viewer = sample.viewer;
    const Spot spot = lonely_spot(viewer);
    viewer_move(viewer, (float)spot.x, (float)spot.y);
    ck_assert_uint_eq(viewer_cluster_at_pointer(viewer), TPC_NONE);
    sample_run(&sample, "layers +clusters");
    viewer_pick(viewer, spot.track);
    ck_assert(viewer->cluster != TPC_NONE && cluster_owner(&viewer->index, viewer->cluster) == spot.track);
    ck_assert_uint_eq(viewer->diagnosis.track, spot.track);
    sample_close(&sample);
}
END_TEST

START_TEST(a_cluster_of_raw_input_has_its_samples) {
    static const char *const FORMS[] = {"digits", "pages"};
    for (int i = 0; i < COUNT_OF(FORMS); i++) {
        Sample sample;
        shell_ok("tpctrack generate %s --preset full-pp --collisions 1 --as %s", FORMS[i], FORMS[i]);
        sample_open(&sample, FORMS[i]);
        const Viewer *viewer = sample.viewer;
        const Numbers hits = hits_of(viewer->index.tracks, 0);
        const uint32_t cluster = hits.items[hits.count / 2];
        sample_run(&sample, string_format("cluster %u", cluster).text);
        float nearest = INFINITY;
        for (int cell = 0; cell < 9; cell++)
            nearest = fminf(nearest,
                            fabsf(viewer->patch.charge[PATCH_BINS / 2 - 1 + cell / 3][PATCH_PADS / 2 - 1 + cell % 3] -
                                  (float)viewer->event.tpc.clusters[cluster].q_max));
        ck_assert_float_lt(nearest, 1);
        sample_close(&sample);
    }
}
END_TEST

START_TEST(buttons_and_the_timeline_answer_the_pointer) {
    Sample sample;
    sample_generate("");
    sample_open(&sample, "sample");
    Viewer *viewer = sample.viewer;
    click_button(&sample, "layers ~clusters");
    click_button(&sample, "cluster-colour charge");
    click_button(&sample, "view rz");
    ck_assert(viewer->view.layers >> LAYER_CLUSTERS & 1);
    ck_assert_int_eq(viewer->view.cluster_colour, PAINT_SHADE);
    ck_assert_int_eq(viewer->view.projection, VIEW_RZ);
    const Timeline *timeline = &viewer->scene.timeline;
    type(&sample, "]");
    ck_assert_double_eq(viewer->view.time, timeline->collisions[viewer->view.filter.collision].time);
    ck_assert_uint_eq(viewer->scene.shown_tracks, timeline->collisions[viewer->view.filter.collision].tracks);
    viewer_move(viewer, viewer->timeline.x + viewer->timeline.width / 2, viewer->timeline.y + 30);
    viewer_press(viewer, true);
    ck_assert(!viewer_release(viewer));
    ck_assert_double_eq_tol(viewer->view.time, (timeline->first + timeline->last - timeline->drift) / 2, 0.1);
    ck_assert_uint_eq(viewer->scene.shown_tracks, viewer->index.tracks->count);
    sample_close(&sample);
}
END_TEST

START_TEST(a_bad_command_says_why_and_changes_nothing) {
    static const char *const BAD[][2] = {{"fly", "no command 'fly'"},
                                         {"track 99999", "no track 99999"},
                                         {"only particle:99999", "no particle 99999"},
                                         {"sector 36", "from 0 to 35"},
                                         {"layers tracks,trux", "no layer 'trux'"},
                                         {"pt 2:1", "ends before it starts"},
                                         {"zoom nan", "not a number"},
                                         {"time 1e9", "not a number from"},
                                         {"collision 2", "no collision 2"},
                                         {"event 2", "event 2"},
                                         {"event previous", "event -1"},
                                         {"pair 1", "no candidate pairs"},
                                         {"set merge_chi=1", "merge_chi2"},
                                         {"set merge_chi2=-1", "merge_chi2"},
                                         {"set", "NAME=VALUE"},
                                         {"track 1.5", "whole number"}};
    Sample sample;
    sample_generate("");
    sample_open(&sample, "sample");
    View before;
    memcpy(&before, &sample.viewer->view, sizeof before);
    for (int i = 0; i < COUNT_OF(BAD); i++) {
        viewer_run(sample.viewer, BAD[i][0]);
        ck_assert_msg(sample.viewer->message_is_error, "'%s' was accepted", BAD[i][0]);
        ASSERT_CONTAINS(sample.viewer->message.text, BAD[i][1]);
        ck_assert_mem_eq(&before, &sample.viewer->view, sizeof before);
    }
    shell_ok("truncate -s 5000 sample/event.1.dump");
    viewer_run(sample.viewer, "event next");
    ASSERT_CONTAINS(sample.viewer->message.text, "event.1.dump");
    ck_assert_int_eq(sample.viewer->event.index, 0);
    sample_run(&sample, "track 0");
    sample_close(&sample);
}
END_TEST

/* Every key is a command that exists, whatever the data lack, and no two bindings have one key. */
static void press_every_key(const char *dataset, const char *first) {
    Sample sample;
    bool bound[256] = {0};
    sample_open(&sample, dataset);
    for (int i = 0; i < LAYER_COUNT; i++) bound[(int)LAYERS[i].key] = true;
    sample_run(&sample, first);
    for (const Binding *binding = BINDINGS; !bindings_end(binding); binding++)
        for (int i = 0; i < 2 && binding->commands[i]; i++) {
            ck_assert_msg(!bound[binding->keys[i]], "key %d is bound twice", binding->keys[i]);
            bound[binding->keys[i]] = true;
            type(&sample, (char[]){(char)binding->keys[i], 0});
            sample.viewer->prompting = false;
            ck_assert(!strstr(sample.viewer->message.text, "no command") &&
                      !strstr(sample.viewer->message.text, "is not"));
            ck_assert_int_eq(sample.viewer->failure.status, TPC_OK);
            ck_assert(isfinite(sample.viewer->view.time) && isfinite(sample.viewer->view.camera.target[2]));
        }
    ck_assert(sample.viewer->wants_to_quit && sample.viewer->wants_screenshot);
    sample_close(&sample);
}

START_TEST(every_key_works_on_every_kind_of_data) {
    write_text("empty.csv", "sector,row,pad,time\n");
    press_every_key("empty.csv", "layers all");
    FILE *file = fopen("labelled.csv", "w");
    fputs("sector,row,pad,time,label\n", file);
    for (int row = 0; row < TPC_ROWS; row++) fprintf(file, "3,%d,30,%d,%d\n", row, 400 - row, row / 80);
    fclose(file);
    press_every_key("labelled.csv", "layers all; particle 1");
    sample_generate("--triggered");
    press_every_key("sample", BREAK_MERGES);
}
END_TEST

START_TEST(text_grows_with_the_scale) {
    Sample sample;
    TpcError error;
    write_text("empty.csv", "sector,row,pad,time\n");
    sample_open(&sample, "empty.csv");
    const Canvas *canvas = &sample.viewer->canvas;
    const int height = canvas->glyphs[FONT_BODY]['H'].height;
    const float width = canvas_text_width(canvas, FONT_BODY, "χ² is off by 3 σ");
    for (int scale = 2; scale <= 6; scale += 2) {
        ASSERT_OK(viewer_paint(sample.viewer, scale * WIDTH, scale * HEIGHT, (float)scale, &error));
        ck_assert_int_le(abs(canvas->glyphs[FONT_BODY]['H'].height - scale * height), scale);
        ck_assert_float_eq_tol(canvas_text_width(canvas, FONT_BODY, "χ² is off by 3 σ"), width, 0.1F);
    }
    sample_close(&sample);
}
END_TEST

SUITE(viewer, a_changed_setting_tracks_again_and_keeps_the_particle,
      the_flat_view_follows_the_pair_that_the_diagnosis_names, a_click_in_the_scene_opens_a_cluster_that_shows,
      a_cluster_of_raw_input_has_its_samples, buttons_and_the_timeline_answer_the_pointer,
      a_bad_command_says_why_and_changes_nothing, every_key_works_on_every_kind_of_data, text_grows_with_the_scale)
#else
Suite *viewer_suite(void) { return suite_create("viewer"); }
#endif
