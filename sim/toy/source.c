/* Which particles a collision makes: primaries, and with each some chance of a V0, a conversion or a soft electron. */
#include "sim/toy/collision.h"

static const double ETA_RANGE = 1.6, VERTEX_SPREAD = 6;

/* A Tsallis spectrum by rejection, with a tail that is flat in log pT so that high momenta are populated. */
static double draw_pt(Random *random, double mass) {
    const double power = 7, temperature = 0.14 + 0.17 * mass;
    if (random_flat(random) < 0.02) return random_log_between(random, 1, 30);
    for (;;) {
        const double pt = random_between(random, 0.01, 6);
        const double density = pt * pow(1 + (hypot(pt, mass) - mass) / (power * temperature), -power);
        if (random_flat(random) * 0.5 <= density) return pt;
    }
}

static Vec draw_momentum(Random *random, double mass) {
    const double pt = draw_pt(random, mass), phi = random_between(random, 0, 2 * M_PI);
    return (Vec){pt * cos(phi), pt * sin(phi), pt * sinh(random_between(random, -ETA_RANGE, ETA_RANGE))};
}

/* Pb-Pb at 5 TeV: the measured dN/deta against centrality. */
static double minimum_bias_dndeta(double centrality) {
    static const double AT[] = {0, .025, .075, .15, .25, .35, .45, .55, .65, .75, .85, 1};
    static const double DNDETA[] = {2130, 1943, 1586, 1180, 786, 512, 318, 183, 96.3, 44.9, 17.5, 3};
    int i = 0;
    while (i < 10 && centrality > AT[i + 1]) i++;
    return DNDETA[i] * pow(DNDETA[i + 1] / DNDETA[i], (centrality - AT[i]) / (AT[i + 1] - AT[i]));
}

static void emit_primary(Collision *collision, Vec vertex) {
    const double choice = random_flat(&collision->random);
    const Species species = choice < 0.83 ? SIM_PION : choice < 0.955 ? SIM_KAON : SIM_PROTON;
    const Vec momentum = draw_momentum(&collision->random, species_mass(species));
    transport_particle(collision, (Particle){vertex, momentum, species, random_sign(&collision->random), true});
}

/* A neutral particle that decays to `partner` and a pion. */
static void emit_v0(Collision *collision, Vec vertex, double mass, double c_tau, Species partner) {
    Random *random = &collision->random;
    const Vec momentum = draw_momentum(random, mass);
    const Vec at = vec_along(vertex, -log(random_flat(random)) * c_tau / mass, momentum);
    const int charge = random_sign(random);
    Vec daughters[2];
    two_body_decay(random, momentum, mass, species_mass(partner), species_mass(SIM_PION), daughters);
    transport_particle(collision, (Particle){at, daughters[0], partner, charge, false});
    transport_particle(collision, (Particle){at, daughters[1], SIM_PION, -charge, false});
}

/* A neutral pion's photon converts in the inner material. */
static void emit_conversion(Collision *collision, Vec vertex) {
    Random *random = &collision->random;
    const double part = random_between(random, 0.05, 0.95);
    const Vec photon = vec_scaled(draw_momentum(random, 0.135), part);
    const Vec at = vec_along(vertex, random_between(random, 20, 79) / vec_perp(photon), photon);
    const double share = random_between(random, 0.03, 0.97);
    transport_particle(collision, (Particle){at, vec_scaled(photon, share), SIM_ELECTRON, 1, false});
    transport_particle(collision, (Particle){at, vec_scaled(photon, 1 - share), SIM_ELECTRON, -1, false});
}

static void emit_looper(Collision *collision) {
    Random *random = &collision->random;
    const double radius = random_log_between(random, 80, 250), phi = random_between(random, 0, 2 * M_PI);
    const double momentum = random_log_between(random, 0.003, 0.1);
    const Vec at = {radius * cos(phi), radius * sin(phi), random_between(random, -245, 245)};
    transport_particle(collision,
                       (Particle){at, vec_scaled(random_direction(random), momentum), SIM_ELECTRON, -1, false});
}

Collision simulate_collision(const World *world, int event, int index) {
    const SimOptions *options = &world->options;
    Collision collision = {.world = world,
                           .random = random_stream(options->seed, event, FOR_COLLISION, index),
                           .trd_random = random_stream(options->seed, event, FOR_TRD, index)};
    Random *random = &collision.random;
    collision.time0 = world->collision_span * random_flat(random);
    /* Centralities are stratified, so that small samples have the mean multiplicity. */
    const double dndeta = options->dndeta != 0
                              ? options->dndeta * random_between(random, 0.9, 1.1)
                              : minimum_bias_dndeta((index + random_flat(random)) / options->collisions);
    const Vec vertex = {0, 0, VERTEX_SPREAD * random_gauss(random)};
    const int primaries = (int)(2 * ETA_RANGE * dndeta + random_flat(random));
    for (int i = 0; i < primaries && !collision.out_of_memory; i++) {
        emit_primary(&collision, vertex);
        if (random_flat(random) < 0.042) emit_v0(&collision, vertex, 0.497611, 2.684, SIM_PION);  /* K0 short */
        if (random_flat(random) < 0.018) emit_v0(&collision, vertex, 1.115683, 7.89, SIM_PROTON); /* Lambda */
        if (random_flat(random) < 0.07) emit_conversion(&collision, vertex);
        if (random_flat(random) < options->loopers) emit_looper(&collision);
    }
    return collision;
}
