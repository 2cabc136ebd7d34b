/* See picture.h. */
#include "tests/support/helpers.h"

#ifdef TPC_HAS_DISPLAY
#include <math.h>
#include <png.h>
#include <stdlib.h>

#include "tests/support/picture.h"

void sample_generate(const char *options) {
    shell_ok("tpctrack generate sample --events 2 --collisions 2 --dndeta 8 %s", options);
}

void sample_open(Sample *sample, const char *dataset) {
    TpcError error;
    Setup *setup = &sample->setup;
    *setup = (Setup){.settings = tpc_settings_create()};
    ASSERT_OK(dataset_open(&setup->data, dataset, &error));
    ASSERT_OK(setup->tracker =
                  tpc_tracker_create(&(TpcTrackerOptions){.backend = TPC_BACKEND_CPU, .threads = 1}, &error));
    ASSERT_OK(
        sample->viewer = viewer_create(
            &(DisplayInput){.data = &setup->data, .settings = setup->settings, .tracker = setup->tracker}, 0, &error));
    sample_run(sample, "");
}

void sample_close(Sample *sample) {
    viewer_destroy(sample->viewer);
    setup_close(&sample->setup);
}

void sample_run(Sample *sample, const char *line) {
    TpcError error;
    viewer_run(sample->viewer, line);
    ck_assert_msg(!sample->viewer->message_is_error, "%s: %s", line, sample->viewer->message.text);
    ASSERT_OK(viewer_paint(sample->viewer, WIDTH, HEIGHT, 1, &error));
}

/* False unless its track passes the filter, and it is well within the time window and the stage. */
static bool project_hit(const Viewer *viewer, uint32_t track, uint32_t cluster, float pixel[2]) {
    const double time =
        viewer->view.filter.collision == TPC_NONE ? viewer->view.time : viewer->index.tracks->time0[track];
    if (!owner_passes(&viewer->scene, &viewer->view.filter, track)) return false;
    const Vertex vertex = cluster_vertex(&viewer->scene.source, cluster);
    float point[3];
    vertex_position(viewer->index.detector, &vertex, time, point);
    const float height = point[2] * side_of(vertex.sector);
    view_place(&viewer->view, vertex.sector, point);
    return camera_project(&viewer->view.camera, &viewer->frame, point, pixel) && height > 5 && height < 245 &&
           box_contains(viewer->frame.stage, pixel[0], pixel[1]);
}

static float clearance(const Viewer *viewer, uint32_t track, const float pixel[2]) {
    float nearest = INFINITY;
    for (uint32_t other = 0; other < viewer->index.tracks->count; other++) {
        const Numbers hits = hits_of(viewer->index.tracks, other);
        for (uint32_t i = 0; other != track && i < hits.count; i++) {
            float there[2] = {-100, -100};
            project_hit(viewer, other, hits.items[i], there);
            nearest = fminf(nearest, hypotf(there[0] - pixel[0], there[1] - pixel[1]));
        }
    }
    return nearest;
}

Spot lonely_spot(const Viewer *viewer) {
    Spot spot = {0};
    float best = 0, pixel[2];
    for (uint32_t track = 0; track < viewer->index.tracks->count; track++) {
        const Numbers hits = hits_of(viewer->index.tracks, track);
        if (hits.count < 100 || !project_hit(viewer, track, hits.items[hits.count * 3 / 4], pixel)) continue;
        const float room = clearance(viewer, track, pixel);
        if (room > best) best = room, spot = (Spot){track, (int)pixel[0], (int)pixel[1]};
    }
    ck_assert_float_gt(best, 8);
    return spot;
}

Image picture_read(const char *path) {
    png_image png = {.version = PNG_IMAGE_VERSION};
    ck_assert_msg(png_image_begin_read_from_file(&png, path), "%s: %s", path, png.message);
    png.format = PNG_FORMAT_RGB;
    const Image picture = {(int)png.width, (int)png.height, malloc(PNG_IMAGE_SIZE(png))};
    ck_assert(png_image_finish_read(&png, NULL, picture.pixels, -3 * picture.width, NULL));
    return picture;
}

Colour picture_at(const Image *picture, int x, int y) {
    const uint8_t *pixel = picture->pixels + 3 * ((picture->height - 1 - y) * picture->width + x);
    return (Colour)pixel[0] << 24 | (Colour)pixel[1] << 16 | (Colour)pixel[2] << 8 | 0xff;
}

int picture_inked(const Image *picture, int x, int y, int reach, Colour background) {
    int count = 0;
    for (int row = y > reach ? y - reach : 0; row <= y + reach && row < picture->height; row++)
        for (int column = x > reach ? x - reach : 0; column <= x + reach && column < picture->width; column++)
            count += picture_at(picture, column, row) != background;
    return count;
}
#endif
