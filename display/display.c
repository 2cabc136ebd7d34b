/* From options to a window, a picture or a frame rate. */
#include "display/display.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "display/gl/offscreen.h"
#include "display/gl/painter.h"
#include "display/gl/window.h"
#include "display/ui/phoenix.h"
#include "io/output.h"
#include "io/text/config.h"
#include "tpctrack_host.h"

enum { LEAST_SIDE = 64, MOST_SIDE = 16384, PICTURE_WIDTH = 1600, PICTURE_HEIGHT = 1000 };

static const struct {
    const char *name;
    size_t offset;
} VIEW_OPTIONS[] = {
#define LIST_OPTION(field, name, ...) {name, offsetof(DisplayOptions, field)},
    VIEW_COMMANDS(LIST_OPTION)};
enum { VIEW_OPTION_COUNT = sizeof VIEW_OPTIONS / sizeof *VIEW_OPTIONS };

static const char *option_value(const DisplayOptions *options, int index) {
    return *(const char *const *)((const char *)options + VIEW_OPTIONS[index].offset);
}

static bool blame_option(const char *name, TpcError *error) {
    const TpcError cause = *error;
    return tpc_fail(error, cause.status, "--%s: %s", name, cause.message);
}

/* Leaves `size` alone if the option is not given. */
static bool read_size(const char *text, int size[2], TpcError *error) {
    const char *at = text;
    for (int axis = 0; text && axis < 2; axis++) {
        char *end = NULL;
        const long side = strtol(at, &end, 10);
        if (side < LEAST_SIDE || side > MOST_SIDE || *end != (axis ? 0 : 'x'))
            return tpc_fail(error, TPC_BAD_INPUT, "--size: '%.60s' is not WIDTHxHEIGHT, each from %d to %d", text,
                            LEAST_SIDE, MOST_SIDE);
        size[axis] = (int)side;
        at = end + 1;
    }
    return true;
}

bool display_check(const DisplayOptions *options, TpcError *error) {
    View view = view_initial();
    for (int i = 0; i < VIEW_OPTION_COUNT; i++) {
        const char *name = VIEW_OPTIONS[i].name, *value = option_value(options, i);
        if (value && !display_wanted(options))
            return tpc_fail(error, TPC_BAD_INPUT, "--%s needs --display or --screenshot", name);
        if (value && view_has(name) && !view_set(&view, name, value, error)) return blame_option(name, error);
    }
    if (options->then && !display_wanted(options))
        return tpc_fail(error, TPC_BAD_INPUT, "--then needs --display or --screenshot");
    if (options->phoenix && !path_has_suffix(options->phoenix, ".json"))
        return tpc_fail(error, TPC_BAD_INPUT, "--phoenix: '%.300s' does not end in .json", options->phoenix);
    if (options->window && display_draws_offscreen(options))
        return tpc_fail(error, TPC_BAD_INPUT,
                        "--screenshot and --fps draw without a window, so they do not go with --display");
    if (options->screenshot && !path_has_suffix(options->screenshot, ".png"))
        return tpc_fail(error, TPC_BAD_INPUT, "--screenshot: '%.300s' does not end in .png", options->screenshot);
    return read_size(options->size, (int[2]){0}, error) && (!options->window || window_check(error));
}

static bool apply_options(Viewer *viewer, const DisplayOptions *options, TpcError *error) {
    for (int i = 0; i < VIEW_OPTION_COUNT; i++) {
        const char *name = VIEW_OPTIONS[i].name, *value = option_value(options, i);
        if (value && !viewer_command(viewer, name, value, error)) return blame_option(name, error);
    }
    if (!options->then) return true;
    viewer_run(viewer, options->then);
    return !viewer->message_is_error || tpc_fail(error, TPC_BAD_INPUT, "--then: %s", viewer->message.text);
}

static bool export_view(Viewer *viewer, const char *path, TpcError *error) {
    return viewer_refresh(viewer, error) && make_folder(path_parent(path).text, error) &&
           phoenix_write(viewer, path, error);
}

/* Orbits, scrubs to and fro and switches a layer, as a user would. */
static bool time_frames(Painter *painter, Viewer *viewer, int frames, bool hurry, TpcError *error) {
    const View start = viewer->view;
    const uint64_t uploaded = painter->renderer.uploaded_bytes;
    const double begin = tpc_clock_ms();
    double vertices = 0;
    for (int frame = 1; frame <= frames; frame++) {
        viewer->view.camera.yaw += 0.5F;
        viewer->view.layers ^= frame % 8 ? 0 : 1 << LAYER_SECTORS;
        viewer_set_time(viewer, start.time + 20 * sin(frame / 10.0));
        if (!viewer_refresh(viewer, error) || !painter_draw(painter, viewer, hurry, error)) return false;
        vertices += (double)painter->vertices / frames;
    }
    printf("  %-12s %8.1f frames/s, %s vertices a frame, %" PRIu64 " bytes uploaded\n",
           hurry ? "thinned:" : "in full:", frames * 1e3 / (tpc_clock_ms() - begin),
           count_phrase((uint64_t)vertices).text, painter->renderer.uploaded_bytes - uploaded);
    viewer->view = start;
    return true;
}

static bool draw_offscreen(Viewer *viewer, const DisplayOptions *options, const int size[2], TpcError *error) {
    const double begin = tpc_clock_ms();
    Painter painter = {.width = size[0], .height = size[1], .scale = fmaxf(1, floorf((float)size[1] / 250) / 4)};
    if (!renderer_open(&painter.renderer, error) || !viewer_refresh(viewer, error) ||
        !painter_draw(&painter, viewer, false, error))
        return false;
    const double seconds = (tpc_clock_ms() - begin) / 1e3;
    if (options->screenshot && !(make_folder(path_parent(options->screenshot).text, error) &&
                                 painter_save(&painter, viewer, options->screenshot, error)))
        return false;
    if (!options->timed_frames) return true;
    printf("%s, %d x %d\n  first frame: %.2f s, to build and upload %.0f MB\n", renderer_name(&painter.renderer),
           size[0], size[1], seconds, (double)painter.renderer.uploaded_bytes / 1e6);
    return time_frames(&painter, viewer, options->timed_frames, false, error) &&
           (viewer->view.thinning != AUTO_THINNING ||
            time_frames(&painter, viewer, options->timed_frames, true, error));
}

bool display_run(const DisplayInput *input, const DisplayOptions *options, TpcError *error) {
    int size[2] = {options->window ? 0 : PICTURE_WIDTH, options->window ? 0 : PICTURE_HEIGHT};
    Offscreen *offscreen = NULL;
    if (!read_size(options->size, size, error) ||
        (display_draws_offscreen(options) &&
         !(offscreen = offscreen_open(tpc_tracker_options(input->tracker).device, error))))
        return false;
    Viewer *viewer = viewer_create(input, options->scene_memory, error);
    const bool ok =
        viewer && apply_options(viewer, options, error) &&
        (!options->phoenix || export_view(viewer, options->phoenix, error)) &&
        (!offscreen || draw_offscreen(viewer, options, size, error)) &&
        (!options->window || (viewer_refresh(viewer, error) && window_run(viewer, size[0], size[1], error)));
    if (viewer && viewer->settings_changed) config_print_changed(stdout, input->settings);
    viewer_destroy(viewer);
    offscreen_close(offscreen);
    return ok;
}
