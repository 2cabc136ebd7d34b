/* What makes a crowded picture readable, and the export for Phoenix. */
#include "tests/support/helpers.h"
#include "tests/support/plain_map.h"

#ifdef TPC_HAS_DISPLAY
#include <jansson.h>
#include <math.h>

#include "display/ui/flat.h"
#include "io/npz/npz.h"
#include "tests/support/picture.h"
#include "tests/support/story.h"

static uint32_t count_in_flat_view(const Viewer *viewer) {
    const FlatWindow window = flat_window(viewer);
    uint32_t count = 0;
    for (uint32_t cluster = flat_first_cluster(viewer, 0); cluster < flat_first_cluster(viewer, TPC_ROWS); cluster++)
        count += flat_shows(viewer, &window, cluster);
    return count;
}

/* Twenty clusters in every time bin of sector 0. */
START_TEST(a_crowded_flat_view_opens_at_the_electrode) {
    FILE *file = fopen("crowd.csv", "w");
    fputs("sector,row,pad,time\n", file);
    for (int i = 0; i < 20 * 700; i++) fprintf(file, "0,%d,%d,%d\n", i * 37 % TPC_ROWS, i * 11 % 61, i / 20);
    fclose(file);
    Sample sample;
    sample_open(&sample, "crowd.csv");
    sample_run(&sample, "view flat; time 50");
    const FlatWindow window = flat_window(sample.viewer);
    ck_assert_float_eq_tol(window.high[FLAT_TIME],
                           50 + sample.setup.data.detector.time_offset + sample.viewer->scene.timeline.drift, 0.01);
    ck_assert_float_eq_tol(window.high[FLAT_TIME] - window.low[FLAT_TIME], 3500 / 20.0, 5);
    const uint32_t count = count_in_flat_view(sample.viewer);
    sample_run(&sample, "zoom 0.5");
    ck_assert_float_eq(flat_window(sample.viewer).high[FLAT_ROW], TPC_ROWS);
    ck_assert_float_eq_tol(count_in_flat_view(sample.viewer), 2 * count, 50);
    sample_run(&sample, "pt 1000:");
    ck_assert_uint_eq(count_in_flat_view(sample.viewer), 0);
    sample_close(&sample);
}
END_TEST

START_TEST(no_label_covers_a_split_particle) {
    Sample sample;
    sample_generate("");
    sample_open(&sample, "sample");
    const Viewer *viewer = sample.viewer;
    sample_run(&sample, "set follow_across_sectors=0; set rebuild=0; set merge_chi2=0; view xy");
    int labels = 0;
    for (int step = 0; step < 10; step++) {
        sample_run(&sample, "select split; panel merges");
        const Numbers clusters = particle_clusters(&viewer->index, viewer->diagnosis.particle);
        for (const Quad *quad = viewer->canvas.quads; quad < viewer->canvas.quads + viewer->canvas.quad_count; quad++) {
            if (quad->shape != SHAPE_BOX || quad->detail[0] != 5 || quad->box.height != 18) continue;
            labels++;
            for (uint32_t i = 0; i < clusters.count; i++) {
                const Vertex vertex = cluster_vertex(&viewer->scene.source, clusters.items[i]);
                float point[3], pixel[2];
                vertex_position(viewer->index.detector, &vertex, viewer->view.time, point);
                REQUIRE(camera_project(&viewer->view.camera, &viewer->frame, point, pixel));
                REQUIRE(!box_contains(quad->box, pixel[0], pixel[1]));
            }
        }
    }
    ck_assert_int_ge(labels, 20);
    sample_close(&sample);
}
END_TEST

static json_t *exported(const char *options, const char *type, const char *collection) {
    shell_ok("tpctrack run sample --backend cpu --phoenix new/a.json %s", options);
    json_t *file = json_load_file("new/a.json", 0, NULL);
    ck_assert_ptr_nonnull(file);
    json_t *list = json_incref(json_object_get(json_object_get(json_object_get(file, "event 0"), type), collection));
    json_decref(file);
    return list;
}

START_TEST(phoenix_gets_the_selection_in_mm_or_what_passes_the_filters) {
    Sample sample;
    sample_generate("");
    sample_open(&sample, "sample");
    const HistoryIndex *index = &sample.viewer->index;
    sample_run(&sample, "collision 0; pt 0.5:");
    json_t *tracks = exported("--collision 0 --pt 0.5:", "Tracks", "TPC tracks");
    ck_assert_uint_gt(json_array_size(tracks), 0);
    ck_assert_uint_eq(json_array_size(tracks), sample.viewer->scene.shown_tracks);

    const json_t *entry = json_array_get(tracks, 0);
    const uint32_t track = (uint32_t)json_integer_value(json_object_get(entry, "track"));
    ck_assert_float_eq_tol(json_number_value(json_object_get(entry, "pT")), track_pt(index->tracks, track), 1e-3);
    const Numbers hits = hits_of(index->tracks, track);
    const int plane = cluster_plane(index, hits.items[0]);
    float local[3];
    tpc_cluster_position(index->detector, plane, &index->event->tpc.clusters[hits.items[0]],
                         index->tracks->time0[track], local);
    double x, y, z;
    ck_assert_int_eq(json_unpack(json_array_get(json_object_get(entry, "pos"), 0), "[FFF]", &x, &y, &z), 0);
    ck_assert_double_eq_tol(hypot(x, y), 10 * hypotf(local[0], local[1]), 0.3);
    ck_assert_double_eq_tol(z, 10 * local[2], 0.3);
    json_decref(tracks);

    json_t *vertices = exported("--collision 0", "Vertices", "Collision");
    ck_assert_double_eq_tol(json_number_value(json_object_get(json_array_get(vertices, 0), "z")),
                            10 * index->result->collisions[0].z, 0.06);
    json_decref(vertices);

    json_t *clusters = exported(string_format("--select track:%u", track).text, "Hits", "TPC clusters");
    ck_assert_uint_eq(json_array_size(clusters), hits.count);
    json_decref(clusters);
    sample_close(&sample);
}
END_TEST

/* The map moves everything by 2 cm in y. */
START_TEST(the_distortion_layer_ties_a_hit_to_where_it_was_measured) {
    static PlainMap map;
    for (int row = 0; row < TPC_ROWS; row++) shift_plain_row(&map, row, 1, 2);
    TpcDistortion *distortion = plain_distortion(&map, 1);
    TpcError error;
    Story story;
    story_write(&story);
    story.detector.distortion = distortion;
    story_open(&story);
    static Scene scene;
    const View view = view_initial();
    ASSERT_OK(scene_open(&scene, &story.index, &error) && scene_follow(&scene, &view, 1 << 30, &error));
    const Mesh *lines = &scene.layers[LAYER_SHIFTS].lines;
    int ties = 0;
    for (int bucket = 0; bucket < BUCKETS; bucket++)
        for (size_t i = 0; i < lines->spans[bucket].count; i += 3, ties++) {
            const Vertex *tie = &lines->vertices[bucket][i];
            const float alpha = tpc_sector_alpha(tie->sector);
            ck_assert_float_eq_tol((float)(tie[1].x - tie[0].x) / STEPS_PER_CM, -2 * sinf(alpha), 0.03);
            ck_assert_float_eq_tol((float)(tie[1].y - tie[0].y) / STEPS_PER_CM, 2 * cosf(alpha), 0.03);
        }
    ck_assert_int_gt(ties, 70);
    scene_close(&scene);
    story_close(&story);
    tpc_distortion_destroy(distortion);
}
END_TEST

static float y_of_first_cluster(const HistoryIndex *index) {
    float position[3];
    tpc_cluster_position(index->detector, cluster_plane(index, 0), index->event->tpc.clusters, 0, position);
    return position[1];
}

START_TEST(the_viewer_and_the_outputs_follow_the_maps_scale) {
    shell_ok("tpctrack generate map --preset bent-demo --collisions 0 --noise 0 --as digits && "
             "cp -r '" SOURCE_FOLDER "/testdata/bent/sample' data && mv map/tpctransform.dump data");
    Sample sample;
    sample_open(&sample, "data");
    float y[3];
    for (int scale = 0; scale < 3; scale++) {
        sample_run(&sample, string_format("set distortion_scale=%d", scale).text);
        y[scale] = y_of_first_cluster(&sample.viewer->index);
    }
    sample_close(&sample);
    ck_assert_float_gt(fabsf(y[1] - y[0]), 0.01);
    ck_assert_float_eq_tol(y[2] - y[1], y[1] - y[0], 1e-3);

    shell_ok("tpctrack run data --tracks -o found && for scale in 0 1 2; do tpctrack run data --given found --tables "
             "--set distortion_scale=$scale -o $scale; done");
    for (int scale = 0; scale < 3; scale++) {
        TpcError error;
        Npz table;
        ASSERT_OK(npz_read(string_format("%d/clusters.0.npz", scale).text, &table, &error));
        y[scale] = (float)npz_value(npz_find(&table, "y"), 0);
        npz_free(&table);
    }
    ck_assert_float_gt(fabsf(y[1] - y[0]), 0.01);
    ck_assert_float_eq_tol(y[2] - y[1], y[1] - y[0], 1e-3);
}
END_TEST

SUITE(legibility, a_crowded_flat_view_opens_at_the_electrode, no_label_covers_a_split_particle,
      phoenix_gets_the_selection_in_mm_or_what_passes_the_filters,
      the_distortion_layer_ties_a_hit_to_where_it_was_measured, the_viewer_and_the_outputs_follow_the_maps_scale)
#else
Suite *legibility_suite(void) { return suite_create("legibility"); }
#endif
