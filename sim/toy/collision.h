/* One collision and all that it leaves in the detector. Collisions are simulated independently, then joined. */
#ifndef SIM_TOY_COLLISION_H
#define SIM_TOY_COLLISION_H

#include "sim/toy/physics.h"

enum { MAX_LABELS = 3 };

/* A cluster before it has met its neighbours. A label is a particle's index, or TPC_NONE for noise. */
typedef struct {
    double time;
    float pad, charge, sigma_pad, sigma_time;
    uint16_t plane;
    uint8_t flags, label_count;
    uint32_t labels[MAX_LABELS];
} Deposit;

typedef struct {
    uint64_t word;
    float point[4];
    uint32_t label;
    double time; /* of its collision */
} Tracklet;

/* Particles are counted from the collision's first. */
typedef struct {
    const World *world;
    Random random, trd_random; /* two streams, so that the TPC's data is the same with and without the TRD */
    double time0;
    McParticle *particles;
    Deposit *deposits;
    Tracklet *tracklets;
    size_t particle_count, deposit_count, tracklet_count;
    bool out_of_memory;
} Collision;

/* Each returns false, and marks the collision, if memory is short. */
bool collision_add_particle(Collision *collision, McParticle particle);
bool collision_add_deposit(Collision *collision, Deposit deposit);
bool collision_add_tracklet(Collision *collision, Tracklet tracklet);
void collision_free(Collision *collision);

/* source.c: collision `index` of an event. */
Collision simulate_collision(const World *world, int event, int index);

/* transport.c: follows a particle, and the muon if it decays, until it stops or leaves. */
void transport_particle(Collision *collision, Particle particle);

/* read_out.c: what a particle leaves on the pads between two global points of its path. */
typedef struct {
    uint32_t label;
    double ionisation;
    int sector; /* of the step before, from 0 to 35; -1 if there was none */
    Vec shift;  /* the distortion at its end */
} Trail;
void read_out_step(Collision *collision, Trail *trail, Vec from, Vec to);
double deposit_peak(const Deposit *deposit, double charge);

/* clusters.c: adds noise to the collisions' deposits, which it uses up, and makes the event's clusters and labels.
 * The event already has its table of collisions. */
bool find_clusters(const World *world, Collision *collisions, Event *event, TpcError *error);

/* trd.c: follows a particle that has left the TPC for at most `path`; joins the tracklets and adds noise. */
void transport_through_trd(Collision *collision, Particle particle, uint32_t label, double path);
bool collect_tracklets(const World *world, Collision *collisions, Event *event, TpcError *error);

#endif
