/* Joins the display to the command line. */
#include "standalone/commands/view.h"

#define VIEW_OPTION(field, name, value, help) {name, value, OPTION_TEXT, offsetof(DisplayOptions, field), help, 0, 0},

const Option display_options[] = {
    {"display", NULL, OPTION_SWITCH, offsetof(DisplayOptions, window), "open the viewer; h lists its keys", 0, 0},
    {"screenshot", "FILE.png", OPTION_PATH, offsetof(DisplayOptions, screenshot),
     "draw the viewer's picture without a window", 0, 0},
    {"fps", "N", OPTION_INTEGER, offsetof(DisplayOptions, timed_frames),
     "draw N moving frames without a window, and print their rate", 1, 1e6},
    {"size", "WxH", OPTION_TEXT, offsetof(DisplayOptions, size), "of the window or the picture (1600x1000)", 0, 0},
    {"scene-memory", "BYTES", OPTION_BYTES, offsetof(DisplayOptions, scene_memory),
     "for geometry; of a larger frame, the part around the time window is held (2G)", 0, 0},
    VIEW_COMMANDS(VIEW_OPTION){0}};

bool show_event(const Setup *setup, int event, const char *given, const DisplayOptions *options, TpcError *error) {
    const DisplayInput input = {&setup->data, setup->settings, setup->tracker, event, given};
    return !display_wanted(options) || display_run(&input, options, error);
}
