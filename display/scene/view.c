/* The commands that change a view and need no event. */
#include "display/scene/view.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE_SECTORS = TPC_SECTORS / 2 };

int read_step(const char *value) { return !strcmp(value, "next") - !strcmp(value, "previous"); }

const char *after_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

bool choose_word(const char *words, const char *value, int *choice, TpcError *error) {
    int count = 0;
    for (const char *word = words; *word; count++) {
        const size_t length = strcspn(word, "|");
        if (length == strlen(value) && !strncmp(word, value, length)) return *choice = count, true;
        word += length + (word[length] != 0);
    }
    if (!read_step(value) || !count) return tpc_fail(error, TPC_BAD_INPUT, "'%.60s' is not one of %s", value, words);
    *choice = (*choice + count + read_step(value)) % count;
    return true;
}

String word_of(const char *words, int choice) {
    for (; choice > 0; choice--) words += strcspn(words, "|") + 1;
    return string_format("%.*s", (int)strcspn(words, "|"), words);
}

bool read_number(const char *text, double min, double max, double *number, TpcError *error) {
    char *end = NULL;
    const double value = strtod(text, &end);
    if (end == text || *end || !(value >= min && value <= max))
        return tpc_fail(error, TPC_BAD_INPUT, "'%.60s' is not a number from %.10g to %.10g", text, min, max);
    *number = value;
    return true;
}

bool read_index(const char *text, uint32_t *index, TpcError *error) {
    double number = 0;
    if (!read_number(text, 0, INT32_MAX, &number, error) || number != floor(number))
        return tpc_fail(error, TPC_BAD_INPUT, "'%.60s' is not a whole number from 0 up", text);
    *index = (uint32_t)number;
    return true;
}

/* Reads "A:B" or "A". A part that is left out keeps its value. */
static bool read_pair(const char *text, double min, double max, double pair[2], TpcError *error) {
    char first[64];
    const size_t length = strcspn(text, ":");
    if (!*text || length >= sizeof first) return tpc_fail(error, TPC_BAD_INPUT, "'%.60s' is not a number", text);
    snprintf(first, sizeof first, "%.*s", (int)length, text);
    return (!length || read_number(first, min, max, &pair[0], error)) &&
           (!text[length] || !text[length + 1] || read_number(text + length + 1, min, max, &pair[1], error));
}

static float sector_degrees(int sector) { return tpc_sector_alpha(sector) * 180 / (float)M_PI; }

void view_reset_camera(View *view) {
    const float radius = (view->layers >> LAYER_TRD & 1 ? 372.0F : 262.0F) + (view->apart ? APART_RADIALLY : 0),
                length = 262 + (view->apart ? APART_ALONG_BEAM : 0);
    memset(view->flat_shift, 0, sizeof view->flat_shift);
    Camera *camera = &view->camera;
    *camera = (Camera){.reach = {1.1F * radius, 1.08F * radius}, .zoom = 1};
    if (view->projection == VIEW_3D) {
        *camera = (Camera){.target = {0, -0.09F * radius, 0}, /* the near end looks larger, and hangs low */
                           .yaw = 34,
                           .pitch = 10,
                           .reach = {1.5F * radius, 1.32F * radius},
                           .zoom = 1,
                           .perspective = true};
    } else if (view->projection == VIEW_RZ) {
        camera->yaw = 90;
        camera->reach[0] = 1.05F * length;
    } else if (view->projection == VIEW_SECTOR) {
        const float alpha = tpc_sector_alpha(view->sector), middle = view->neighbours ? 160 : 166;
        *camera = (Camera){.target = {middle * cosf(alpha), middle * sinf(alpha), side_of(view->sector) * 125},
                           .roll = -sector_degrees(view->sector),
                           .reach = {view->neighbours ? 105 : 96, view->neighbours ? 135 : 52},
                           .zoom = 1};
        view_place(view, view->sector, camera->target);
        for (int axis = 0; axis < 2 && view->apart && view->neighbours; axis++) camera->reach[axis] += 25;
    }
}

uint64_t view_sectors(const View *view) {
    if (view->sector == ALL_SECTORS) return (1ULL << TPC_SECTORS) - 1;
    const int side = view->sector / SIDE_SECTORS * SIDE_SECTORS;
    uint64_t sectors = 0;
    for (int step = -view->neighbours; step <= view->neighbours; step++)
        sectors |= 1ULL << (side + (view->sector + SIDE_SECTORS + step) % SIDE_SECTORS);
    return sectors;
}

void view_place(const View *view, int sector, float point[3]) {
    if (view->apart) {
        point[0] += APART_RADIALLY * cosf(tpc_sector_alpha(sector));
        point[1] += APART_RADIALLY * sinf(tpc_sector_alpha(sector));
        point[2] += APART_ALONG_BEAM * side_of(sector);
    }
    if (view->projection != VIEW_RZ) return;
    point[1] = hypotf(point[0], point[1]) * (sector % SIDE_SECTORS < SIDE_SECTORS / 2 ? 1.0F : -1.0F);
    point[0] = 0;
}

View view_initial(void) {
    View view = {.layers = 1 << LAYER_SECTORS | 1 << LAYER_TRACKS,
                 .sector = ALL_SECTORS,
                 .panels = true,
                 .slab = true,
                 .filter = {.max_pt = INFINITY, .track = TPC_NONE, .particle = TPC_NONE, .collision = TPC_NONE}};
    view_reset_camera(&view);
    return view;
}

static bool set_projection(View *view, const char *value, TpcError *error) {
    const int before = view->projection;
    if (!choose_word(PROJECTION_NAMES, value, &view->projection, error)) return false;
    if (shows_one_sector(view->projection) && view->sector == ALL_SECTORS) view->sector = 0;
    if (!shows_one_sector(view->projection) && shows_one_sector(before)) view->sector = ALL_SECTORS;
    view_reset_camera(view);
    return true;
}

static bool set_sector(View *view, const char *value, TpcError *error) {
    const int step = read_step(value);
    uint32_t sector = 0;
    if (!strcmp(value, "all")) {
        view->sector = ALL_SECTORS;
        return !shows_one_sector(view->projection) || set_projection(view, "xy", error);
    }
    if (!step && (!read_index(value, &sector, error) || sector >= TPC_SECTORS))
        return tpc_fail(error, TPC_BAD_INPUT, "'%.60s' is not a sector from 0 to 35, or all", value);
    if (step && view->sector != ALL_SECTORS) sector = (uint32_t)(view->sector + TPC_SECTORS + step) % TPC_SECTORS;
    view->sector = (int)sector;
    if (view->projection == VIEW_SECTOR) view_reset_camera(view);
    return true;
}

static bool find_layers(const char *name, size_t length, unsigned *layers, TpcError *error) {
    char known[256] = "all, none";
    *layers = length == 3 && !strncmp(name, "all", 3) ? (1U << LAYER_COUNT) - 1 : 0;
    for (int i = 0; i < LAYER_COUNT; i++) {
        if (length == strlen(LAYERS[i].name) && !strncmp(name, LAYERS[i].name, length)) *layers = 1U << i;
        snprintf(known + strlen(known), sizeof known - strlen(known), ", %s", LAYERS[i].name);
    }
    return *layers || (length == 4 && !strncmp(name, "none", 4)) ||
           tpc_fail(error, TPC_BAD_INPUT, "there is no layer '%.*s'; there are %s", (int)length, name, known);
}

/* "a,b" shows these alone; "+a,-b,~c" adds, removes and toggles. */
static bool set_layers(View *view, const char *value, TpcError *error) {
    if (!*value || !strchr("+-~", *value)) view->layers = 0;
    do {
        const int sign = *value && strchr("+-~", *value) ? *value++ : '+';
        const size_t length = strcspn(value, ",");
        unsigned layers = 0;
        if (!find_layers(value, length, &layers, error)) return false;
        view->layers = sign == '+'   ? view->layers | layers
                       : sign == '-' ? view->layers & ~layers
                                     : view->layers ^ layers;
        value += length;
    } while (*value++);
    return true;
}

static bool set_pt(View *view, const char *value, TpcError *error) {
    static const float STEPS[] = {0, 0.1F, 0.2F, 0.5F, 1, 2, 5};
    enum { LAST = sizeof STEPS / sizeof *STEPS - 1 };
    double range[2] = {0, INFINITY};
    if (read_step(value)) {
        const bool up = read_step(value) > 0;
        int step = up ? 0 : LAST;
        while (up && step < LAST && STEPS[step] <= view->filter.min_pt) step++;
        while (!up && step > 0 && STEPS[step] >= view->filter.min_pt) step--;
        range[0] = STEPS[step];
    } else if (strcmp(value, "all") != 0 && !read_pair(value, 0, 1e6, range, error)) {
        return false;
    }
    if (range[0] > range[1]) return tpc_fail(error, TPC_BAD_INPUT, "the range '%.60s' ends before it starts", value);
    view->filter.min_pt = (float)range[0];
    view->filter.max_pt = (float)range[1];
    return true;
}

static bool set_only(View *view, const char *value, TpcError *error) {
    Filter *filter = &view->filter;
    const char *track = after_prefix(value, "track:"), *particle = after_prefix(value, "particle:");
    filter->track = filter->particle = TPC_NONE;
    if (track || particle) filter->fault = 0;
    if (track) return read_index(track, &filter->track, error);
    if (particle) return read_index(particle, &filter->particle, error);
    return choose_word("all|" FAULT_NAMES, value, &filter->fault, error) ||
           tpc_fail(error, TPC_BAD_INPUT, "'%.60s' is not one of all|" FAULT_NAMES "|track:N|particle:N", value);
}

static bool set_zoom(View *view, const char *value, TpcError *error) {
    double zoom = view->camera.zoom * pow(1.4, read_step(value));
    if (!read_step(value) && !read_number(value, MIN_ZOOM, MAX_ZOOM, &zoom, error)) return false;
    view->camera.zoom = fmaxf(MIN_ZOOM, fminf(MAX_ZOOM, (float)zoom));
    return true;
}

static bool set_angle(View *view, const char *value, TpcError *error) {
    double angles[2] = {view->camera.yaw, view->camera.pitch};
    if (!read_pair(value, -360, 360, angles, error)) return false;
    view->camera.yaw = (float)angles[0];
    view->camera.pitch = (float)angles[1];
    return true;
}

/* Reads so many numbers with colons between them. `form` names them. */
static bool read_floats(const char *text, const char *form, int count, float *values, TpcError *error) {
    String copy = string_format("%s", text);
    char *rest = copy.text;
    int read = 0;
    for (double value; read < count && rest && read_number(strsep(&rest, ":"), -1e6, 1e6, &value, error);)
        values[read++] = (float)value;
    return (read == count && !rest) || tpc_fail(error, TPC_BAD_INPUT, "'%.60s' is not %s", text, form);
}

static bool set_camera(View *view, const char *value, TpcError *error) {
    float place[5];
    if (!read_floats(value, "X:Y:Z:RIGHT:UP", 5, place, error)) return false;
    memcpy(view->camera.target, place, sizeof view->camera.target);
    memcpy(view->camera.reach, place + 3, sizeof view->camera.reach);
    return fminf(place[3], place[4]) >= 1 || tpc_fail(error, TPC_BAD_INPUT, "the camera must reach at least 1 cm");
}

static bool set_pan(View *view, const char *value, TpcError *error) {
    return read_floats(value, "ROWS:PADS:BINS", FLAT_AXES, view->flat_shift, error);
}

/* Unlike `time`, it keeps the chosen collision. */
static bool set_window(View *view, const char *value, TpcError *error) {
    return read_number(value, -1e6, 1e6, &view->time, error);
}

static bool set_apart(View *view, const char *value, TpcError *error) {
    const Camera before = view->camera;
    if (!choose_word(SWITCH_NAMES, value, &view->apart, error)) return false;
    view_reset_camera(view);
    view->camera.yaw = before.yaw, view->camera.pitch = before.pitch;
    return true;
}

static bool set_neighbours(View *view, const char *value, TpcError *error) {
    if (!choose_word(SWITCH_NAMES, value, &view->neighbours, error)) return false;
    if (view->projection == VIEW_SECTOR) view_reset_camera(view);
    return true;
}

/* A control has a function, or is a choice of words that is kept in an int. */
typedef struct {
    const char *name;
    bool (*set)(View *view, const char *value, TpcError *error);
    const char *words;
    size_t offset;
} Control;

static const Control CONTROLS[] = {
    {"view", .set = set_projection},
    {"sector", .set = set_sector},
    {"neighbours", .set = set_neighbours},
    {"apart", .set = set_apart},
    {"layers", .set = set_layers},
    {"pt", .set = set_pt},
    {"only", .set = set_only},
    {"zoom", .set = set_zoom},
    {"angle", .set = set_angle},
    {"camera", .set = set_camera},
    {"pan", .set = set_pan},
    {"window", .set = set_window},
    {"cluster-colour", NULL, CLUSTER_COLOUR_NAMES, offsetof(View, cluster_colour)},
    {"track-colour", NULL, TRACK_COLOUR_NAMES, offsetof(View, filter.colouring)},
    {"theme", NULL, THEME_NAMES, offsetof(View, theme)},
    {"panel", NULL, PANEL_NAMES, offsetof(View, panel)},
    {"panels", NULL, SWITCH_NAMES, offsetof(View, panels)},
    {"slab", NULL, SWITCH_NAMES, offsetof(View, slab)},
    {"keys", NULL, SWITCH_NAMES, offsetof(View, help)},
    {"thin", NULL, THINNING_NAMES, offsetof(View, thinning)},
};

static const Control *find_control(const char *name) {
    for (size_t i = 0; i < sizeof CONTROLS / sizeof *CONTROLS; i++)
        if (!strcmp(CONTROLS[i].name, name)) return &CONTROLS[i];
    return NULL;
}

bool view_has(const char *name) { return find_control(name) != NULL; }

bool view_set(View *view, const char *name, const char *value, TpcError *error) {
    const Control *control = find_control(name);
    if (!control) return tpc_fail(error, TPC_BAD_INPUT, "there is no command '%.60s'", name);
    View changed = *view;
    if (control->set ? !control->set(&changed, value, error)
                     : !choose_word(control->words, value, (int *)((char *)&changed + control->offset), error))
        return false;
    *view = changed;
    return true;
}
