#include "sim/toy/world.h"

#include "sim/random.h"
#include "sim/solenoid.h"

static void build_pad_plane(World *world) {
    sim_pad_rows(world->rows);
    for (int sector = 0; sector < SIDE_SECTORS; sector++) {
        world->sector_cos[sector] = cos((sector + 0.5) * SIM_SECTOR_ANGLE);
        world->sector_sin[sector] = sin((sector + 0.5) * SIM_SECTOR_ANGLE);
    }
    Random random = random_stream(world->options.seed, 0, FOR_CARDS, 0);
    for (int sector = 0; sector < TPC_SECTORS; sector++)
        for (int region = 0; region < PAD_REGIONS; region++)
            for (int card = 0; card < CARDS_PER_REGION; card++)
                world->dead_card[sector][region][card] = random_flat(&random) < world->options.dead;
}

bool world_build(World *world, const SimOptions *options, TpcError *error) {
    const TpcDetector *calibration = options->calibration;
    *world = (World){.options = *options,
                     .drift_velocity = calibration ? calibration->drift_velocity : SIM_DRIFT_VELOCITY,
                     .drift_length = calibration ? calibration->drift_length : SIM_HALF_LENGTH,
                     .shaping_delay = calibration ? calibration->time_offset : 0.195 / SIM_BIN_US,
                     .distortion = calibration ? calibration->distortion : NULL};
    world->collision_span = options->triggered ? 0 : sim_collision_span(options->collisions, options->rate_khz);
    world->last_time = world->collision_span + world->drift_length / world->drift_velocity + 10;
    if (calibration) world->last_time += fmax(world->shaping_delay, 0);
    if (!sim_check_length(world->last_time, options->collisions, options->rate_khz, error)) return false;
    build_pad_plane(world);
    return true;
}

Vec world_field(const World *world, Vec at) {
    if (world->options.uniform_field) return (Vec){0, 0, world->options.bz};
    const double x = at.x, y = at.y, z = at.z,
                 term[SOLENOID_TERMS] = {1, x, y, z, x * x, x * y, x * z, y * y, y * z, z * z};
    double sum[3] = {0};
    for (int axis = 0; axis < 3; axis++)
        for (int k = 0; k < SOLENOID_TERMS; k++) sum[axis] += SOLENOID_FIT[axis][k] * term[k];
    return vec_scaled((Vec){sum[0], sum[1], sum[2]}, world->options.bz);
}

int world_sector_between(Vec from, Vec to) {
    const Vec middle = vec_scaled(vec_along(from, 1, to), 0.5);
    return sim_sector_at(middle.x, middle.y);
}

Vec world_to_sector(const World *world, Vec global, int sector) {
    const double cosine = world->sector_cos[sector], sine = world->sector_sin[sector];
    return (Vec){global.x * cosine + global.y * sine, global.y * cosine - global.x * sine, global.z};
}

int world_rows_up_to(const World *world, double x) {
    int rows = 0;
    for (int span = 128; span; span /= 2)
        if (rows + span <= TPC_ROWS && world->rows[rows + span - 1].x <= x) rows += span;
    return rows;
}
