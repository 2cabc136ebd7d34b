#include "sim/toy/world.h"

#include "sim/random.h"

static const double SECTOR_ANGLE = M_PI / 9;
enum { TIME_FIELD_BINS = 1 << 18 };

static const struct {
    int first_row;
    double first_x, height, width;
} REGIONS[PAD_REGIONS + 1] = {{0, 85.225, .75, .416},   {17, 97.975, .75, .420}, {32, 109.225, .75, .420},
                              {48, 121.225, .75, .436}, {63, 135.2, 1, .6},      {81, 153.2, 1, .6},
                              {97, 171.4, 1.2, .608},   {113, 190.6, 1.2, .588}, {127, 209.65, 1.5, .604},
                              {140, 229.15, 1.5, .607}, {TPC_ROWS, 0, 0, 0}};

static const uint8_t PADS[TPC_ROWS] = {
    66,  66,  66,  68,  68,  68,  70,  70,  70,  72,  72,  72,  74,  74,  74,  74,  76,  76,  76,  76,  78,  78,
    78,  80,  80,  80,  82,  82,  82,  84,  84,  84,  86,  86,  86,  88,  88,  88,  90,  90,  90,  90,  92,  92,
    92,  94,  94,  94,  92,  92,  92,  94,  94,  94,  96,  96,  96,  98,  98,  98,  100, 100, 100, 76,  76,  76,
    76,  78,  78,  78,  80,  80,  80,  80,  82,  82,  82,  84,  84,  84,  84,  86,  86,  86,  88,  88,  88,  90,
    90,  90,  90,  92,  92,  92,  94,  94,  94,  94,  96,  96,  96,  98,  98,  98,  100, 100, 102, 102, 102, 104,
    104, 104, 106, 110, 110, 112, 112, 112, 114, 114, 114, 116, 116, 116, 118, 118, 118, 118, 118, 120, 120, 122,
    122, 124, 124, 124, 126, 126, 128, 128, 128, 130, 130, 132, 132, 132, 134, 134, 136, 136, 138, 138};

static void build_pad_plane(World *world) {
    for (int region = 0; region < PAD_REGIONS; region++)
        for (int row = REGIONS[region].first_row; row < REGIONS[region + 1].first_row; row++)
            world->rows[row] =
                (PadRow){REGIONS[region].first_x + (row - REGIONS[region].first_row) * REGIONS[region].height,
                         REGIONS[region].height, REGIONS[region].width, PADS[row], region};
    for (int sector = 0; sector < SIDE_SECTORS; sector++) {
        world->sector_cos[sector] = cos((sector + 0.5) * SECTOR_ANGLE);
        world->sector_sin[sector] = sin((sector + 0.5) * SECTOR_ANGLE);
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
                     .drift_velocity = calibration ? calibration->drift_velocity : 2.58 * SIM_BIN_US,
                     .drift_length = calibration ? calibration->drift_length : SIM_HALF_LENGTH,
                     .shaping_delay = calibration ? calibration->time_offset : 0.195 / SIM_BIN_US,
                     .distortion = calibration ? calibration->distortion : NULL};
    world->collision_span = options->triggered ? 0 : options->collisions * 1000 / options->rate_khz / SIM_BIN_US;
    world->last_time = world->collision_span + world->drift_length / world->drift_velocity + 10;
    if (calibration) world->last_time += fmax(world->shaping_delay, 0);
    if (!(world->last_time < TIME_FIELD_BINS))
        return tpc_fail(error, TPC_BAD_INPUT,
                        "%d collisions at %g kHz take %.0f time bins, but a cluster's time field holds %d; "
                        "raise the rate or spread the collisions over several events",
                        options->collisions, options->rate_khz, world->last_time, TIME_FIELD_BINS);
    build_pad_plane(world);
    return true;
}

/* The second-order fit of the 5 kG solenoid map, scaled to the nominal field. */
Vec world_field(const World *world, Vec at) {
    enum { TERMS = 10 };
    static const double FIT[3][TERMS] = {{-2.583223e-05, 2.255649e-06, -4.147184e-08, -2.752518e-06, -8.720294e-09,
                                          1.724174e-09, 3.193521e-07, -3.280860e-09, 5.647904e-10, 8.921925e-09},
                                         {6.379501e-06, -4.461941e-08, 9.012123e-07, 8.260011e-06, 7.990177e-10,
                                          -7.451082e-09, 4.817646e-10, 8.354437e-10, 3.146771e-07, -1.184213e-09},
                                         {9.996639e-01, -3.545532e-06, 7.734970e-06, -2.905514e-06, 1.697389e-07,
                                          5.008719e-10, 2.100372e-08, 1.668271e-07, -2.641362e-09, -3.026373e-07}};
    if (world->options.uniform_field) return (Vec){0, 0, world->options.bz};
    const double x = at.x, y = at.y, z = at.z, term[TERMS] = {1, x, y, z, x * x, x * y, x * z, y * y, y * z, z * z};
    double sum[3] = {0};
    for (int axis = 0; axis < 3; axis++)
        for (int k = 0; k < TERMS; k++) sum[axis] += FIT[axis][k] * term[k];
    return vec_scaled((Vec){sum[0], sum[1], sum[2]}, world->options.bz);
}

int world_sector_between(Vec from, Vec to) {
    const Vec middle = vec_scaled(vec_along(from, 1, to), 0.5);
    return (int)((atan2(middle.y, middle.x) + 2 * M_PI) / SECTOR_ANGLE) % SIDE_SECTORS;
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
