/* An event: its collisions, simulated side by side and then read out together. */
#include <stdlib.h>
#include <string.h>

#include "io/input.h"
#include "sim/toy/collision.h"

/* Lower bounds on a collision's yield, to refuse a hopeless request before the work. */
static const double CLUSTERS_PER_DNDETA = 400, MINIMUM_BIAS_DNDETA = 400;

static bool check_size(const SimOptions *options, TpcError *error) {
    const double dndeta = options->dndeta != 0 ? options->dndeta : MINIMUM_BIAS_DNDETA;
    if (options->collisions * dndeta * CLUSTERS_PER_DNDETA <= TPC_MAX_CLUSTERS) return true;
    return tpc_fail(error, TPC_BAD_INPUT, "%d such collisions give more than the %d clusters that an event can have",
                    options->collisions, TPC_MAX_CLUSTERS);
}

static bool collect_truth(const Collision *collisions, int count, Truth *truth, TpcError *error) {
    truth->collisions = allocate_array((uint64_t)count, sizeof *truth->collisions, "collisions", error);
    if (!truth->collisions) return false;
    truth->collision_count = (uint32_t)count;
    for (int c = 0; c < count; c++) {
        if (collisions[c].out_of_memory) return tpc_fail(error, TPC_NO_RESOURCE, "no memory for the simulated event");
        truth->collisions[c] = (McCollision){truth->particle_count, (uint32_t)collisions[c].particle_count};
        truth->particle_count += truth->collisions[c].count;
    }
    truth->particles = allocate_array(truth->particle_count, sizeof *truth->particles, "particles", error);
    if (!truth->particles) return false;
    for (int c = 0; c < count; c++)
        if (collisions[c].particle_count)
            memcpy(truth->particles + truth->collisions[c].first, collisions[c].particles,
                   collisions[c].particle_count * sizeof *truth->particles);
    return true;
}

bool sim_event(const SimOptions *options, int index, Event *event, TpcError *error) {
    *event = (Event){.index = index};
    World world;
    if (!world_build(&world, options, error) || !check_size(options, error)) return false;
    const int count = options->collisions;
    Collision *collisions = allocate_array((uint64_t)count, sizeof *collisions, "collisions", error);
    if (!collisions) return false;
#pragma omp parallel for schedule(dynamic)
    for (int c = 0; c < count; c++) collisions[c] = simulate_collision(&world, index, c);
    const bool ok = collect_truth(collisions, count, &event->truth, error) &&
                    find_clusters(&world, collisions, event, error) &&
                    collect_tracklets(&world, collisions, event, error);
    for (int c = 0; c < count; c++) collision_free(&collisions[c]);
    free(collisions);
    if (!ok) event_free(event);
    return ok;
}
