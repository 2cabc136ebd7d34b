/* Joins the display to the command line. */
#include "standalone/commands/view.h"

#define VIEW_OPTION(field, name, value, help) {name, value, OPTION_TEXT, offsetof(DisplayOptions, field), help, 0, 0},

const Option display_options[] = {
    {"display", NULL, OPTION_SWITCH, offsetof(DisplayOptions, window), "open the viewer; h lists its keys", 0, 0},
    {"screenshot", "FILE.png", OPTION_PATH, offsetof(DisplayOptions, screenshot),
     "draw the viewer's picture without a window", 0, 0},
    {"phoenix", "FILE.json", OPTION_PATH, offsetof(DisplayOptions, phoenix),
     "write what the viewer would show, for the Phoenix display", 0, 0},
    {"fps", "N", OPTION_INTEGER, offsetof(DisplayOptions, timed_frames),
     "draw N moving frames without a window, and print their rate", 1, 1e6},
    {"size", "WxH", OPTION_TEXT, offsetof(DisplayOptions, size), "of the window or the picture (1600x1000)", 0, 0},
    {"scene-memory", "BYTES", OPTION_BYTES, offsetof(DisplayOptions, scene_memory),
     "for geometry; of a larger frame, the part around the time window is held (2G)", 0, 0},
    VIEW_COMMANDS(VIEW_OPTION){"then", "COMMANDS", OPTION_TEXT, offsetof(DisplayOptions, then),
                               "commands of the viewer's prompt, to run after these options", 0, 0},
    {0}};

static void add_option(String *command, const char *name, const char *value) {
    if (value) *command = string_format("%s --%s %s", command->text, name, string_for_shell(value).text);
}

/* With the options that change the tracks, but not those that only say where they are made. */
static String opening_command(const Setup *setup, const char *given) {
    const SetupOptions *options = &setup->options;
    const TpcDetector *detector = &setup->data.detector;
    String command = string_format("tpctrack run %s", string_for_shell(setup->data.path.text).text);
    add_option(&command, "given", given);
    add_option(&command, "collision-times", options->collision_times);
    add_option(&command, "bz", options->bz);
    if (options->field) add_option(&command, "field", detector->uniform_field ? "uniform" : "polynomial");
    if (options->read_out) add_option(&command, "read-out", detector->continuous ? "continuous" : "triggered");
    add_option(&command, "rtc-source", options->rtc.source);
    return string_format("%s%s", command.text, options->rtc.fast_math ? " --fast-math" : "");
}

bool show_event(const Setup *setup, int event, const char *given, const DisplayOptions *options, TpcError *error) {
    const DisplayInput input = {&setup->data, setup->settings, setup->tracker,
                                event,        given,           opening_command(setup, given)};
    return !display_wanted(options) || display_run(&input, options, error);
}
