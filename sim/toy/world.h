/* The simulated detector: pad plane, drift, dead cards and field. Units are cm, GeV, kG and time bins. */
#ifndef SIM_TOY_WORLD_H
#define SIM_TOY_WORLD_H

#include "sim/toy/sim.h"
#include "sim/vec.h"

typedef struct {
    SimOptions options;
    double drift_velocity, drift_length, shaping_delay;
    const TpcDistortion *distortion;
    double collision_span, last_time; /* an event's collisions lie before the first, its clusters before the second */
    PadRow rows[TPC_ROWS];
    double sector_cos[SIDE_SECTORS], sector_sin[SIDE_SECTORS];
    bool dead_card[TPC_SECTORS][PAD_REGIONS][CARDS_PER_REGION];
} World;

bool world_build(World *world, const SimOptions *options, TpcError *error);

static inline bool world_is_dead_at(const World *world, int plane, double pad) {
    const PadRow *row = &world->rows[plane % TPC_ROWS];
    return world->dead_card[plane / TPC_ROWS][row->region][(int)((pad + 0.5) * CARDS_PER_REGION / (row->pads + 1))];
}

Vec world_field(const World *world, Vec at);

/* The sector, from 0 to 17, of the middle between two global points. */
int world_sector_between(Vec from, Vec to);
Vec world_to_sector(const World *world, Vec global, int sector);
/* How many pad rows lie at or below x. */
int world_rows_up_to(const World *world, double x);

#endif
