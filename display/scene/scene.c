/* Builds the layers, and keeps the table of owners in step with the filter. */
#include "display/scene/scene.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What filters and colours go by, for a track or a particle. */
typedef struct {
    uint32_t track, particle, collision;
    float pt;
    unsigned faults;
} Traits;

static Traits traits_of(const Scene *scene, uint32_t owner) {
    const HistoryIndex *index = scene->source.index;
    const uint32_t collision = scene->timeline.collision_of[owner];
    if (owner < index->tracks->count)
        return (Traits){owner, track_particle(index, owner), collision, track_pt(index->tracks, owner),
                        track_faults(index, owner)};
    const uint32_t particle = owner - (uint32_t)index->tracks->count;
    return (Traits){TPC_NONE, particle, collision, index->census.particles[particle].pt,
                    index->particle_faults[particle]};
}

static bool traits_pass(const HistoryIndex *index, const Filter *filter, const Traits *traits) {
    if (filter->track != TPC_NONE && traits->track != filter->track) {
        const bool exists = filter->track < index->tracks->count;
        if (!exists || traits->track != TPC_NONE || traits->particle != track_particle(index, filter->track))
            return false;
    }
    return traits->pt >= filter->min_pt && traits->pt <= filter->max_pt &&
           (!filter->fault || traits->faults >> (filter->fault - 1) & 1) &&
           (filter->particle == TPC_NONE || traits->particle == filter->particle) &&
           (filter->collision == TPC_NONE || traits->collision == filter->collision);
}

bool owner_passes(const Scene *scene, const Filter *filter, uint32_t owner) {
    const Traits nobody = {TPC_NONE, TPC_NONE, TPC_NONE, 0, 0};
    if (owner >= scene->owner_count)
        return filter->track == TPC_NONE && traits_pass(scene->source.index, filter, &nobody);
    const Traits traits = traits_of(scene, owner);
    return traits_pass(scene->source.index, filter, &traits);
}

static Look track_look(const Scene *scene, int colouring, uint32_t track) {
    const Traits traits = traits_of(scene, track);
    switch (colouring) {
    case COLOUR_BY_PT: return (Look){0, ramp_shade(&PT_RAMP, traits.pt)};
    case COLOUR_BY_CHARGE: return (Look){CHARGE_SYMBOLS[track_charge(scene->source.index->tracks, track) > 0].ink, 0};
    case COLOUR_BY_COLLISION: return (Look){traits.collision == TPC_NONE ? INK_FAINT : cycle_ink(traits.collision), 0};
    default: return (Look){fault_symbol(traits.faults)->ink, 0};
    }
}

static void apply_filter(Scene *scene, const Filter *filter) {
    const HistoryIndex *index = scene->source.index;
    const TpcTracks *tracks = index->tracks;
    double shown_hits = 1;
    scene->shown_tracks = 0;
    for (uint32_t owner = 0; owner <= scene->owner_count; owner++) {
        const bool is_track = owner < tracks->count, passes = owner_passes(scene, filter, owner);
        scene->looks[owner] = is_track ? track_look(scene, filter->colouring, owner) : (Look){0};
        if (passes) scene->looks[owner].ink |= LOOK_VISIBLE;
        if (passes && is_track) scene->shown_tracks++, shown_hits += hits_of(tracks, owner).count;
    }
    scene->shown_share = (float)(shown_hits / ((double)tracks->hit_count + 1));
    scene->filter = *filter;
    scene->filtered = true;
    scene->owners_uploaded = false;
}

static void time_owners(Scene *scene) {
    const HistoryIndex *index = scene->source.index;
    for (uint32_t owner = 0; owner < scene->owner_count; owner++) {
        const uint32_t collision = scene->timeline.collision_of[owner];
        const float time = owner < index->tracks->count ? index->tracks->time0[owner]
                           : collision != TPC_NONE      ? scene->timeline.collisions[collision].time
                                                        : 0;
        scene->owner_ticks[owner] = ticks_of(time);
    }
}

bool scene_open(Scene *scene, const HistoryIndex *index, TpcError *error) {
    memset(scene, 0, sizeof *scene);
    scene->source = source_of(index, &scene->timeline);
    scene->owner_count = (uint32_t)index->tracks->count + index->particle_count;
    scene->owner_ticks = calloc((size_t)scene->owner_count + 1, sizeof *scene->owner_ticks);
    scene->looks = calloc((size_t)scene->owner_count + 1, sizeof *scene->looks);
    if (!scene->owner_ticks || !scene->looks || !timeline_build(&scene->timeline, index)) {
        scene_close(scene);
        return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory for the scene");
    }
    time_owners(scene);
    return true;
}

static void free_layers(Scene *scene) {
    for (int i = 0; i < LAYER_COUNT; i++) drawing_reset(&scene->layers[i], FULL_COVERAGE);
    scene->covered = false;
}

void scene_close(Scene *scene) {
    free_layers(scene);
    timeline_free(&scene->timeline);
    free(scene->owner_ticks);
    free(scene->looks);
    memset(scene, 0, sizeof *scene);
}

static int least_thinning(const View *view) { return view->thinning == AUTO_THINNING ? 0 : view->thinning - 1; }

bool scene_lags(const Scene *scene, const View *view) {
    const Coverage window = timeline_window(&scene->timeline, view->time), *held = &scene->coverage;
    if (!scene->covered || least_thinning(view) < held->thinning) return true;
    return scene->source.index->detector->continuous &&
           (window.first_tick < held->first_tick || window.last_tick > held->last_tick);
}

static bool build_layers(Scene *scene, const View *view, uint64_t bytes, TpcError *error) {
    const HistoryIndex *index = scene->source.index;
    const uint64_t clusters = index->detector->continuous ? bytes / SCENE_BYTES_PER_CLUSTER : UINT64_MAX;
    const bool fits = event_clusters(index->event) <= bytes / SCENE_BYTES_PER_CLUSTER;
    free_layers(scene);
    scene->coverage = timeline_coverage(&scene->timeline, view->time, fits ? 0 : least_thinning(view), clusters);
    bool failed = false;
#pragma omp parallel for schedule(dynamic) reduction(|| : failed)
    for (int i = 0; i < LAYER_COUNT; i++) {
        Drawing *drawing = &scene->layers[i];
        drawing_reset(drawing, LAYERS[i].fixed ? FULL_COVERAGE : scene->coverage);
        LAYERS[i].build(&scene->source, drawing);
        failed = failed || drawing->lines.failed || drawing->points.failed;
    }
    scene->covered = !failed;
    if (!failed) return true;
    free_layers(scene);
    return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory for the scene; lower --scene-memory");
}

static bool same_filter(const Filter *a, const Filter *b) {
    return a->min_pt == b->min_pt && a->max_pt == b->max_pt && a->fault == b->fault && a->track == b->track &&
           a->particle == b->particle && a->collision == b->collision && a->colouring == b->colouring;
}

bool scene_follow(Scene *scene, const View *view, uint64_t bytes, TpcError *error) {
    if (!scene->filtered || !same_filter(&scene->filter, &view->filter)) apply_filter(scene, &view->filter);
    return !scene_lags(scene, view) || build_layers(scene, view, bytes, error);
}
