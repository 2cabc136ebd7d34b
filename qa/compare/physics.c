/* A figure has changed if it moved by several times the uncertainty of the difference.
 *
 * On the same particles, only those that one run found and the other did not make an efficiency's difference
 * uncertain (McNemar's test), which is far sharper than the two errors. Elsewhere the errors are taken as independent,
 * which on the same data errs towards no alarm. */
#include "qa/compare/compare.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"
#include "io/npz/npz.h"
#include "qa/qa.h"

static const char FOUND_KEY[] = "strict.eff_findable";

/* The figures whose definition was corrected, each with the revision that did so. */
static const struct {
    const char *key;
    int revision;
} CORRECTED[] = {
    {"strict.eff_whole", 2}, {"strict.clone_core", 2}, {"strict.attached", 2}, {"strict.attached_inner", 2}};

static bool is_redefined(const FigureChange *figure, const json_t *base, const json_t *now) {
    const String key = string_format("%s.%s", figure->block, figure->name);
    for (size_t i = 0; i < sizeof CORRECTED / sizeof *CORRECTED; i++) {
        const int since = CORRECTED[i].revision;
        if (!strcmp(CORRECTED[i].key, key.text) &&
            (json_number_at(base, "revision") >= since) != (json_number_at(now, "revision") >= since))
            return true;
    }
    return false;
}

static bool list_figures(PhysicsChange *physics, json_t *base, json_t *now, TpcError *error) {
    const char *block, *name;
    json_t *figures, *figure;
    size_t most = 0;
    json_object_foreach (now, block, figures) most += json_object_size(figures);
    physics->figures = allocate_array(most, sizeof *physics->figures, "the figures", error);
    if (!physics->figures) return false;
    json_object_foreach (now, block, figures) {
        json_object_foreach (figures, name, figure) {
            const QaValue before = qa_value(json_object_get(json_object_get(base, block), name));
            FigureChange change = {.block = block, .name = name, .base = before, .now = qa_value(figure)};
            change.redefined = is_redefined(&change, base, now);
            if (!isnan(change.base.value) || !isnan(change.now.value)) physics->figures[physics->count++] = change;
        }
    }
    return true;
}

/* The arrays of one event's particles file. */
typedef struct {
    Npz file;
    uint64_t count;
    const float *pt, *eta;
    const uint32_t *clusters;
} Particles;

static const void *column(const Particles *particles, const char *name, const char *type) {
    const NpzArray *array = npz_find(&particles->file, name);
    return array && !strcmp(array->type, type) && array->width == 1 && array->rows == particles->count ? array->data
                                                                                                       : NULL;
}

/* Without the file, `particles` stays zero. */
static bool read_particles(Particles *particles, const RunFolder *folder, int event, TpcError *error) {
    const String path = qa_particles_path(folder->main.text, event);
    if (!record_lists_file(folder->record, path.text)) return true;
    if (!npz_read(path.text, &particles->file, error)) return false;
    particles->count = 1;
    const int32_t *format = column(particles, "format", "i4");
    const NpzArray *pt = npz_find(&particles->file, "pt");
    particles->count = pt ? pt->rows : 0;
    particles->pt = column(particles, "pt", "f4"), particles->eta = column(particles, "eta", "f4");
    particles->clusters = column(particles, "clusters", "u4");
    return (format && *format == QA_PARTICLES_FORMAT && particles->pt && particles->eta && particles->clusters) ||
           tpc_fail(error, TPC_BAD_INPUT, "%s is not a list of particles of format %d", path.text, QA_PARTICLES_FORMAT);
}

static void pair_figure(FigureChange *figure, const Particles *base, const Particles *now) {
    const String key = string_format("%s.%s", figure->block, figure->name);
    const uint8_t *before = column(base, key.text, "u1"), *after = column(now, key.text, "u1");
    figure->paired = before && after && figure->base.entries == figure->now.entries;
    for (uint64_t i = 0; figure->paired && i < now->count; i++) {
        figure->lost += before[i] == QA_PASSED && after[i] == QA_MISSED;
        figure->gained += before[i] == QA_MISSED && after[i] == QA_PASSED;
    }
}

static bool differ(uint8_t before, uint8_t after) { return before && after && before != after; }

static bool list_particles(PhysicsChange *physics, int event, const Particles *base, const Particles *now,
                           TpcError *error) {
    const uint8_t *before = column(base, FOUND_KEY, "u1"), *after = column(now, FOUND_KEY, "u1");
    if (!before || !after) return true;
    size_t count = physics->particle_count;
    for (uint64_t i = 0; i < now->count; i++) count += differ(before[i], after[i]);
    ParticleChange *list = realloc(physics->particles, (count + 1) * sizeof *list);
    if (!list) return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to list the particles");
    physics->particles = list;
    for (uint32_t i = 0; i < now->count; i++) {
        if (!differ(before[i], after[i])) continue;
        const bool lost = after[i] == QA_MISSED;
        list[physics->particle_count++] = (ParticleChange){event, i, now->clusters[i], now->pt[i], now->eta[i], lost};
        physics->lost += lost;
    }
    return true;
}

/* Clears `*alike` unless both runs have the same particles in the event, or neither has any. */
static bool pair_event(PhysicsChange *physics, const RunFolder *base, const RunFolder *now, int event, bool *alike,
                       TpcError *error) {
    Particles before = {0}, after = {0};
    bool ok = read_particles(&before, base, event, error) && read_particles(&after, now, event, error);
    const bool same = before.clusters && after.clusters && before.count == after.count &&
                      !memcmp(before.clusters, after.clusters, after.count * sizeof *after.clusters);
    *alike = same || (!before.clusters && !after.clusters);
    if (ok && same) {
        physics->paired = true;
        for (int i = 0; i < physics->count; i++) pair_figure(&physics->figures[i], &before, &after);
        ok = list_particles(physics, event, &before, &after, error);
    }
    npz_free(&before.file);
    npz_free(&after.file);
    return ok;
}

static int by_interest(const void *first, const void *second) {
    const ParticleChange *a = first, *b = second;
    if (a->lost != b->lost) return b->lost - a->lost;
    if (a->pt != b->pt) return a->pt < b->pt ? 1 : -1;
    if (a->event != b->event) return a->event > b->event ? 1 : -1;
    return (a->particle > b->particle) - (a->particle < b->particle);
}

static bool pair_events(PhysicsChange *physics, const RunFolder *base, const RunFolder *now, TpcError *error) {
    const json_t *events = json_object_get(now->record, "events");
    bool alike = records_share_data(base->record, now->record);
    for (size_t i = 0; alike && i < json_array_size(events); i++) {
        const int event = (int)json_integer_value(json_object_get(json_array_get(events, i), "index"));
        if (!pair_event(physics, base, now, event, &alike, error)) return false;
    }
    if (!alike) physics->paired = false, physics->particle_count = physics->lost = 0;
    if (physics->particle_count)
        qsort(physics->particles, physics->particle_count, sizeof *physics->particles, by_interest);
    return true;
}

/* How much worse the figure became; NaN if that has no meaning. */
static double worsening(const FigureChange *figure) {
    switch (figure->now.better) {
    case QA_HIGHER: return figure->base.value - figure->now.value;
    case QA_LOWER: return figure->now.value - figure->base.value;
    case QA_NEAR_ONE: return fabs(figure->now.value - 1) - fabs(figure->base.value - 1);
    default: return NAN;
    }
}

static void judge(PhysicsChange *physics, double sigmas) {
    FigureChange *const end = physics->figures + physics->count;
    for (FigureChange *figure = physics->figures; figure < end; figure++) {
        figure->paired &= physics->paired;
        figure->error = figure->paired
                            ? 100 * sqrt((double)(figure->lost + figure->gained)) / (double)figure->now.entries
                            : hypot(figure->base.error, figure->now.error);
        if (figure->redefined || isnan(worsening(figure)) || isnan(figure->error)) continue;
        figure->verdict = VERDICT_SAME;
        physics->judged++;
    }
    physics->sigmas = sigmas > 0 ? sigmas : qa_normal_limit(COMPARE_FIGURES_LEVEL / fmax(physics->judged, 1));
    for (FigureChange *figure = physics->figures; figure < end; figure++)
        if (figure->verdict == VERDICT_SAME && fabs(worsening(figure)) > physics->sigmas * figure->error)
            figure->verdict = worsening(figure) > 0 ? VERDICT_WORSE : VERDICT_BETTER;
}

bool compare_physics(PhysicsChange *physics, const RunFolder *base, const RunFolder *now, double sigmas,
                     TpcError *error) {
    *physics = (PhysicsChange){0};
    if (!base->figures || !now->figures) return true;
    if (!list_figures(physics, base->figures, now->figures, error) || !pair_events(physics, base, now, error))
        return false;
    judge(physics, sigmas);
    return true;
}

void physics_change_free(PhysicsChange *physics) {
    free(physics->figures);
    free(physics->particles);
    *physics = (PhysicsChange){0};
}
