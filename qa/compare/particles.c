/* Pairs the particles of two runs on the same data, for the efficiencies. */
#include "qa/compare/pairing.h"

#include <stdlib.h>
#include <string.h>

#include "io/npz/npz.h"
#include "qa/qa.h"

static const char FOUND_KEY[] = "strict.eff_findable";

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
    const String key = figure_key(figure);
    const uint8_t *before = column(base, key.text, "u1"), *after = column(now, key.text, "u1");
    if (!before || !after) return;
    for (uint64_t i = 0; i < now->count; i++)
        if (before[i] != QA_NOT_IN_SAMPLE || after[i] != QA_NOT_IN_SAMPLE)
            moments_add(&figure->moments, (const double[]){before[i] == QA_PASSED, before[i] != QA_NOT_IN_SAMPLE,
                                                           after[i] == QA_PASSED, after[i] != QA_NOT_IN_SAMPLE});
    figure->moments.events++;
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
    for (int i = 0; !same && *alike && i < physics->count; i++)
        physics->figures[i].moments.events += physics->figures[i].now.kind == QA_EFFICIENCY;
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

bool pair_particles(PhysicsChange *physics, const RunFolder *base, const RunFolder *now, TpcError *error) {
    bool alike = true;
    for (size_t i = 0; alike && i < record_event_count(now->record); i++)
        if (!pair_event(physics, base, now, record_event_index(now->record, i), &alike, error)) return false;
    if (!alike) physics->paired = false, physics->particle_count = physics->lost = 0;
    if (physics->particle_count)
        qsort(physics->particles, physics->particle_count, sizeof *physics->particles, by_interest);
    return true;
}
