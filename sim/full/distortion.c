/* The order and the precision of each step decide the digits, which are reference workloads. */
#include "sim/full/distortion.h"

#include <string.h>

#include "sim/full/response.h"

static const double OMEGA_TAU_PER_KG = 0.064;
static const double FIELD_FLARE = 3.17e-7; /* Br / Bz is this times r z */
static const double EDGE_PULL = 0.09;      /* no ions come from between the sectors */
/* Chambers differ in their back-flow of ions. These are the amplitudes of one and of four waves around the beam. */
static const double DENSITY_WAVES[] = {0.08, 0.04}, SIDEWAYS_WAVES[] = {0.02, 0.03};
static const double FLUCTUATION_BINS =
    5000 / SIM_BIN_US; /* in which it turns by a radian from one epoch to the other */

/* ---- tables ---- */

static AzimuthNode azimuth_node(int side, int step) {
    const double phi = 2 * M_PI * step / AZIMUTH_STEPS, slow = phi - 1 - 2 * side, fast = 4 * phi + side;
    const double across = 2 * fmod((double)SIDE_SECTORS * step / AZIMUTH_STEPS, 1) - 1; /* -1 and 1 at the edges */
    const double from_edges = EDGE_PULL * (pow(across, 9) - across);
    return (AzimuthNode){(float)(1 + DENSITY_WAVES[0] * cos(slow) + DENSITY_WAVES[1] * cos(fast)),
                         (float)(from_edges - SIDEWAYS_WAVES[0] * sin(slow) - SIDEWAYS_WAVES[1] * sin(fast))};
}

/* A random walk from the pads back. It is weaker further out, and weaker sideways and in z. Returns its largest. */
static float draw_lumps(float lumps[LUMPS_Z][EPOCHS][PULLS], double step, const float *normal, Random *random) {
    float largest = 0;
    for (int k = LUMPS_Z - 2; k >= 0; k--)
        for (int epoch = 0; epoch < EPOCHS; epoch++)
            for (int pull = 0; pull < PULLS; pull++) {
                lumps[k][epoch][pull] =
                    lumps[k + 1][epoch][pull] + (float)(step / (1 + pull)) * normal[random_bits(random) % QUANTILES];
                largest = fmaxf(largest, fabsf(lumps[k][epoch][pull]));
            }
    return largest;
}

/* The outward pull of the magnetic field's lines, which electrons follow in part. */
static inline float flare_pull(float strength, float radius, float z) {
    return strength * radius * ((float)(SIM_HALF_LENGTH * SIM_HALF_LENGTH) - z * z);
}

static float flare_strength(const Distortion *distortion) {
    return distortion->size > 0 ? (float)(FIELD_FLARE / 2) : 0;
}

/* Adds the largest that each term can be. The magnetic field's damping is left as a reserve. */
static void bound_sideways(Distortion *distortion, float largest_lump) {
    const double max_density = 1 + DENSITY_WAVES[0] + DENSITY_WAVES[1];
    const double max_round = distortion->size * (EDGE_PULL + SIDEWAYS_WAVES[0] + SIDEWAYS_WAVES[1]);
    const double max_lump = M_SQRT2 * largest_lump;
    float max_pull = 0;
    for (int k = DEPTHS - 1; k >= 0; k--) {
        for (int side = 0; side < SIDES; side++)
            for (int i = 0; i < RADII; i++) max_pull = fmaxf(max_pull, fabsf(distortion->ions.from[side][i][k].pull));
        const float z = (float)(k * DEPTH_STEP_CM), left = 1 - z / (float)SIM_HALF_LENGTH;
        const double out = max_density * max_pull + flare_pull(flare_strength(distortion), INNER_CAGE_CM + RADII, z);
        const double round = max_round * left * left * (3 - 2 * left);
        distortion->max_sideways[k] = (float)(round + max_lump + fabsf(distortion->omega_tau) * (out + max_lump));
    }
}

bool distortion_build(Distortion *distortion, const FullOptions *options, float bz, const float *normal,
                      Random random) {
    distortion->size = options->space_charge;
    distortion->fluctuation = options->fluctuation;
    distortion->omega_tau = (float)(OMEGA_TAU_PER_KG * bz);
    if (distortion->size > 0 && !space_charge_solve(&distortion->ions, distortion->size, distortion->omega_tau))
        return false;
    float largest_lump = 0;
    for (int side = 0; side < SIDES; side++) {
        for (int step = 0; step <= AZIMUTH_STEPS; step++) distortion->azimuth[side][step] = azimuth_node(side, step);
        for (int phi = 0; phi < LUMPS_PHI; phi++)
            for (int i = 0; i < LUMPS_R; i++) {
                const double step = distortion->fluctuation / sqrt(LUMPS_Z - 1) / (1 + 0.5 * i);
                largest_lump = fmaxf(largest_lump, draw_lumps(distortion->lumps[side][phi][i], step, normal, &random));
            }
        memcpy(distortion->lumps[side][LUMPS_PHI], distortion->lumps[side][0], sizeof distortion->lumps[side][0]);
    }
    bound_sideways(distortion, largest_lump);
    return true;
}

/* ---- shifts ---- */

/* Beyond the first and the last node of a lattice, the outermost interval goes on. */
static inline int node_before(float place, int nodes) {
    const int node = (int)place;
    return node < 0 ? 0 : node > nodes - 2 ? nodes - 2 : node;
}

float distortion_max_sideways(const Distortion *distortion, float z) {
    return distortion->max_sideways[node_before(z / (float)DEPTH_STEP_CM, DEPTHS)];
}

static inline float mix(float low, float high, float fraction) { return low + fraction * (high - low); }

/* What is known of each point between the steps. */
typedef struct {
    float radius[MAX_POINTS], turns[MAX_POINTS]; /* the global azimuth, from 0 to 1 */
    float flare[MAX_POINTS], pull[PULLS][MAX_POINTS];
} Pulls;

/* The minimax polynomial that atanf of fdlibm and of older glibc has for small slopes. Unlike a call it works in
 * vectors, and gives the same digits with every maths library. */
static const float MAX_SMALL_SLOPE = 0.4375f;
static inline float small_arctangent(float slope) {
    static const float EVEN[] = {3.3333334327e-1f, 1.4285714924e-1f, 9.0908870101e-2f,
                                 6.6610731184e-2f, 4.9768779427e-2f, 1.6285819933e-2f};
    static const float ODD[] = {-2.0000000298e-1f, -1.1111110449e-1f, -7.6918758452e-2f, -5.8335702866e-2f,
                                -3.6531571299e-2f};
    const float square = slope * slope, w = square * square;
    const float even = square * (EVEN[0] + w * (EVEN[1] + w * (EVEN[2] + w * (EVEN[3] + w * (EVEN[4] + w * EVEN[5])))));
    const float odd = w * (ODD[0] + w * (ODD[1] + w * (ODD[2] + w * (ODD[3] + w * ODD[4]))));
    return slope - slope * (even + odd);
}

static void find_angles(const Points *restrict points, int count, float *restrict angles) {
    int steep = 0;
#pragma omp simd reduction(+ : steep)
    for (int i = 0; i < count; i++) {
        const float slope = points->y[i] / points->x[i];
        angles[i] = small_arctangent(slope);
        steep += fabsf(slope) >= MAX_SMALL_SLOPE;
    }
    for (int i = 0; steep && i < count; i++) {
        const float slope = points->y[i] / points->x[i];
        if (fabsf(slope) >= MAX_SMALL_SLOPE) angles[i] = atanf(slope);
    }
}

static float y_sign(int sector) { return sector < SIDE_SECTORS ? 1 : -1; }

/* Where each point lies in the tables, as nodes and as fractions of the way to the next. */
typedef struct {
    int radius[MAX_POINTS], depth[MAX_POINTS], phi[MAX_POINTS];
    float in_radius[MAX_POINTS], in_depth[MAX_POINTS], in_phi[MAX_POINTS];
} Places;

static void find_places(int sector, const Points *restrict points, int count, Pulls *restrict pulls,
                        Places *restrict places) {
    const float centre = ((float)(sector % SIDE_SECTORS) + 0.5f) / SIDE_SECTORS, sign = y_sign(sector);
    float angles[MAX_POINTS];
    find_angles(points, count, angles);
#pragma omp simd
    for (int i = 0; i < count; i++) {
        const float unwrapped = centre + sign * angles[i] / (float)(2 * M_PI);
        pulls->turns[i] = unwrapped - (float)((unwrapped >= 1) - (unwrapped < 0));
        pulls->radius[i] = sqrtf(points->x[i] * points->x[i] + points->y[i] * points->y[i]);
        const float radius = pulls->radius[i] - (float)INNER_CAGE_CM, depth = points->z[i] / (float)DEPTH_STEP_CM;
        const float phi = pulls->turns[i] * AZIMUTH_STEPS;
        places->radius[i] = node_before(radius, RADII);
        places->depth[i] = node_before(depth, DEPTHS);
        places->phi[i] = node_before(phi, AZIMUTH_STEPS + 1);
        places->in_radius[i] = radius - (float)places->radius[i];
        places->in_depth[i] = depth - (float)places->depth[i];
        places->in_phi[i] = phi - (float)places->phi[i];
    }
}

/* Two neighbouring entries of a table. */
typedef float NodePair __attribute__((vector_size(4 * sizeof(float))));

static inline NodePair pair_at(const void *first) {
    NodePair pair;
    memcpy(&pair, first, sizeof pair);
    return pair;
}

/* The look-ups have a loop of their own, since they would keep the others from being vectorised. */
static void find_mean_pulls(const Distortion *distortion, int sector, const Points *restrict points, int count,
                            Pulls *restrict pulls) {
    const int side = sector / SIDE_SECTORS;
    Places places;
    find_places(sector, points, count, pulls, &places);

    DriftEffect ions[MAX_POINTS][2]; /* at the point's radius, and the depths on either side */
    AzimuthNode azimuth[MAX_POINTS][2];
    for (int i = 0; i < count; i++) {
        const NodePair inner = pair_at(&distortion->ions.from[side][places.radius[i]][places.depth[i]]);
        const NodePair outer = pair_at(&distortion->ions.from[side][places.radius[i] + 1][places.depth[i]]);
        const NodePair between = inner + places.in_radius[i] * (outer - inner);
        memcpy(ions[i], &between, sizeof ions[i]);
        memcpy(azimuth[i], &distortion->azimuth[side][places.phi[i]], sizeof azimuth[i]);
    }

    const float strength = flare_strength(distortion), reach = (float)(distortion->size * INNER_CAGE_CM);
#pragma omp simd
    for (int i = 0; i < count; i++) {
        const float density = mix(azimuth[i][0].density, azimuth[i][1].density, places.in_phi[i]);
        const float sideways = mix(azimuth[i][0].sideways, azimuth[i][1].sideways, places.in_phi[i]);
        const float radius = pulls->radius[i], left = 1 - points->z[i] / (float)SIM_HALF_LENGTH;
        pulls->flare[i] = flare_pull(strength, radius, points->z[i]);
        pulls->pull[PULL_OUT][i] =
            density * mix(ions[i][0].pull, ions[i][1].pull, places.in_depth[i]) - pulls->flare[i];
        pulls->pull[PULL_ROUND][i] = reach / radius * left * left * (3 - 2 * left) * sideways;
        pulls->pull[PULL_DELAY][i] = density * mix(ions[i][0].delay, ions[i][1].delay, places.in_depth[i]);
    }
}

typedef struct {
    int node;
    float fraction;
} Interval;

static Interval interval_at(float place, int nodes) {
    const int node = node_before(place, nodes);
    return (Interval){node, place - (float)node};
}

static float smooth_step(float fraction) { return fraction * (fraction * (3 - 2 * fraction)); }
static float corner_weight(float fraction, int upper) { return upper ? fraction : 1 - fraction; }

static void add_fluctuation(const Distortion *distortion, int side, double time, const Points *points, int count,
                            Pulls *pulls) {
    const float phase = (float)(time / FLUCTUATION_BINS), early = cosf(phase), late = sinf(phase);
    for (int i = 0; i < count; i++) {
        const Interval phi = interval_at(pulls->turns[i] * LUMPS_PHI, LUMPS_PHI + 1);
        const Interval radius =
            interval_at((pulls->radius[i] - (float)INNER_CAGE_CM) * (LUMPS_R - 1) / (RADII - 1), LUMPS_R);
        const Interval depth = interval_at(points->z[i] * (LUMPS_Z - 1) / (float)SIM_HALF_LENGTH, LUMPS_Z);
        for (int corner = 0; corner < 8; corner++) {
            const int up_phi = corner & 1, up_radius = corner >> 1 & 1, up_depth = corner >> 2;
            const float weight = corner_weight(smooth_step(phi.fraction), up_phi) *
                                 corner_weight(smooth_step(radius.fraction), up_radius) *
                                 corner_weight(depth.fraction, up_depth);
            const float(*lump)[PULLS] =
                distortion->lumps[side][phi.node + up_phi][radius.node + up_radius][depth.node + up_depth];
            for (int pull = 0; pull < PULLS; pull++)
                pulls->pull[pull][i] += weight * (early * lump[0][pull] + late * lump[1][pull]);
        }
    }
}

/* Langevin's equation: the magnetic field damps a pull, and turns it by atan(omega tau). */
static void turn_pulls(float omega_tau, int sector, const Points *restrict points, int count,
                       const Pulls *restrict pulls, Points *restrict shifts) {
    const float damping = 1 / (1 + omega_tau * omega_tau), sign = y_sign(sector);
#pragma omp simd
    for (int i = 0; i < count; i++) {
        const float pull_out = pulls->pull[PULL_OUT][i], pull_round = pulls->pull[PULL_ROUND][i];
        const float out = (pulls->flare[i] + damping * (pull_out - omega_tau * pull_round)) / pulls->radius[i];
        const float round = sign * damping * (pull_round + omega_tau * pull_out) / pulls->radius[i];
        shifts->x[i] = out * points->x[i] - round * points->y[i];
        shifts->y[i] = out * points->y[i] + round * points->x[i];
        shifts->z[i] = -pulls->pull[PULL_DELAY][i];
    }
}

void distortion_mean_shifts(const Distortion *distortion, int sector, const Points *points, int count, Points *shifts) {
    Pulls pulls;
    find_mean_pulls(distortion, sector, points, count, &pulls);
    turn_pulls(distortion->omega_tau, sector, points, count, &pulls, shifts);
}

void distortion_shifts(const Distortion *distortion, int sector, double time, const Points *points, int count,
                       Points *shifts) {
    Pulls pulls;
    find_mean_pulls(distortion, sector, points, count, &pulls);
    if (distortion->fluctuation > 0) add_fluctuation(distortion, sector / SIDE_SECTORS, time, points, count, &pulls);
    turn_pulls(distortion->omega_tau, sector, points, count, &pulls, shifts);
}
