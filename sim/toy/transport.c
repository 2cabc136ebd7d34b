/* Steps a particle from its birth to the end of the TPC. */
#include "sim/toy/collision.h"

static const double GAS_INNER_R = 79, GAS_OUTER_R = 258, READ_OUT_R = 83, TRUTH_R = 83.5;
static const double MAX_PATH = 4000, GAS_SLAB = 4; /* the gas acts once in so many cm */

/* Beam pipe, inner tracker and inner vessels, as thin cylinders. */
static const struct {
    double radius, radiation_lengths;
} WALLS[] = {{1.8, .002}, {3.1, .011}, {22, .022}, {37, .022}, {61, .012}, {78.5, .014}};

/* Acts for each wall between `old_radius` and the particle; false if it stops in one. */
static bool cross_walls(Random *random, Particle *particle, double old_radius, double old_momentum) {
    const Vec at = particle->position;
    for (size_t wall = 0; wall < sizeof WALLS / sizeof *WALLS; wall++) {
        if ((old_radius < WALLS[wall].radius) == (vec_perp(at) < WALLS[wall].radius)) continue;
        const double outward = particle->momentum.x * at.x + particle->momentum.y * at.y;
        const double slant = fmin(10, old_momentum * vec_perp(at) / fabs(outward));
        const double ionisation = relative_ionisation(old_momentum / species_mass(particle->species));
        if (!particle_cross_wall(random, particle, WALLS[wall].radiation_lengths * slant, ionisation)) return false;
    }
    return true;
}

static void record_entry(McParticle *truth, const Particle *particle, double birth_distance) {
    const Vec at = particle->position, momentum = particle->momentum;
    truth->x = (float)at.x, truth->y = (float)at.y, truth->z = (float)at.z;
    truth->px = (float)momentum.x, truth->py = (float)momentum.y, truth->pz = (float)momentum.z;
    truth->vertex_distance = (float)birth_distance;
}

/* Returns true if the particle ends by decaying. */
static bool fly(Collision *collision, Particle *particle, uint32_t label) {
    Random *random = &collision->random;
    const double mass = species_mass(particle->species), birth_distance = vec_norm(particle->position);
    double path_left = particle_lifetime(random, particle), gas = 0;
    Trail trail = {.label = label, .ionisation = 1, .sector = -1};
    bool entered = false;
    for (double travelled = 0; travelled < MAX_PATH;) {
        const Vec from = particle->position;
        const double radius = vec_perp(from), momentum = vec_norm(particle->momentum);
        if (radius > GAS_OUTER_R || fabs(from.z) > SIM_HALF_LENGTH + 1) {
            if (collision->world->options.trd) transport_through_trd(collision, *particle, label, path_left);
            return false;
        }
        if (!entered && radius > TRUTH_R) {
            entered = true;
            trail.ionisation = relative_ionisation(momentum / mass);
            record_entry(&collision->particles[label], particle, birth_distance);
        }
        const double step = fmin(radius > 75 ? 0.75 : 3, fmax(0.2, 40 * momentum));
        particle_advance(collision->world, particle, step);
        travelled += step;
        if (radius > READ_OUT_R)
            read_out_step(collision, &trail, from, particle->position);
        else
            trail.sector = -1;

        if (radius > GAS_INNER_R) gas += step;
        if (gas > GAS_SLAB) {
            trail.ionisation = relative_ionisation(momentum / mass);
            if (!particle_cross_gas(random, particle, gas, trail.ionisation)) return false;
            gas = 0;
        }
        if (radius < 82 && !cross_walls(random, particle, radius, momentum)) return false;
        path_left -= step;
        if (path_left < 0) return true;
    }
    return false;
}

void transport_particle(Collision *collision, Particle particle) {
    for (;;) {
        const uint32_t label = (uint32_t)collision->particle_count;
        const McParticle truth = {.charge = 3 * particle.charge,
                                  .primary = (int8_t)particle.primary,
                                  .pid = (int32_t)particle.species,
                                  .time0 = (float)collision->time0};
        if (!collision_add_particle(collision, truth) || !fly(collision, &particle, label)) return;
        Vec daughters[2];
        two_body_decay(&collision->random, particle.momentum, species_mass(particle.species), species_mass(SIM_MUON), 0,
                       daughters);
        particle = (Particle){particle.position, daughters[0], SIM_MUON, particle.charge, false};
    }
}
