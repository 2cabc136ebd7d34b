/* tpctrack calibrate: fits the cluster model and the corrections of dE/dx to a data set, and writes a config file. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "io/input.h"
#include "io/output.h"
#include "io/text/config.h"
#include "io/text/text.h"
#include "standalone/commands/setup.h"
#include "standalone/outputs/times.h"

/* Events are read until they have so many clusters, which is more than the fit needs even if few lie on long tracks. */
enum { ENOUGH_CLUSTERS = 2000000, MOST_EVENTS = 2000 };

typedef struct {
    SetupOptions setup;
    const char *output;
} CalibrateOptions;

static const Option OPTIONS[] = {{"output,o", "FILE", OPTION_PATH, offsetof(CalibrateOptions, output),
                                  "the config file to write, for --config", 0, 0},
                                 {0}};

typedef struct {
    Event at[MOST_EVENTS];
    const TpcEvent *inputs[MOST_EVENTS];
    int count;
} Events;

static bool read_events(const Setup *setup, Events *events, TpcError *error) {
    for (size_t clusters = 0;
         clusters < ENOUGH_CLUSTERS && events->count < setup->data.event_count && events->count < MOST_EVENTS;) {
        Event *event = &events->at[events->count];
        if (!setup_read(setup, setup->data.events[events->count], 0, event, error)) return false;
        events->inputs[events->count++] = &event->tpc;
        if (!setup_find_clusters(setup, event, error)) return false;
        clusters += event_clusters(event);
    }
    return true;
}

static double setting_named(const TpcSettings *settings, const char *name) {
    return tpc_settings_get(settings, tpc_setting_find(name));
}

static void print_map(FILE *file, const char *lead, const Setup *setup) {
    if (setup->data.detector.distortion)
        fprintf(file, "%sThe distortion map's scale is %.3f.\n", lead,
                setting_named(setup->settings, "distortion_scale"));
    const double x = setting_named(setup->settings, "error_map_x"), y = setting_named(setup->settings, "error_map_y"),
                 z = setting_named(setup->settings, "error_map_z");
    if (x + y + z > 0)
        fprintf(file,
                "%sDistortion of up to %.2f, %.2f and %.2f cm r.m.s. in x, y and z is left, and counts as an error.\n",
                lead, x, y, z);
}

static void print_pulls(FILE *file, const char *lead, const TpcCalibrationReport *report) {
    const TpcPulls *before = &report->before, *after = &report->after;
    fprintf(file, "%sFitted to %s hits of %s tracks.\n", lead, figure_count((double)report->hits).text,
            figure_count((double)report->tracks).text);
    fprintf(file, "%s%-26s%10s%10s\n", lead, "pulls (1 is right)", "before", "after");
    for (int axis = 0; axis < 2; axis++)
        fprintf(file, "%s  hits, %-18c%10.2f%10.2f\n", lead, "yz"[axis], before -> hit[axis], after -> hit[axis]);
    for (int axis = 0; axis < 2; axis++)
        fprintf(file, "%s  halves of tracks, %-6c%10.2f%10.2f\n", lead, "yz"[axis], before -> halves[axis],
                after -> halves[axis]);
    if (!report->widths_measured)
        fprintf(file, "%sThe clusters' widths are all the same, so they count as unknown.\n", lead);
    if (!report->charges_measured)
        fprintf(file, "%sThe clusters' charges are all the same, so they count as unknown, and there is no dE/dx.\n",
                lead);
}

/* As fit_and_write leaves it: the report, the format, and then only settings with their help. */
static bool is_own_file(const char *text) {
    const char *format = strstr(text, "\nformat = ");
    if (!format || fnmatch("# Fitted to *", text, 0) != 0) return false;
    for (const char *line = text_next_line(format + 1); *line; line = text_next_line(line))
        if (fnmatch("[a-z]* = * # * (*)", string_format("%.*s", (int)strcspn(line, "\n"), line).text, 0) != 0)
            return false;
    return true;
}

static bool check_replaceable(const char *path, TpcError *error) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size) return true;
    char *text = text_read(path, &(TpcError){0});
    const bool own = text && is_own_file(text);
    free(text);
    return own || tpc_fail(error, TPC_BAD_INPUT, "%s has lines that calibrate did not write; give -o another name",
                           path_brief(path).text);
}

/* The file is opened first, so that a path that cannot be written costs no wait. */
static bool fit_and_write(Setup *setup, const Events *events, const char *path, TpcError *error) {
    Output output;
    TpcCalibrationReport report;
    if (!output_open(&output, path, error)) return false;
    if (!tpc_calibrate(setup->tracker, &setup->data.detector, setup->settings, events->inputs, events->count, &report,
                       error)) {
        output_discard(&output);
        return false;
    }
    print_pulls(output.file, "# ", &report);
    print_map(output.file, "# ", setup);
    config_print_changed(output.file, setup->settings);
    for (int i = 0; i < tpc_setting_count(); i++)
        if (tpc_setting_is_fitted(i)) config_pin(output.file, setup->settings, i);
    if (!output_commit(&output, error)) return false;
    print_pulls(stdout, "", &report);
    print_map(stdout, "", setup);
    printf("Use it with: tpctrack run DATASET --config %s\n", path);
    return true;
}

static int calibrate(const void *parsed, Words operands, TpcError *error) {
    const CalibrateOptions *options = parsed;
    if (!options->output) {
        tpc_fail(error, TPC_BAD_INPUT, "calibrate needs -o FILE, the config file to write");
        return error->status;
    }
    Setup setup;
    if (!check_replaceable(options->output, error) || !setup_open(&setup, operands.items[0], &options->setup, error))
        return error->status;
    Events *events = allocate_array(1, sizeof *events, "the events", error);
    const bool ok =
        events && read_events(&setup, events, error) && fit_and_write(&setup, events, options->output, error);
    for (int i = 0; events && i < events->count; i++) event_free(&events->at[i]);
    free(events);
    setup_close(&setup);
    return ok ? TPC_OK : (int)error->status;
}

const Command calibrate_command = {
    .name = "calibrate",
    .operands = "DATASET",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "fit the cluster model to a data set, without truth",
    .description = "Fits the errors and widths of clusters, the scale and the errors of the distortion map, and the "
                   "corrections of dE/dx to the tracks of a data set, in a few rounds of tracking. Prints the pulls "
                   "before and after, and writes a config file with the fitted settings and "
                   "those that the fit was made with.",
    .groups = {{"Output", OPTIONS, 0}, {"Tracking", setup_options, offsetof(CalibrateOptions, setup)}},
    .options_size = sizeof(CalibrateOptions),
    .run = calibrate};
