/* Options take effect in a fixed order, and selecting moves the time, the sector and the camera. So after a selection
 * these are set again by commands, in --then. */
#include "display/ui/view_line.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/text/config.h"

typedef struct {
    FILE *file;
    bool moved; /* the view has been aimed at something, or the event tracked again */
    String then;
} Line;

static void add_option(const Line *line, const char *name, String value) {
    fprintf(line->file, " --%s %s", name, string_for_shell(value.text).text);
}

static void add_command(Line *line, const char *name, String value) {
    line->then = string_format("%s%s%s %s", line->then.text, *line->then.text ? "; " : "", name, value.text);
}

/* For what a selection would overrule. */
static void add_placing(Line *line, const char *name, String value) {
    if (line->moved)
        add_command(line, name, value);
    else
        add_option(line, name, value);
}

static void add_choice(const Line *line, const char *name, const char *words, int choice, int initial) {
    if (choice != initial) add_option(line, name, word_of(words, choice));
}

/* Joined by colons, each with as few digits as read back exactly. */
static String numbers(const float *values, int count) {
    String list = {""};
    for (int i = 0; i < count; i++) {
        int digits = 6;
        while (digits < 9 && (float)strtod(string_format("%.*g", digits, values[i]).text, NULL) != values[i]) digits++;
        list = string_format("%s%s%.*g", list.text, i ? ":" : "", digits, values[i]);
    }
    return list;
}

static String layer_list(unsigned layers) {
    String list = {""};
    for (int i = 0; i < LAYER_COUNT; i++)
        if (layers >> i & 1) list = string_format("%s%s%s", list.text, *list.text ? "," : "", LAYERS[i].name);
    return layers ? list : string_format("none");
}

static void add_looks(const Line *line, const View *view) {
    const View initial = view_initial();
    add_option(line, "view", word_of(PROJECTION_NAMES, view->projection));
    if (view->layers != initial.layers) add_option(line, "layers", layer_list(view->layers));
    add_choice(line, "cluster-colour", CLUSTER_COLOUR_NAMES, view->cluster_colour, initial.cluster_colour);
    add_choice(line, "track-colour", TRACK_COLOUR_NAMES, view->filter.colouring, initial.filter.colouring);
    add_choice(line, "theme", THEME_NAMES, view->theme, initial.theme);
    add_choice(line, "thin", THINNING_NAMES, view->thinning, initial.thinning);
    add_choice(line, "neighbours", SWITCH_NAMES, view->neighbours, initial.neighbours);
    add_choice(line, "apart", SWITCH_NAMES, view->apart, initial.apart);
    add_choice(line, "slab", SWITCH_NAMES, view->slab, initial.slab);
    add_choice(line, "panels", SWITCH_NAMES, view->panels, initial.panels);
    add_choice(line, "keys", SWITCH_NAMES, view->help, initial.help);
}

static String subject_word(Subject subject) {
    return subject.particle != TPC_NONE ? string_format("particle:%u", subject.particle)
                                        : string_format("track:%u", subject.track);
}

static void add_filters(Line *line, const View *view) {
    const Filter *filter = &view->filter;
    if (isfinite(filter->max_pt))
        add_option(line, "pt", numbers((const float[]){filter->min_pt, filter->max_pt}, 2));
    else if (filter->min_pt > 0)
        add_option(line, "pt", string_format("%s:", numbers(&filter->min_pt, 1).text));
    add_choice(line, "only", "all|" FAULT_NAMES, filter->fault, 0);
    if (filter->fault == __builtin_ffs(FAULT_LOST) && !(view->layers >> LAYER_TRUTH & 1))
        add_command(line, "layers", string_format("-truth"));
    if (filter->track == TPC_NONE && filter->particle == TPC_NONE) return;
    add_placing(line, "only", subject_word((Subject){filter->track, filter->particle}));
    line->moved = true;
}

static void add_selection(Line *line, const Viewer *viewer) {
    const Subject subject = viewer->diagnosis.subject;
    const bool selected = !diagnosis_empty(&viewer->diagnosis), paired = selected && (viewer->at_pair || viewer->pair);
    const String entry = viewer_entry_name(viewer);
    if (selected) add_placing(line, "select", *entry.text ? entry : subject_word(subject));
    line->moved |= selected;
    if (selected && !*entry.text && subject.particle != TPC_NONE && subject.track != TPC_NONE)
        add_command(line, "inspect", string_format("track:%u", subject.track));
    if (paired) add_command(line, "pair", string_format("%d", viewer->pair + 1));
    if (paired && !viewer->at_pair) add_command(line, "go", (String){""});
    if (viewer->view.panel != (paired ? PANEL_MERGES : PANEL_TRACK))
        add_placing(line, "panel", word_of(PANEL_NAMES, viewer->view.panel));
    if (viewer->cluster != TPC_NONE)
        add_placing(line, "cluster", string_format("%u", cluster_in_file(&viewer->index, viewer->cluster)));
}

/* The changes since the last setting come back if that is changed again. */
static void add_comparison(Line *line, const Viewer *viewer) {
    if (*viewer->against.text) add_option(line, "against", viewer->against);
    if (*viewer->against.text || !changes_known(&viewer->changes)) return;
    const Undo *change = &viewer->last_change;
    const char *name = tpc_setting_info(change->setting)->name;
    char value[SETTING_TEXT_SIZE];
    tpc_settings_format(viewer->input.settings, change->setting, value, sizeof value);
    add_option(line, "set", string_format("%s=%s", name, change->value));
    add_command(line, "set", string_format("%s=%s", name, value));
    line->moved = true;
}

static void add_time(Line *line, const Viewer *viewer) {
    const uint32_t collision = viewer->view.filter.collision;
    const String time = string_format("%.13g", viewer->view.time);
    if (collision != TPC_NONE) add_placing(line, "collision", string_format("%u", collision));
    if (!viewer->index.detector->continuous) return;
    if (collision == TPC_NONE)
        add_placing(line, "time", time);
    else if (viewer->view.time != viewer->scene.timeline.collisions[collision].time)
        add_command(line, "window", time);
}

static bool differ(const float *values, const float *initial, int count) {
    for (int i = 0; i < count; i++)
        if (values[i] != initial[i]) return true;
    return false;
}

static void add_camera(Line *line, const View *view) {
    View reset = *view;
    view_reset_camera(&reset);
    const Camera *camera = &view->camera, *initial = &reset.camera;
    if (view->sector != ALL_SECTORS) add_placing(line, "sector", string_format("%d", view->sector));
    if (view->projection == VIEW_FLAT) {
        if (differ(view->flat_shift, reset.flat_shift, FLAT_AXES))
            add_command(line, "pan", numbers(view->flat_shift, FLAT_AXES));
    } else {
        const float *target = camera->target;
        if (camera->yaw != initial->yaw || camera->pitch != initial->pitch)
            add_placing(line, "angle", numbers((const float[]){camera->yaw, camera->pitch}, 2));
        if (line->moved || differ(target, initial->target, 3) || differ(camera->reach, initial->reach, 2))
            add_command(
                line, "camera",
                numbers((const float[]){target[0], target[1], target[2], camera->reach[0], camera->reach[1]}, 5));
    }
    if (camera->zoom != 1) add_placing(line, "zoom", numbers(&camera->zoom, 1));
}

void view_line_print(FILE *file, const Viewer *viewer, int width, int height) {
    const DisplayInput *input = &viewer->input;
    Line line = {.file = file};
    fprintf(file, "%s --first %d", input->command.text, viewer->event.index);
    config_print_as_options(file, input->settings);
    add_comparison(&line, viewer);
    add_looks(&line, &viewer->view);
    add_filters(&line, &viewer->view);
    add_selection(&line, viewer);
    add_time(&line, viewer);
    add_camera(&line, &viewer->view);
    if (*line.then.text) add_option(&line, "then", line.then);
    fprintf(file, " --size %dx%d --scale %s --display\n", width, height, numbers(&viewer->canvas.scale, 1).text);
}
