/* Pile-up. A library's collisions are first used as they are; fewer than it has are spread evenly over it. If more are
 * needed, in this event or the next, they are used again, turned by whole sectors and mirrored in z, in 36 ways. */
#include "sim/full/frame.h"

#include "io/input.h"
#include "io/o2/wiring.h"

enum { ROTATION_STEP = 7 };             /* sectors from one use to the next; it shares no factor with their number */
enum { DECAY_MUON = 1 };                /* a library's species */
static const double TRAILING_BINS = 10; /* after the longest drift, for diffusion and the pulses */

/* For refusing a hopeless request before the work: the digits that a cm of minimum ionisation gives, about. */
static const double DIGITS_PER_CM = 2.4, MAX_DIGITS = 1e10;

static LibraryCollision *source_of(const FullSim *sim, int collision) {
    const size_t wanted = (size_t)sim->options.collisions, stored = sim->library.collisions.count;
    return &sim->library.collisions.items[wanted < stored ? collision * stored / wanted : collision % stored];
}

static void map_rows(FullSim *sim) {
    sim_pad_rows(sim->rows);
    memset(sim->row_at, TPC_ROWS, sizeof sim->row_at);
    for (int row = 0; row < TPC_ROWS; row++) {
        const double height = sim->rows[row].height, low_edge = sim->rows[row].x - height / 2;
        memset(sim->row_at + lrint(X_STEPS_PER_CM * low_edge), row, (size_t)lrint(X_STEPS_PER_CM * height));
    }
}

static bool check_size(const FullSim *sim, TpcError *error) {
    double digits = sim->response.loud_chance * TPC_SECTORS * SECTOR_PADS * sim->time_bins, particles = 0;
    for (int i = 0; i < sim->options.collisions; i++) {
        digits += DIGITS_PER_CM * source_of(sim, i)->ionisation;
        particles += (double)source_of(sim, i)->particles.count;
    }
    return (digits <= MAX_DIGITS && particles <= TPC_MAX_CLUSTERS) ||
           tpc_fail(error, TPC_BAD_INPUT,
                    "an event would have %.2g particles and about %.2g digits, and the limits are %g and %g; take "
                    "fewer collisions, or a higher threshold",
                    particles, digits, (double)TPC_MAX_CLUSTERS, MAX_DIGITS);
}

static bool set_up(FullSim *sim, TpcError *error) {
    const FullOptions *options = &sim->options;
    sim->collision_span = options->triggered ? 0 : sim_collision_span(options->collisions, options->rate_khz);
    const double last_time = sim->collision_span + options->apart_us / SIM_BIN_US + options->t0_offset +
                             SIM_HALF_LENGTH / (SIM_DRIFT_VELOCITY * options->drift) + TRAILING_BINS;
    if (!sim_check_length(last_time, options->collisions, options->rate_khz, error)) return false;
    sim->time_bins = (int)last_time + 1;
    map_rows(sim);
    response_build(&sim->response, options);
    if (!library_read(options->library, &sim->library, error) || !check_size(sim, error)) return false;
    for (int i = 0; i < options->collisions; i++)
        if (!library_locate_arcs(source_of(sim, i), error)) return false;
    return distortion_build(&sim->distortion, options, sim->library.bz, sim->response.normal,
                            full_random_stream(options->seed, 0, STREAM_LUMPS, 0)) ||
           tpc_fail(error, TPC_NO_RESOURCE, "no memory for the space charge");
}

FullSim *full_sim_create(const FullOptions *options, TpcError *error) {
    FullSim *sim = allocate_array(1, sizeof *sim, "the simulation", error);
    if (!sim) return NULL;
    sim->options = *options;
    if (set_up(sim, error)) return sim;
    full_sim_destroy(sim);
    return NULL;
}

void full_sim_destroy(FullSim *sim) {
    if (sim) library_free(&sim->library);
    free(sim);
}

static void place_particles(const Placement *placement, const double *times, McParticle *placed) {
    const double cosine = cos(placement->rotation * SIM_SECTOR_ANGLE),
                 sine = sin(placement->rotation * SIM_SECTOR_ANGLE);
    for (size_t i = 0; i < placement->source->particles.count; i++) {
        const McParticle *stored = &placement->source->particles.items[i];
        placed[i] = *stored;
        placed[i].x = (float)(cosine * stored->x - sine * stored->y);
        placed[i].y = (float)(sine * stored->x + cosine * stored->y);
        placed[i].z = placement->mirrored ? -stored->z : stored->z;
        placed[i].px = (float)(cosine * stored->px - sine * stored->py);
        placed[i].py = (float)(sine * stored->px + cosine * stored->py);
        placed[i].pz = placement->mirrored ? -stored->pz : stored->pz;
        placed[i].time0 = (float)times[i];
    }
}

static bool collect_truth(Frame *frame, uint32_t particles, TpcError *error) {
    Truth *truth = &frame->truth;
    truth->collision_count = (uint32_t)frame->sim->options.collisions;
    truth->particle_count = particles;
    truth->collisions = allocate_array(truth->collision_count, sizeof *truth->collisions, "collisions", error);
    truth->particles = allocate_array(particles, sizeof *truth->particles, "particles", error);
    if (!truth->collisions || !truth->particles) return false;
    for (uint32_t i = 0; i < truth->collision_count; i++) {
        const Placement *placement = &frame->placements[i];
        const uint32_t first = placement->first_particle;
        truth->collisions[i] = (McCollision){first, (uint32_t)placement->source->particles.count};
        place_particles(placement, frame->particle_times + first, truth->particles + first);
    }
    return true;
}

/* A muon from a decay in flight stays with its parent, which comes just before it. */
static void draw_times(Frame *frame) {
    const FullOptions *options = &frame->sim->options;
    Random times = full_random_stream(options->seed, frame->index, STREAM_TIMES, 0);
    Random delays = full_random_stream(options->seed, frame->index, STREAM_DELAYS, 0);
    double delay = 0;
    for (int i = 0; i < options->collisions; i++) {
        const Placement *placement = &frame->placements[i];
        const double time = frame->sim->collision_span * random_flat(&times);
        for (size_t k = 0; k < placement->source->particles.count; k++) {
            if (placement->source->particles.items[k].pid != DECAY_MUON)
                delay = options->apart_us / SIM_BIN_US * random_flat(&delays);
            frame->particle_times[placement->first_particle + k] = time + delay;
        }
    }
}

bool frame_build(Frame *frame, const FullSim *sim, int index, TpcError *error) {
    const int count = sim->options.collisions, stored = (int)sim->library.collisions.count;
    *frame = (Frame){.sim = sim, .index = index};
    frame->placements = allocate_array((uint64_t)count, sizeof *frame->placements, "collisions", error);
    if (!frame->placements) return false;
    const int64_t earlier_uses = (int64_t)index * ((count + stored - 1) / stored);
    uint32_t particles = 0;
    for (int i = 0; i < count; i++) {
        const int64_t use = earlier_uses + i / stored;
        frame->placements[i] = (Placement){.source = source_of(sim, i),
                                           .rotation = (int)(ROTATION_STEP * use % SIDE_SECTORS),
                                           .mirrored = (use + use / SIDE_SECTORS) % 2,
                                           .first_particle = particles};
        particles += (uint32_t)frame->placements[i].source->particles.count;
    }
    frame->particle_times = allocate_array(particles, sizeof *frame->particle_times, "particles", error);
    if (!frame->particle_times) return false;
    draw_times(frame);
    return !sim->options.truth || collect_truth(frame, particles, error);
}

void frame_free(Frame *frame) {
    free(frame->placements);
    free(frame->particle_times);
    free(frame->truth.particles);
    free(frame->truth.collisions);
    *frame = (Frame){0};
}
