#include "sim/toy/physics.h"

static const double MASS[] = {0.000511, 0.105658, 0.139570, 0.493677, 0.938272};
static const double C_TAU[] = {0, 0, 780.4, 371.1, 0};
static const double GEV_PER_KG_CM = 0.000299792458;
static const double GAS_X0 = 28811.7, GAS_DENSITY = 1.025e-3, WALL_X0_GRAMS = 30;
static const double LEAST_LOSS = 1.72e-3; /* GeV per g/cm^2 */

double species_mass(Species species) { return MASS[species]; }

double particle_lifetime(Random *random, const Particle *particle) {
    const Species species = particle->species;
    if (C_TAU[species] == 0) return INFINITY;
    return -log(random_flat(random)) * C_TAU[species] * vec_norm(particle->momentum) / MASS[species];
}

/* A Boris step: half a drift, a rotation about the field, half a drift. */
void particle_advance(const World *world, Particle *particle, double path) {
    const Vec before = particle->momentum;
    const double momentum = vec_norm(before);
    const Vec middle = vec_along(particle->position, path / 2 / momentum, before);
    const Vec turn = vec_scaled(world_field(world, middle), particle->charge * GEV_PER_KG_CM * path / 2 / momentum);
    const Vec halfway = vec_along(before, 1, vec_cross(before, turn));
    particle->momentum = vec_along(before, 2 / (1 + vec_dot(turn, turn)), vec_cross(halfway, turn));
    particle->position = vec_along(middle, path / 2 / momentum, particle->momentum);
}

/* ALEPH's form of the Bethe-Bloch curve. */
double relative_ionisation(double beta_gamma) {
    const double beta = beta_gamma / sqrt(1 + beta_gamma * beta_gamma), power = pow(beta, 2.05873);
    const double loss = 0.0820172 / power * (9.94795 - power - log(8.97292e-05 + pow(beta_gamma, -1.65272)));
    return fmin(fmax(loss, 1), 60);
}

static bool cross_matter(Random *random, Particle *particle, double radiation_lengths, double grams_per_cm2,
                         double ionisation) {
    const double mass = MASS[particle->species], momentum = vec_norm(particle->momentum);
    double energy = sqrt(momentum * momentum + mass * mass);
    const double angle = 0.0136 * energy / (momentum * momentum) * sqrt(radiation_lengths);
    Vec direction = vec_unit(particle->momentum);
    const Vec sideways = vec_unit(vec_cross(direction, (Vec){1e-9, 0, 1})), upward = vec_cross(direction, sideways);
    direction = vec_along(direction, angle * random_gauss(random), sideways);
    direction = vec_unit(vec_along(direction, angle * random_gauss(random), upward));
    energy -= LEAST_LOSS * grams_per_cm2 * ionisation;
    if (energy < mass + 0.0005) return false;
    particle->momentum = vec_scaled(direction, sqrt(energy * energy - mass * mass));
    return true;
}

bool particle_cross_gas(Random *random, Particle *particle, double path, double ionisation) {
    return cross_matter(random, particle, path / GAS_X0, path * GAS_DENSITY, ionisation);
}

bool particle_cross_wall(Random *random, Particle *particle, double radiation_lengths, double ionisation) {
    return cross_matter(random, particle, radiation_lengths, radiation_lengths * WALL_X0_GRAMS, ionisation);
}

Vec random_direction(Random *random) {
    const double cosine = random_between(random, -1, 1), sine = sqrt(1 - cosine * cosine);
    const double phi = random_between(random, 0, 2 * M_PI);
    return (Vec){sine * cos(phi), sine * sin(phi), cosine};
}

void two_body_decay(Random *random, Vec parent, double mass, double mass1, double mass2, Vec daughters[2]) {
    const double energy1 = (mass * mass + mass1 * mass1 - mass2 * mass2) / (2 * mass);
    const double energy = sqrt(vec_dot(parent, parent) + mass * mass);
    const Vec at_rest = vec_scaled(random_direction(random), sqrt(energy1 * energy1 - mass1 * mass1));
    daughters[0] = vec_along(at_rest, (vec_dot(parent, at_rest) / (energy + mass) + energy1) / mass, parent);
    daughters[1] = vec_along(parent, -1, daughters[0]);
}
