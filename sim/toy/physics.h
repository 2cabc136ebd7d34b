/* What happens to one particle: bending, scattering, energy loss and decay. */
#ifndef SIM_TOY_PHYSICS_H
#define SIM_TOY_PHYSICS_H

#include "sim/random.h"
#include "sim/toy/world.h"

/* The values are McParticle's pid. */
typedef enum { SIM_ELECTRON, SIM_MUON, SIM_PION, SIM_KAON, SIM_PROTON } Species;

typedef struct {
    Vec position, momentum;
    Species species;
    int charge;
    bool primary;
} Particle;

double species_mass(Species species);

/* The path in cm after which the particle decays; infinite for a stable one. */
double particle_lifetime(Random *random, const Particle *particle);
void particle_advance(const World *world, Particle *particle, double path);

/* Mean ionisation, relative to a particle that ionises least. */
double relative_ionisation(double beta_gamma);
/* Both scatter and slow a particle, and return false if it stops. A wall is a solid. */
bool particle_cross_gas(Random *random, Particle *particle, double path, double ionisation);
bool particle_cross_wall(Random *random, Particle *particle, double radiation_lengths, double ionisation);

Vec random_direction(Random *random);
void two_body_decay(Random *random, Vec parent, double mass, double mass1, double mass2, Vec daughters[2]);

#endif
