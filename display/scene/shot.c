/* Decides what is drawn, how large and how opaque. The more crowded a layer is on the screen, the more it fades, so
 * that a million clusters show their density and a hundred show each one. */
#include "display/scene/shot.h"

#include <math.h>
#include <string.h>

static const float DIMMED = 0.18F, DIMMED_IN_SLAB = 0.6F, LEAST_OPACITY = 0.05F;
static const float DETECTOR_AREA = 170000; /* cm² that it covers on the screen, roughly */

static const struct {
    float width, size, opacity;
} FOCUS_LOOKS[FOCUS_PARTS] = {
    [FOCUS_TRUTH] = {10, 0, 0.32F},       [FOCUS_EARLIER] = {9, 0, 0.6F},  [FOCUS_BANDS] = {1, 0, 0.5F},
    [FOCUS_CONTEXT] = {1.2F, 4.5F, 0.9F}, [FOCUS_LINES] = {2.2F, 4.5F, 1}, [FOCUS_MARKS] = {1.8F, 4.5F, 1}};

Mesh *geometry_mesh(Geometry geometry, int slot) {
    const int number = slot / 2;
    Drawing *drawing =
        number < LAYER_COUNT ? &geometry.scene->layers[number] : &geometry.focus->parts[number - LAYER_COUNT];
    return slot % 2 ? &drawing->points : &drawing->lines;
}

bool pass_draws(const Pass *pass, const Mesh *mesh, int bucket) {
    const Span *span = &mesh->spans[bucket];
    return span->count && bucket % DETAIL_LEVELS >= pass->buckets.thinning &&
           span->last_tick >= pass->buckets.first_tick && span->first_tick <= pass->buckets.last_tick;
}

/* With `within`, a bucket counts by the share of its times that the pass shows. */
static double pass_vertices(const Pass *pass, const Mesh *mesh, bool within) {
    double count = 0;
    for (int bucket = 0; bucket < BUCKETS; bucket++) {
        if (!pass_draws(pass, mesh, bucket)) continue;
        const Span *span = &mesh->spans[bucket];
        const double shown =
            fmin(span->last_tick, pass->buckets.last_tick) - fmax(span->first_tick, pass->buckets.first_tick);
        count += (double)span->count * (within ? (shown + 1) / ((double)span->last_tick - span->first_tick + 1) : 1);
    }
    return count;
}

/* shot_compose zeroes the padding. At worst, equal shots are taken for different ones, and drawn again. */
bool shots_equal(const Shot *a, const Shot *b) { return memcmp((const void *)a, (const void *)b, sizeof *a) == 0; }

size_t shot_vertices(const Shot *shot, Geometry geometry) {
    double count = 0;
    for (const Pass *pass = shot->passes; pass < shot->passes + shot->pass_count; pass++)
        count += pass_vertices(pass, geometry_mesh(geometry, pass->slot), false);
    return (size_t)count;
}

double shot_focus_time(const Scene *scene, const View *view, const Diagnosis *diagnosis) {
    return view->filter.collision != TPC_NONE ? focus_time(&scene->source, diagnosis) : view->time;
}

/* What all passes of a shot share. */
typedef struct {
    Geometry geometry;
    const View *view;
    float scale, points_per_cm;
    int thinning;
    bool dimmed;
    Slab slab;
} Setting;

/* The next pass, which is zeroed already; NULL if the mesh is empty. */
static Pass *add_pass(Shot *shot, Geometry geometry, int slot) {
    if (!mesh_size(geometry_mesh(geometry, slot))) return NULL;
    Pass *pass = &shot->passes[shot->pass_count++];
    pass->slot = slot;
    pass->buckets = FULL_COVERAGE;
    pass->sectors = UINT64_MAX;
    pass->slab[0] = INT32_MIN;
    pass->slab[1] = INT32_MAX;
    pass->mark_scale = 2.6F;
    return pass;
}

/* The share of the shown hits that lie in the window. All of a collision's do. */
static float shown_vertices(const Setting *setting, const Pass *pass) {
    const Scene *scene = setting->geometry.scene;
    const Mesh *mesh = geometry_mesh(setting->geometry, pass->slot);
    const float thinned = ldexpf(1, -pass->buckets.thinning);
    if (pass->timing != TIMING_OWN) return (float)pass_vertices(pass, mesh, true) * scene->shown_share;
    const float collision_hits = scene->shown_share * (float)scene->source.index->tracks->hit_count;
    const float per_hit = (float)mesh_size(mesh) / ((float)mesh_size(&scene->layers[LAYER_TRACKS].lines) + 1);
    return collision_hits * per_hit * thinned;
}

static float crowded_opacity(const Setting *setting, const Pass *pass, const Layer *layer, float size) {
    const float each = pass->slot % 2 ? size * size : size * layer->step * setting->points_per_cm;
    const float sides = setting->view->sector == ALL_SECTORS ? 1 : 0.5F;
    const float area = DETECTOR_AREA * setting->points_per_cm * setting->points_per_cm;
    const float cover = shown_vertices(setting, pass) * sides * each / area;
    return fmaxf(LEAST_OPACITY, powf(1 + 1.2F * cover, -0.75F));
}

static void add_layer(Shot *shot, const Setting *setting, int number, bool points) {
    const View *view = setting->view;
    const Scene *scene = setting->geometry.scene;
    const Layer *layer = &LAYERS[number];
    Pass *pass = view->layers >> number & 1 ? add_pass(shot, setting->geometry, 2 * number + points) : NULL;
    if (!pass) return;
    const float nearness = fminf(2.5F, fmaxf(0.8F, powf(setting->points_per_cm / 2.5F, 0.35F)));
    const float size = points ? layer->size * nearness : layer->width * sqrtf(nearness);
    pass->sectors = view_sectors(view);
    pass->paint = number == LAYER_CLUSTERS ? (Paint)view->cluster_colour : layer->paint;
    pass->size = size * setting->scale;
    pass->opacity = layer->opacity;
    if (layer->fixed && setting->dimmed) pass->opacity *= 0.6F;
    if (layer->fixed) return;
    pass->filtered = pass->pickable = true;
    pass->sectors &= setting->slab.sectors;
    pass->slab[0] = setting->slab.first_tick;
    pass->slab[1] = setting->slab.last_tick;
    if (scene->source.index->detector->continuous) {
        pass->timing = view->filter.collision != TPC_NONE ? TIMING_OWN : TIMING_WINDOW;
        pass->ticks = ticks_of(view->time);
        pass->buckets = timeline_window(&scene->timeline, view->time);
    }
    pass->buckets.thinning = setting->thinning;
    pass->opacity *= crowded_opacity(setting, pass, layer, size) * (!setting->dimmed ? 1
                                                                    : view->slab     ? DIMMED_IN_SLAB
                                                                                     : DIMMED);
}

static void add_focus(Shot *shot, const Setting *setting, double time) {
    const float nearness = fminf(1.5F, fmaxf(0.6F, sqrtf(setting->points_per_cm / 6)));
    for (int slot = 2 * LAYER_COUNT; slot < MESH_SLOTS; slot++) {
        const int part = slot / 2 - LAYER_COUNT;
        Pass *pass = add_pass(shot, setting->geometry, slot);
        if (!pass) continue;
        const bool stressed = part == FOCUS_MARKS && setting->view->panel == PANEL_MERGES;
        pass->ticks = ticks_of(time);
        pass->size = (slot % 2 ? FOCUS_LOOKS[part].size * nearness : FOCUS_LOOKS[part].width) * setting->scale;
        pass->mark_scale = stressed ? 3.2F : 2.1F;
        pass->opacity = FOCUS_LOOKS[part].opacity;
        pass->pickable = part > FOCUS_EARLIER;
    }
}

void shot_compose(Shot *shot, Geometry geometry, const View *view, const Diagnosis *diagnosis, const Frame *frame,
                  float scale, int thinning) {
    const TpcDetector *detector = geometry.scene->source.index->detector;
    const Setting setting = {geometry,
                             view,
                             scale,
                             camera_pixels_per_cm(&view->camera, frame),
                             thinning,
                             !diagnosis_empty(diagnosis),
                             focus_slab(geometry.focus, view, diagnosis)};
    memset(shot, 0, sizeof *shot);
    shot->matrix = camera_matrix(&view->camera, frame);
    shot->width = (int)lroundf(frame->width * scale);
    shot->height = (int)lroundf(frame->height * scale);
    shot->theme = view->theme;
    shot->apart = view->apart;
    shot->folded = view->projection == VIEW_RZ;
    shot->drift_length = detector->drift_length;
    shot->drift_velocity = detector->drift_velocity;
    if (view->projection == VIEW_FLAT) return; /* the canvas has it all */
    for (int beneath = 1; beneath >= 0; beneath--)
        for (int slot = 0; slot < 2 * LAYER_COUNT; slot++)
            if (LAYERS[slot / 2].beneath == beneath) add_layer(shot, &setting, slot / 2, slot % 2);
    add_focus(shot, &setting, shot_focus_time(geometry.scene, view, diagnosis));
}
