/* The simulated TRD: six flat layers per sector, each giving at most one tracklet per crossing. Every collision is a
 * trigger, and collisions at one time share theirs. */
#include <stdlib.h>

#include "io/input.h"
#include "sim/toy/collision.h"

enum { LAYERS = 6, STACKS = 5, MIDDLE_STACK = 2, PADS_PER_ROW = 144, PADS_PER_CHIP = 18, CHIPS_PER_HALF = 4 };

static const double FIRST_X = 300.2, LAYER_PITCH = 12.6, TILT = 0.034920769; /* tan 2 degrees */
static const double MIDDLE_LENGTH = 110, RIM = 2;                            /* the rim has no pads */
static const double CHAMBER_LENGTH[LAYERS] = {124, 124, 131, 138, 145, 147};
static const double ROW_LENGTH[LAYERS] = {7.5, 7.5, 8, 8.5, 9, 9},
                    END_ROW_LENGTH[LAYERS] = {7.5, 7.5, 7.5, 7.5, 7.5, 8.5};
static const double CHARGE_DEPTH = 1.4; /* the charge that decides the pad row lies so far before the anode plane */
static const double OUTER_WALL_R = 268, OUTER_WALL_X0 = 0.022, LAYER_X0 = 0.03;
static const double STEP = 1.5, MAX_PATH = 400, END_R = 372, END_Z = 352;

static double layer_x(int layer) { return FIRST_X + LAYER_PITCH * layer; }
static double pad_width(int layer) { return 0.635 + 0.03 * layer; }
static double max_deflection(int layer) { return 19.4 * pad_width(layer) * 127 / 1024; }

typedef struct {
    int stack, row;
    double centre;
} PadRowAt;

/* False where there are no pads. Stacks and rows count down from the largest z. */
static bool find_pad_row(int layer, double z, PadRowAt *found) {
    double top = MIDDLE_LENGTH / 2 + 2 * CHAMBER_LENGTH[layer];
    for (int stack = 0; stack < STACKS; stack++) {
        const bool middle = stack == MIDDLE_STACK;
        const int rows = middle ? 12 : 16;
        double edge = top - RIM;
        for (int row = 0; row < rows && z <= edge; row++) {
            const bool end = row == 0 || row == rows - 1;
            const double length = middle ? (end ? 8 : 9) : end ? END_ROW_LENGTH[layer] : ROW_LENGTH[layer];
            *found = (PadRowAt){stack, row, edge - length / 2};
            edge -= length;
            if (z > edge) return true;
        }
        top -= middle ? MIDDLE_LENGTH : CHAMBER_LENGTH[layer];
    }
    return false;
}

static bool chamber_exists(int sector, int stack, int layer) {
    if (stack == MIDDLE_STACK && sector >= 13 && sector <= 15) return false;
    return !(sector == 17 && stack == 4 && layer == 4);
}

static void record(Collision *collision, uint32_t label, int sector, int layer, PadRowAt at, double y, double dy) {
    const double width = pad_width(layer), pad = y / width + 64; /* from the middle of the first chip */
    if (!chamber_exists(sector, at.stack, layer) || fabs(y) > width * PADS_PER_ROW / 2) return;
    if (fabs(dy) > max_deflection(layer)) return;
    const int chip = (int)fmin(fmax(rint(pad / PADS_PER_CHIP), 0), 2 * CHIPS_PER_HALF - 1);
    const int half_chamber = 2 * ((sector * STACKS + at.stack) * LAYERS + layer) + chip / CHIPS_PER_HALF;
    const uint64_t position = (uint64_t)lrint(40 * (pad - chip * PADS_PER_CHIP)) & 0x7ff;
    const uint64_t slope = (uint64_t)lrint(-1024 * dy / (19.4 * width)) & 0xff;
    const uint64_t word = slope << 24 | position << 32 | (uint64_t)(chip % CHIPS_PER_HALF) << 43 |
                          (uint64_t)at.row << 45 | (uint64_t)half_chamber << 49;
    collision_add_tracklet(
        collision,
        (Tracklet){word, {(float)layer_x(layer), (float)y, (float)at.centre, (float)dy}, label, collision->time0});
}

/* A tracklet is sharpest when the particle runs along the drift, which the field tilts by the Lorentz angle. The
 * deflection falls short of the geometric one, 3 cm times the slope, because of the ions' tails. */
static void measure(Collision *collision, uint32_t label, int sector, int layer, Vec at, Vec direction) {
    const SimOptions *options = &collision->world->options;
    Random *random = &collision->trd_random;
    const double snp = direction.y / vec_perp(direction), tgl = direction.z / vec_perp(direction);
    PadRowAt row;
    if (random_flat(random) > options->trd_efficiency || !find_pad_row(layer, at.z - CHARGE_DEPTH * tgl, &row)) return;
    const double strength = fmin(fabs(options->bz) / 5, 1), lorentz = 0.027 * options->bz * strength * strength;
    const double off_drift = snp - lorentz, tail = random_flat(random) < 0.03 ? 3 : 1;
    const double y = at.y + (layer % 2 ? TILT : -TILT) * (row.centre - at.z) +
                     tail * random_gauss(random) * hypot(0.04, (0.13 + 0.2 * strength) * off_drift);
    const double dy = lorentz + (1.55 + 0.8 * strength) * snp - 0.11 * options->bz * snp * snp +
                      tail * random_gauss(random) * hypot(0.045, (0.05 + 0.4 * strength) * off_drift);
    record(collision, label, sector, layer, row, y, dy);
}

static bool cross_solid(Collision *collision, Particle *particle, double radiation_lengths, double cosine) {
    const double beta_gamma = vec_norm(particle->momentum) / species_mass(particle->species);
    return particle_cross_wall(&collision->trd_random, particle, radiation_lengths / fmax(fabs(cosine), 0.1),
                               relative_ionisation(beta_gamma));
}

void transport_through_trd(Collision *collision, Particle particle, uint32_t label, double path) {
    const World *world = collision->world;
    for (int steps = (int)(fmin(path, MAX_PATH) / STEP); steps > 0; steps--) {
        const Vec from = particle.position;
        if (vec_perp(from) > END_R || vec_perp(from) < 200 || fabs(from.z) > END_Z) return;
        particle_advance(world, &particle, STEP);
        const int sector = world_sector_between(from, particle.position);
        const Vec start = world_to_sector(world, from, sector), end = world_to_sector(world, particle.position, sector);
        const Vec step = vec_along(end, -1, start);
        const bool at_wall = vec_perp(start) < OUTER_WALL_R && vec_perp(end) >= OUTER_WALL_R;
        if (at_wall && !cross_solid(collision, &particle, OUTER_WALL_X0, step.x / STEP)) return;
        for (int layer = 0; layer < LAYERS; layer++) {
            if (start.x >= layer_x(layer) || end.x < layer_x(layer)) continue;
            measure(collision, label, sector, layer, vec_along(start, (layer_x(layer) - start.x) / step.x, step), step);
            if (!cross_solid(collision, &particle, LAYER_X0, step.x / STEP)) return;
        }
    }
}

static void add_noise(Collision *collision, Random random) {
    const double wanted = (double)collision->tracklet_count * (1 + collision->world->options.trd_noise);
    while ((double)collision->tracklet_count < wanted && !collision->out_of_memory) {
        const int sector = (int)(random_flat(&random) * SIDE_SECTORS), layer = (int)(random_flat(&random) * LAYERS);
        const double y = pad_width(layer) * PADS_PER_ROW * random_between(&random, -0.5, 0.5);
        const double dy = max_deflection(layer) * random_between(&random, -1, 1);
        PadRowAt row;
        if (find_pad_row(layer, random_between(&random, -END_Z, END_Z), &row))
            record(collision, TPC_NONE, sector, layer, row, y, dy);
    }
}

/* By trigger, then by the word, whose leading field is the chamber: nothing in the order tells of the truth. */
static int by_trigger_and_chamber(const void *first, const void *second) {
    const Tracklet *a = first, *b = second;
    if (a->time != b->time) return a->time < b->time ? -1 : 1;
    if (a->word != b->word) return a->word < b->word ? -1 : 1;
    return (a->point[1] > b->point[1]) - (a->point[1] < b->point[1]);
}

static bool pack_triggers(const Tracklet *all, size_t count, size_t most, TpcTrdData *trd, TpcError *error) {
    float *time = allocate_array(most, sizeof *time, "TRD triggers", error);
    int32_t *first = allocate_array(most, sizeof *first, "TRD triggers", error);
    uint8_t *used = allocate_array(most, sizeof *used, "TRD triggers", error);
    trd->trigger_time = time, trd->trigger_first = first, trd->trigger_used = used;
    if (!time || !first || !used) return false;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && all[i].time == all[i - 1].time) continue;
        time[trd->trigger_count] = (float)(all[i].time * SIM_BIN_US);
        first[trd->trigger_count] = (int32_t)i;
        used[trd->trigger_count++] = 1;
    }
    return true;
}

static bool pack_tracklets(const Tracklet *all, size_t count, Event *event, TpcError *error) {
    uint64_t *words = allocate_array(count, sizeof *words, "TRD tracklets", error);
    float *points = allocate_array(count, sizeof all->point, "TRD space points", error);
    uint32_t *labels = event->truth.tracklet_labels = allocate_array(count, sizeof *labels, "TRD labels", error);
    event->tpc.trd = (TpcTrdData){.tracklet_count = (uint32_t)count, .tracklets = words, .points = points};
    if (!words || !points || !labels) return false;
    for (size_t i = 0; i < count; i++) {
        words[i] = all[i].word;
        labels[i] = all[i].label;
        for (size_t k = 0; k < 4; k++) points[4 * i + k] = all[i].point[k];
    }
    return pack_triggers(all, count, event->truth.collision_count, &event->tpc.trd, error);
}

bool collect_tracklets(const World *world, Collision *collisions, Event *event, TpcError *error) {
    const int collision_count = world->options.collisions;
    size_t count = 0;
    for (int c = 0; c < collision_count; c++) {
        add_noise(&collisions[c], random_stream(world->options.seed, event->index, FOR_TRD_NOISE, c));
        if (collisions[c].out_of_memory) return tpc_fail(error, TPC_NO_RESOURCE, "no memory for TRD tracklets");
        count += collisions[c].tracklet_count;
    }
    if (count == 0) return true;
    Tracklet *all = allocate_array(count, sizeof *all, "TRD tracklets", error), *next = all;
    if (!all) return false;
    for (int c = 0; c < collision_count; c++)
        for (size_t i = 0; i < collisions[c].tracklet_count; i++, next++) {
            *next = collisions[c].tracklets[i];
            if (next->label != TPC_NONE) next->label += event->truth.collisions[c].first;
        }
    qsort(all, count, sizeof *all, by_trigger_and_chamber);
    const bool ok = pack_tracklets(all, count, event, error);
    free(all);
    return ok;
}
