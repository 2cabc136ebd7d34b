#include "sim/toy/collision.h"

#include <stdlib.h>

/* Makes room for one more element in an array whose capacity is the next power of two. NULL on failure. */
static void *grown(Collision *collision, void *array, size_t count, size_t size) {
    if (collision->out_of_memory) return NULL;
    if (count & (count - 1)) return array;
    array = realloc(array, (count ? 2 * count : 1) * size);
    collision->out_of_memory = !array;
    return array;
}

bool collision_add_particle(Collision *collision, McParticle particle) {
    McParticle *particles = grown(collision, collision->particles, collision->particle_count, sizeof particle);
    if (!particles) return false;
    particles[collision->particle_count++] = particle;
    collision->particles = particles;
    return true;
}

bool collision_add_deposit(Collision *collision, Deposit deposit) {
    Deposit *deposits = grown(collision, collision->deposits, collision->deposit_count, sizeof deposit);
    if (!deposits) return false;
    deposits[collision->deposit_count++] = deposit;
    collision->deposits = deposits;
    return true;
}

bool collision_add_tracklet(Collision *collision, Tracklet tracklet) {
    Tracklet *tracklets = grown(collision, collision->tracklets, collision->tracklet_count, sizeof tracklet);
    if (!tracklets) return false;
    tracklets[collision->tracklet_count++] = tracklet;
    collision->tracklets = tracklets;
    return true;
}

void collision_free(Collision *collision) {
    free(collision->particles);
    free(collision->deposits);
    free(collision->tracklets);
}
