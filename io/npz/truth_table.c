#include "io/npz/truth_table.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "io/input.h"
#include "io/npz/table.h"
#include "io/o2/truth_file.h"

enum {
    MOMENTUM,
    POSITION,
    SPECIES,
    CHARGE,
    PRIMARY,
    VERTEX_DISTANCE,
    TIME0,
    PRIMARY_DAUGHTER,
    BACKGROUND,
    FIRST_LABEL,
    LABEL_OFFSET,
    LABELS,
    WIDE_LABELS,
    ARRAY_COUNT,
    FIRST_OPTIONAL = PRIMARY_DAUGHTER,
    PARTICLE_ARRAYS = BACKGROUND + 1
};

static const struct {
    const char *name;
    uint32_t width;
    bool whole;
    double min, max;
} ARRAYS[ARRAY_COUNT] = {{"particle_momentum", 3, false, -FLT_MAX, FLT_MAX},
                         {"particle_position", 3, false, -FLT_MAX, FLT_MAX},
                         {"particle_species", 1, true, INT32_MIN, INT32_MAX},
                         {"particle_charge", 1, false, -1e6, 1e6},
                         {"particle_primary", 1, true, 0, 1},
                         {"particle_vertex_distance", 1, false, -FLT_MAX, FLT_MAX},
                         {"particle_time0", 1, false, -FLT_MAX, FLT_MAX},
                         {"particle_primary_daughter", 1, true, 0, 1},
                         {"particle_background", 1, true, 0, 1},
                         {"cluster_label", 1, true, -1, INT32_MAX},
                         {"label_offset", 1, true, 0, INT32_MAX},
                         {"label", 1, true, -1, INT32_MAX},
                         {"wide_labels", 1, true, 0, 1}};

typedef struct {
    const char *path;
    const NpzArray *arrays[ARRAY_COUNT]; /* NULL for one that is absent; the values of the others are in range */
} TruthTable;

static bool is_input(const char *member) {
    for (int i = 0; i < ARRAY_COUNT; i++)
        if (npz_member_is(member, ARRAYS[i].name)) return true;
    return npz_member_is(member, "format");
}

static bool find_array(const Npz *archive, int which, TruthTable *table, TpcError *error) {
    const NpzArray *array = table->arrays[which] = npz_find(archive, ARRAYS[which].name);
    if (!array) return true;
    if (array->rows >= INT32_MAX)
        return tpc_fail(error, TPC_BAD_INPUT, "%s: '%s' is too long", table->path, array->name);
    if (!npz_check_shape(table->path, array, array->rows, ARRAYS[which].width, error)) return false;
    const uint64_t count = array->rows * array->width;
    const bool may_have_fraction = ARRAYS[which].whole && array->type[0] == 'f';
    uint64_t bad = count;
#pragma omp parallel for reduction(min : bad) if (count > WORTH_THREADS)
    for (uint64_t i = 0; i < count; i++) {
        const double value = npz_value(array, i);
        const bool in_range = value >= ARRAYS[which].min && value <= ARRAYS[which].max;
        if ((!in_range || (may_have_fraction && value != floor(value))) && i < bad) bad = i;
    }
    return bad == count || tpc_fail(error, TPC_BAD_INPUT, "%s: row %" PRIu64 " of '%s' cannot hold %g", table->path,
                                    bad / array->width, array->name, npz_value(array, bad));
}

static bool has_rows(const TruthTable *table, int which, uint64_t rows) {
    return table->arrays[which] && table->arrays[which]->rows == rows;
}

/* 0 in an array that is absent. */
static double value_at(const TruthTable *table, int which, uint64_t index) {
    return table->arrays[which] ? npz_value(table->arrays[which], index) : 0;
}

/* ---- particles ---- */

static McParticle particle_at(const TruthTable *table, uint64_t i) {
    return (McParticle){.charge = (int32_t)lround(3 * value_at(table, CHARGE, i)),
                        .primary = (int8_t)value_at(table, PRIMARY, i),
                        .has_primary_daughter = (int8_t)value_at(table, PRIMARY_DAUGHTER, i),
                        .pid = (int32_t)value_at(table, SPECIES, i),
                        .x = (float)value_at(table, POSITION, 3 * i),
                        .y = (float)value_at(table, POSITION, 3 * i + 1),
                        .z = (float)value_at(table, POSITION, 3 * i + 2),
                        .px = (float)value_at(table, MOMENTUM, 3 * i),
                        .py = (float)value_at(table, MOMENTUM, 3 * i + 1),
                        .pz = (float)value_at(table, MOMENTUM, 3 * i + 2),
                        .vertex_distance = (float)value_at(table, VERTEX_DISTANCE, i),
                        .time0 = (float)value_at(table, TIME0, i)};
}

/* A collision is a run of particles with the same time. */
static bool list_collisions(Truth *truth, TpcError *error) {
    enum { MOST_COLLISIONS = 1 << 19 }; /* that O2's labels can name */
    const uint32_t listed = truth->particle_count - truth->background_count;
    truth->collisions = allocate_array(listed, sizeof *truth->collisions, "the collisions", error);
    for (uint32_t i = 0; truth->collisions && i < listed; i++) {
        const bool begins = i == 0 || truth->particles[i].time0 != truth->particles[i - 1].time0;
        if (begins && truth->collision_count < MOST_COLLISIONS) truth->collisions[truth->collision_count++].first = i;
        truth->collisions[truth->collision_count - 1].count++;
    }
    return truth->collisions;
}

static bool count_background(const TruthTable *table, Truth *truth, TpcError *error) {
    for (uint32_t i = 0; i < truth->particle_count; i++) {
        const bool is_background = value_at(table, BACKGROUND, i) != 0;
        if (truth->background_count && !is_background)
            return tpc_fail(error, TPC_BAD_INPUT,
                            "%s: the particles of the background must come last, but %" PRIu32 " follows one",
                            table->path, i);
        truth->background_count += is_background;
    }
    return true;
}

/* The table has a particle's whole record or, as one of a CSV, no momenta and only a row for each. */
static bool read_particles(const TruthTable *table, Truth *truth, TpcError *error) {
    const NpzArray *momenta = table->arrays[MOMENTUM], *counted = momenta ? momenta : table->arrays[PRIMARY];
    if (!counted) return true;
    for (int which = 0; which < PARTICLE_ARRAYS; which++) {
        const NpzArray *array = table->arrays[which];
        if (!array && momenta && which < FIRST_OPTIONAL)
            return tpc_fail(error, TPC_BAD_INPUT, "%s has '%s', but no array '%s'", table->path, momenta->name,
                            ARRAYS[which].name);
        if (array && !npz_check_shape(table->path, array, counted->rows, array->width, error)) return false;
    }
    truth->particle_count = (uint32_t)counted->rows;
    if (!count_background(table, truth, error)) return false;
    if (!momenta) return true;
    truth->particles = allocate_array(truth->particle_count, sizeof *truth->particles, "the particles", error);
    for (uint32_t i = 0; truth->particles && i < truth->particle_count; i++)
        truth->particles[i] = particle_at(table, i);
    return truth->particles && list_collisions(truth, error);
}

/* ---- labels ---- */

static bool read_offsets(const TruthTable *table, uint32_t clusters, uint32_t *start, TpcError *error) {
    const NpzArray *labels = table->arrays[LABELS];
    bool rises = labels;
    for (uint32_t i = 0; i <= clusters; i++) {
        start[i] = (uint32_t)value_at(table, LABEL_OFFSET, i);
        rises = rises && (i ? start[i] >= start[i - 1] : start[i] == 0);
    }
    return (rises && start[clusters] == labels->rows) ||
           tpc_fail(error, TPC_BAD_INPUT, "%s: 'label_offset' must rise from 0 to the length of 'label'", table->path);
}

/* Whoever reorders or relabels clusters easily forgets one of the two forms. */
static bool check_first_labels(const TruthTable *table, uint32_t clusters, const uint32_t *start, TpcError *error) {
    if (!table->arrays[FIRST_LABEL]) return true;
    if (!npz_check_shape(table->path, table->arrays[FIRST_LABEL], clusters, 1, error)) return false;
    for (uint32_t i = 0; i < clusters; i++)
        if (value_at(table, FIRST_LABEL, i) != (start[i] < start[i + 1] ? value_at(table, LABELS, start[i]) : -1))
            return tpc_fail(error, TPC_BAD_INPUT,
                            "%s: 'cluster_label' and 'label' disagree on cluster %" PRIu32
                            "; leave out the one that was not edited",
                            table->path, i);
    return true;
}

/* Fills label_start, and returns the array that it counts in. NULL on failure. */
static const NpzArray *choose_labels(const TruthTable *table, uint32_t clusters, Event *event, TpcError *error) {
    uint32_t *start = event->truth.label_start = allocate_array(clusters + 1ULL, sizeof *start, "the labels", error);
    if (!start) return NULL;
    if (has_rows(table, LABEL_OFFSET, clusters + 1ULL) && table->arrays[LABELS])
        return read_offsets(table, clusters, start, error) && check_first_labels(table, clusters, start, error)
                   ? table->arrays[LABELS]
                   : NULL;
    if (!has_rows(table, FIRST_LABEL, clusters)) {
        tpc_fail(error, TPC_BAD_INPUT,
                 "%s does not fit the %" PRIu32 " clusters beside it: it needs 'cluster_label', or 'label_offset' with "
                 "'label', for just those. To drop a cluster and keep the truth as it is, set its sector to -1",
                 table->path, clusters);
        return NULL;
    }
    for (uint32_t i = 0; i <= clusters; i++) start[i] = i;
    if (table->arrays[LABEL_OFFSET])
        event_note(event, "clusters that have only their first label, as 'label_offset' does not fit them", clusters);
    return table->arrays[FIRST_LABEL];
}

/* Without a list of particles, the labels only tell them apart. */
static bool number_labels(const NpzArray *labels, Truth *truth, TpcError *error) {
    uint64_t *raw = allocate_array(labels->rows, sizeof *raw, "the labels", error);
    for (uint64_t i = 0; raw && i < labels->rows; i++)
        raw[i] = npz_value(labels, i) < 0 ? NOISE_LABEL : (uint64_t)npz_value(labels, i);
    const bool ok = raw && truth_number_labels(truth, raw, (uint32_t)labels->rows, error);
    free(raw);
    return ok;
}

static bool read_labels(const TruthTable *table, const NpzArray *labels, Truth *truth, TpcError *error) {
    if (!table->arrays[MOMENTUM] && !table->arrays[PRIMARY]) return number_labels(labels, truth, error);
    truth->labels = allocate_array(labels->rows, sizeof *truth->labels, "the labels", error);
    for (uint64_t i = 0; truth->labels && i < labels->rows; i++) {
        const double label = npz_value(labels, i);
        if (label >= truth->particle_count)
            return tpc_fail(error, TPC_BAD_INPUT,
                            "%s: entry %" PRIu64 " of '%s' names particle %.0f, but there are only %" PRIu32,
                            table->path, i, labels->name, label, truth->particle_count);
        truth->labels[i] = label < 0 ? TPC_NONE : (uint32_t)label;
    }
    return truth->labels;
}

bool truth_table_read(const char *path, uint32_t clusters, Event *event, TpcError *error) {
    Npz archive;
    if (!table_read(path, is_input, &archive, error)) return false;
    TruthTable table = {.path = path};
    bool ok = true;
    for (int which = 0; ok && which < ARRAY_COUNT; which++) ok = find_array(&archive, which, &table, error);
    ok = ok && read_particles(&table, &event->truth, error);
    const NpzArray *labels = ok ? choose_labels(&table, clusters, event, error) : NULL;
    ok = labels && read_labels(&table, labels, &event->truth, error);
    event->truth.wide_labels = ok && has_rows(&table, WIDE_LABELS, 1) && value_at(&table, WIDE_LABELS, 0) != 0;
    npz_free(&archive);
    return ok;
}
