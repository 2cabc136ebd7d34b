#include "io/o2/truth_file.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

_Static_assert(sizeof(McParticle) == 44 && sizeof(McCollision) == 8, "the records are read as they lie in the file");

typedef struct {
    uint32_t track, event, source;
} Label;

/* The first collision of each source. */
typedef struct {
    uint32_t count;
    const uint32_t *base;
} Sources;

static Label unpack_label(uint64_t label) {
    return (Label){label & 0x7fffffff, label >> 31 & 0x7ffff, label >> 50 & 0xff};
}

/* Bits 0 to 57 name the particle; the others are flags. */
static uint64_t without_flags(uint64_t label) { return label & ((1ULL << 58) - 1); }

static bool is_background(uint64_t label) { return label < NOISE_LABEL && unpack_label(label).source == QED_SOURCE; }

/* Noise, unset labels and the QED background have no entry in the tables of particles. */
static bool is_unlisted(uint64_t label) { return label >= NOISE_LABEL || is_background(label); }

static bool read_label_starts(Input *input, uint32_t entries, uint32_t clusters, uint32_t labels, uint32_t *start,
                              TpcError *error) {
    const uint64_t offset = input->offset;
    if (!input_read(input, start, entries * sizeof *start, "the index of the labels", error)) return false;
    for (uint64_t i = entries; i <= clusters; i++) start[i] = labels;
    uint32_t bad = entries;
#pragma omp parallel for reduction(min : bad) if (entries > WORTH_THREADS)
    for (uint32_t i = 0; i < entries; i++)
        if (start[i] > start[i + 1] && i < bad) bad = i;
    return bad == entries ||
           input_fail(input, offset + bad * sizeof *start, error,
                      "the labels of cluster %" PRIu32 " run from %" PRIu32 " to %" PRIu32 ", of %" PRIu32, bad,
                      start[bad], start[bad + 1], labels);
}

bool truth_read_labels(Input *input, uint64_t bytes, uint32_t clusters, Truth *truth, RawLabels *raw, TpcError *error) {
    struct {
        uint8_t version, entry_size, label_size, unused;
        uint32_t entries, labels;
    } head;
    const uint64_t offset = input->offset;
    if (!input_read(input, &head, sizeof head, "the head of the labels", error)) return false;
    if (head.version != 1 || head.entry_size != 4 || head.label_size != 8)
        return input_fail(input, offset, error, "unknown layout of labels: version %d, sizes %d and %d", head.version,
                          head.entry_size, head.label_size);
    const uint64_t needed = sizeof head + 4ULL * head.entries + 8ULL * head.labels;
    if (needed > bytes || head.entries > clusters)
        return input_fail(input, offset, error,
                          "%" PRIu32 " labels of %" PRIu32 " clusters do not fit a section of %" PRIu64
                          " bytes and an event of %" PRIu32 " clusters",
                          head.labels, head.entries, bytes, clusters);
    truth->label_start = allocate_array(clusters + 1ULL, sizeof(uint32_t), "the labels", error);
    if (!truth->label_start ||
        !read_label_starts(input, head.entries, clusters, head.labels, truth->label_start, error))
        return false;
    *raw = (RawLabels){.count = head.labels, .block_count = 1, .blocks = {{0, input->offset}}};
    raw->labels = input_array(input, raw->count, sizeof *raw->labels, "the labels", error);
    return raw->labels && input_skip(input, bytes - needed, "the labels", error);
}

/* `read` are the last that were read, and the first of them has the number `first` in the file. */
static bool check_particles(const Input *input, const McParticle *read, uint32_t first, uint32_t count,
                            TpcError *error) {
    const uint64_t offset = input->offset - count * sizeof *read;
    for (uint32_t i = 0; i < count; i++) {
        const McParticle *p = &read[i];
        if (!isfinite((double)p->x + p->y + p->z + p->px + p->py + p->pz + p->vertex_distance + p->time0))
            return input_fail(input, offset + i * sizeof *p, error,
                              "MC particle %" PRIu32 " has a value that is not a finite number", first + i);
    }
    return true;
}

bool truth_read_particles(Input *input, uint32_t count, Truth *truth, TpcError *error) {
    truth->particles = input_array(input, count, sizeof(McParticle), "the MC particles", error);
    if (!truth->particles) return false;
    truth->particle_count = count;
    return check_particles(input, truth->particles, 0, count, error);
}

bool truth_read_collisions(Input *input, uint32_t count, Truth *truth, TpcError *error) {
    const uint64_t offset = input->offset;
    truth->collisions = input_array(input, count, sizeof(McCollision), "the MC collisions", error);
    if (!truth->collisions) return false;
    truth->collision_count = count;
    for (uint32_t i = 0; i < count; i++) {
        const McCollision *collision = &truth->collisions[i];
        const uint64_t end = (uint64_t)collision->first + collision->count;
        if (end > truth->particle_count)
            return input_fail(input, offset + i * sizeof *collision, error,
                              "MC collision %" PRIu32 " has particles up to %" PRIu64 ", but there are only %" PRIu32,
                              i, end, truth->particle_count);
    }
    return true;
}

/* Returns the table of sources, which the caller frees, or NULL. The particles of a shared file are only counted. */
static uint32_t *read_mc_tables(Input *input, bool shared, Truth *truth, uint32_t *source_count, TpcError *error) {
    uint32_t count;
    if (!input_read(input, &count, sizeof count, "the number of MC particles", error)) return NULL;
    truth->particle_count = count;
    if (!(shared ? input_skip(input, count * sizeof(McParticle), "the MC particles", error)
                 : truth_read_particles(input, count, truth, error)) ||
        !input_read(input, &count, sizeof count, "the number of MC collisions", error) ||
        !truth_read_collisions(input, count, truth, error) ||
        !input_read(input, source_count, sizeof *source_count, "the number of MC sources", error))
        return NULL;
    uint32_t *base = input_array(input, *source_count, sizeof *base, "the MC sources", error);
    if (!base || input_at_end(input)) return base;
    free(base);
    input_fail(input, input->offset, error,
               "the file should end after the MC sources: it is damaged or of an unknown layout");
    return NULL;
}

/* Returns what is out of range, or NULL. */
static inline const char *find_particle(const Truth *truth, Sources sources, Label label, uint32_t *particle) {
    if (label.source >= sources.count) return "source";
    const uint64_t index = (uint64_t)sources.base[label.source] + label.event;
    const McCollision all = {0, truth->particle_count};
    if (index >= (truth->collision_count ? truth->collision_count : 1)) return "event";
    const McCollision *collision = truth->collision_count ? &truth->collisions[index] : &all;
    if (label.track >= collision->count) return "track";
    *particle = collision->first + label.track;
    return NULL;
}

static uint64_t offset_of_label(const RawLabels *raw, uint32_t index) {
    const LabelBlock *block = &raw->blocks[raw->block_count - 1];
    while (block->first > index) block--;
    return block->offset + (index - block->first) * sizeof *raw->labels;
}

static bool look_up_labels(Truth *truth, const RawLabels *raw, Sources sources, const Input *input, TpcError *error) {
    truth->labels = allocate_array(raw->count, sizeof *truth->labels, "the labels", error);
    if (!truth->labels) return false;
    uint32_t bad = raw->count;
#pragma omp parallel for reduction(min : bad) if (raw->count > WORTH_THREADS)
    for (uint32_t i = 0; i < raw->count; i++) {
        uint32_t particle = TPC_NONE;
        if (!is_unlisted(raw->labels[i]) && find_particle(truth, sources, unpack_label(raw->labels[i]), &particle) &&
            i < bad)
            bad = i;
        truth->labels[i] = particle;
    }
    if (bad == raw->count) return true;
    const Label label = unpack_label(raw->labels[bad]);
    return input_fail(
        input, offset_of_label(raw, bad), error,
        "a label names source %" PRIu32 ", event %" PRIu32 ", track %" PRIu32 ", but the MC truth has no such %s",
        label.source, label.event, label.track, find_particle(truth, sources, label, &truth->labels[bad]));
}

/* ---- an event's share of a file that serves several ---- */

static bool collisions_are_in_order(const Truth *truth) {
    for (uint32_t i = 1; i < truth->collision_count; i++)
        if (truth->collisions[i].first < truth->collisions[i - 1].first + truth->collisions[i - 1].count) return false;
    return truth->collision_count > 0;
}

/* Empties the collisions that no label names. */
static bool empty_other_collisions(Truth *truth, const RawLabels *raw, Sources sources, TpcError *error) {
    bool *named = allocate_array(truth->collision_count, sizeof *named, "the MC collisions", error);
    if (!named) return false;
    for (uint32_t i = 0; i < raw->count; i++) {
        const Label label = unpack_label(raw->labels[i]);
        uint32_t particle;
        if (!is_unlisted(raw->labels[i]) && !find_particle(truth, sources, label, &particle))
            named[sources.base[label.source] + label.event] = true;
    }
    for (uint32_t i = 0; i < truth->collision_count; i++)
        if (!named[i]) truth->collisions[i].count = 0;
    free(named);
    return true;
}

/* Reads the particles of the collisions, which are in order, and numbers them anew. */
static bool read_collision_particles(Input *input, Truth *truth, TpcError *error) {
    const char *what = "the MC particles";
    uint32_t next = 0, in_file = 0;
    truth->particle_count = 0;
    for (uint32_t i = 0; i < truth->collision_count; i++) truth->particle_count += truth->collisions[i].count;
    truth->particles = allocate_array(truth->particle_count, sizeof(McParticle), what, error);
    if (!truth->particles) return false;
    for (uint32_t i = 0; i < truth->collision_count; i++) {
        const McCollision listed = truth->collisions[i];
        if (!listed.count) continue;
        McParticle *to = truth->particles + next;
        if (!input_skip(input, (listed.first - in_file) * sizeof *to, what, error) ||
            !input_read(input, to, listed.count * sizeof *to, what, error) ||
            !check_particles(input, to, listed.first, listed.count, error))
            return false;
        truth->collisions[i].first = next;
        next += listed.count;
        in_file = listed.first + listed.count;
    }
    return true;
}

/* A table of collisions that O2 would not write is no guide, and then all particles are read. */
static bool read_share(const char *path, Truth *truth, const RawLabels *raw, Sources sources, TpcError *error) {
    Input input;
    if (!input_open(&input, path, error)) return false;
    const bool ok =
        input_skip(&input, sizeof truth->particle_count, "the number of MC particles", error) &&
        (collisions_are_in_order(truth)
             ? empty_other_collisions(truth, raw, sources, error) && read_collision_particles(&input, truth, error)
             : truth_read_particles(&input, truth->particle_count, truth, error));
    input_close(&input);
    return ok;
}

static void drop_empty_collisions(Truth *truth) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < truth->collision_count; i++)
        if (truth->collisions[i].count) truth->collisions[kept++] = truth->collisions[i];
    truth->collision_count = kept;
}

/* ---- from labels to particles ---- */

static bool look_up_in_mc_file(Truth *truth, const RawLabels *raw, const Input *event_file, const McFile *mc,
                               TpcError *error) {
    Input input;
    if (!input_open(&input, mc->path.text, error)) return false;
    const bool shared = mc->kind == MC_FILE_SHARED;
    uint32_t source_count = 0, *base = read_mc_tables(&input, shared, truth, &source_count, error);
    input_close(&input);
    const Sources sources = {source_count, base};
    const bool ok = base && (!shared || read_share(mc->path.text, truth, raw, sources, error)) &&
                    look_up_labels(truth, raw, sources, event_file, error);
    if (ok && shared) drop_empty_collisions(truth);
    free(base);
    return ok;
}

static bool resolve_listed(Truth *truth, const RawLabels *raw, const Input *event_file, const McFile *mc,
                           TpcError *error) {
    const uint32_t first_collision = 0;
    if (truth->particles) return look_up_labels(truth, raw, (Sources){1, &first_collision}, event_file, error);
    if (mc->kind != MC_FILE_ABSENT) return look_up_in_mc_file(truth, raw, event_file, mc, error);
    for (uint32_t i = 0; i < raw->count; i++)
        raw->labels[i] = is_unlisted(raw->labels[i]) ? NOISE_LABEL : without_flags(raw->labels[i]);
    return truth_number_labels(truth, raw->labels, raw->count, error);
}

/* The labels of the QED background, and where each stands among all labels. */
typedef struct {
    uint64_t *labels;
    uint32_t *positions;
    uint32_t count;
} Background;

static bool collect_background(Background *background, const RawLabels *raw, TpcError *error) {
    uint32_t count = 0;
#pragma omp parallel for reduction(+ : count) if (raw->count > WORTH_THREADS)
    for (uint32_t i = 0; i < raw->count; i++) count += is_background(raw->labels[i]);
    if (count == 0) return true;
    background->labels = allocate_array(count, sizeof *background->labels, "the labels", error);
    background->positions = allocate_array(count, sizeof *background->positions, "the labels", error);
    if (!background->labels || !background->positions) return false;
    for (uint32_t i = 0; i < raw->count; i++) {
        if (!is_background(raw->labels[i])) continue;
        background->labels[background->count] = without_flags(raw->labels[i]);
        background->positions[background->count++] = i;
    }
    return true;
}

static bool append_blank_particles(Truth *truth, uint32_t count, TpcError *error) {
    const uint64_t total = (uint64_t)truth->particle_count + count;
    if (total >= TPC_NONE) return tpc_fail(error, TPC_BAD_INPUT, "the truth has too many particles");
    if (truth->particles) {
        McParticle *particles = reallocarray(truth->particles, total, sizeof *particles);
        if (!particles) return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory for the MC particles");
        for (uint64_t i = truth->particle_count; i < total; i++)
            particles[i] = (McParticle){.pid = -1, .time0 = MC_NO_TIME};
        truth->particles = particles;
    }
    truth->particle_count = (uint32_t)total;
    truth->background_count = count;
    return true;
}

/* Each distinct label becomes a particle after the listed ones, so that a track which follows it is no fake. */
static bool add_background(Truth *truth, const Background *background, TpcError *error) {
    if (background->count == 0) return true;
    const uint32_t first = truth->particle_count;
    Truth numbered = {0};
    const bool ok = truth_number_labels(&numbered, background->labels, background->count, error) &&
                    append_blank_particles(truth, numbered.particle_count, error);
    for (uint32_t i = 0; ok && i < background->count; i++)
        truth->labels[background->positions[i]] = first + numbered.labels[i];
    free(numbered.labels);
    return ok;
}

bool truth_resolve(Truth *truth, const RawLabels *raw, const Input *event_file, const McFile *mc, TpcError *error) {
    Background background = {0};
    const bool ok = collect_background(&background, raw, error) && resolve_listed(truth, raw, event_file, mc, error) &&
                    add_background(truth, &background, error);
    free(background.labels);
    free(background.positions);
    return ok;
}

static int compare_labels(const void *a, const void *b) {
    const uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

bool truth_number_labels(Truth *truth, const uint64_t *labels, uint32_t count, TpcError *error) {
    truth->labels = allocate_array(count, sizeof *truth->labels, "the labels", error);
    uint64_t *distinct = truth->labels ? allocate_array(count, sizeof *distinct, "the labels", error) : NULL;
    if (!distinct) return false;
    for (uint32_t i = 0; i < count; i++) distinct[i] = labels[i];
    qsort(distinct, count, sizeof *distinct, compare_labels);
    uint32_t particles = 0;
    for (uint32_t i = 0; i < count && distinct[i] != NOISE_LABEL; i++)
        if (!particles || distinct[i] != distinct[particles - 1]) distinct[particles++] = distinct[i];
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t *found = bsearch(&labels[i], distinct, particles, sizeof *distinct, compare_labels);
        truth->labels[i] = found ? (uint32_t)(found - distinct) : TPC_NONE;
    }
    truth->particle_count = particles;
    free(distinct);
    return true;
}
