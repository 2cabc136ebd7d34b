/* See map.h. */
#include "model/fit/map.h"

#include "model/fit/tools.h"

#include <stdlib.h>

enum { FEWEST_PRIMARIES = 100, FEWEST_OF_VERTEX = 10, REWEIGHINGS = 8, WEDGES_PER_SIDE = 9 };
/* In standard errors: the scale stops so far short of its best value, so that it hardly ever moves away from the true
 * one; and neighbours' misses count as related from the second number on. */
static const double SCALE_MARGIN = 2, LEAST_SIGNIFICANCE = 3;
/* A smaller change of the scale moves no cluster by a noticeable part of its error. */
static const double LEAST_SCALE_CHANGE = 0.002;
/* Decays give the misses a long tail. One of so many standard deviations has half the weight; one beyond the second
 * number is left out of pairs. */
static const double HALF_WEIGHT_PULL = 2.5, OUTLIER_PULL = 3.5;
/* Keeps the equations solvable if no miss depends on a cause. */
static const double RIDGE = 1e-3;
/* The farthest (cm) that a neighbour may be. */
static const float NEIGHBOURHOOD = 25;

#define EACH_PRIMARY(primary, primaries)                                                                               \
    for (Primary *primary = (primaries)->at; primary < (primaries)->at + (primaries)->count; primary++)
#define EACH_MISS(miss, primary) for (Miss *miss = (primary)->misses; miss < (primary)->misses + MISS_AXES; miss++)

static bool is_measured(const Primary *primary, int axis) { return axis == ACROSS || primary->vertex != NONE; }

/* What the misses' variances lack for half of the squared pulls to lie below a Gaussian's median. */
static double excess_variance(const Primaries *primaries, int axis) {
    static const double MEDIAN_SQUARE = 0.455;
    size_t count = 0;
    EACH_PRIMARY (primary, primaries) {
        const Miss *miss = &primary->misses[axis];
        if (is_measured(primary, axis))
            primaries->scratch[count++] = (float)(miss->residual * miss->residual / MEDIAN_SQUARE - miss->variance);
    }
    return count ? fmax(quantile(primaries->scratch, count, 0.5), 0) : 0;
}

/* ---- the scale ---- */

static int by_vertex(const void *a, const void *b) {
    const int64_t first = ((const Primary *)a)->vertex, second = ((const Primary *)b)->vertex;
    return (first > second) - (first < second);
}

/* Takes the weighted mean out of the misses along the beam, and out of their derivatives. */
static void centre_vertex(const Primaries *group) {
    Miss sum = {0};
    EACH_PRIMARY (primary, group) {
        const Miss *miss = &primary->misses[ALONG];
        sum.weight += miss->weight;
        sum.value += miss->weight * miss->value;
        for (int k = 0; k < MISS_CAUSES; k++) sum.by[k] += miss->weight * miss->by[k];
    }
    EACH_PRIMARY (primary, group) {
        Miss *miss = &primary->misses[ALONG];
        miss->value -= sum.value / sum.weight;
        for (int k = 0; k < MISS_CAUSES; k++) miss->by[k] -= sum.by[k] / sum.weight;
    }
}

static void drop_vertex_if_small(const Primaries *group) {
    if (group->count >= FEWEST_OF_VERTEX) return;
    EACH_PRIMARY (primary, group) primary->vertex = NONE;
}

static void for_each_vertex(const Primaries *sorted, void (*visit)(const Primaries *group)) {
    for (int first = 0, end = 0; first < sorted->count; first = end) {
        while (end < sorted->count && sorted->at[end].vertex == sorted->at[first].vertex) end++;
        if (sorted->at[first].vertex != NONE) visit(&(Primaries){sorted->at + first, end - first, sorted->scratch});
    }
}

static void weigh_misses(const Primaries *primaries, const double causes[MISS_CAUSES]) {
    for (int axis = 0; axis < MISS_AXES; axis++) {
        EACH_PRIMARY (primary, primaries) {
            Miss *miss = &primary->misses[axis];
            miss->residual = miss->value;
            for (int k = 0; k < MISS_CAUSES; k++) miss->residual += causes[k] * miss->by[k];
        }
        const double excess = excess_variance(primaries, axis);
        EACH_PRIMARY (primary, primaries) {
            Miss *miss = &primary->misses[axis];
            const double tail = miss->residual / HALF_WEIGHT_PULL;
            miss->weight = is_measured(primary, axis) ? 1 / (miss->variance + excess + tail * tail) : 0;
        }
    }
}

/* Least squares, reweighted against the tail. Returns its last equations. */
static NormalEquations fit_causes(const Primaries *primaries, double causes[MISS_CAUSES]) {
    NormalEquations equations;
    for (int k = 0; k < MISS_CAUSES; k++) causes[k] = 0;
    weigh_misses(primaries, causes);
    for (int round = 0; round < REWEIGHINGS; round++) {
        for_each_vertex(primaries, centre_vertex);
        equations = (NormalEquations){.size = MISS_CAUSES};
        for (int k = 0; k < MISS_CAUSES; k++) equations.a[k][k] = RIDGE;
        EACH_PRIMARY (primary, primaries)
            EACH_MISS (miss, primary) add_equation(&equations, miss->by, -miss->value, miss->weight);
        solve_exactly(equations, causes);
        weigh_misses(primaries, causes);
    }
    return equations;
}

static int wedge_of(const Primary *primary) {
    const double turns = atan2f(primary->place[PLACE_Y], primary->place[PLACE_X]) / (2 * M_PI) + 1;
    return (int)(turns * WEDGES_PER_SIDE) % WEDGES_PER_SIDE + (primary->side < 0 ? WEDGES_PER_SIDE : 0);
}

/* Tracks share the map's errors, so the scale is less sure than their number suggests. Its standard error comes from
 * how wedges of the TPC pull it apart. The inverse matrix's row says how far each miss does. */
static double error_of_scale(const Primaries *primaries, NormalEquations equations) {
    double inverse[MISS_CAUSES], pulled[2 * WEDGES_PER_SIDE] = {0}, variance = 0;
    for (int k = 0; k < MISS_CAUSES; k++) equations.b[k] = k == BY_SCALE;
    solve_exactly(equations, inverse);
    EACH_PRIMARY (primary, primaries) {
        double *of_wedge = &pulled[wedge_of(primary)];
        EACH_MISS (miss, primary)
            for (int k = 0; k < MISS_CAUSES; k++) *of_wedge += inverse[k] * miss->by[k] * miss->weight * miss->residual;
    }
    for (int wedge = 0; wedge < 2 * WEDGES_PER_SIDE; wedge++) variance += pulled[wedge] * pulled[wedge];
    return sqrt(fmax(variance, inverse[BY_SCALE]));
}

double fit_scale_change(Primaries *primaries) {
    if (primaries->count < FEWEST_PRIMARIES) return 0;
    qsort(primaries->at, (size_t)primaries->count, sizeof *primaries->at, by_vertex);
    for_each_vertex(primaries, drop_vertex_if_small);
    double causes[MISS_CAUSES];
    const double error = error_of_scale(primaries, fit_causes(primaries, causes));
    const double sure = fabs(causes[BY_SCALE]) - SCALE_MARGIN * error;
    const double change = sure > LEAST_SCALE_CHANGE ? copysign(sure, causes[BY_SCALE]) : 0;
    EACH_PRIMARY (primary, primaries)
        EACH_MISS (miss, primary) {
            miss->value += change * miss->by[BY_SCALE];
            miss->by[BY_SCALE] = 0;
        }
    fit_causes(primaries, causes);
    return change;
}

/* ---- the errors ----
 *
 * Neighbours cross the same gas, and have nothing else in common. So the mean product of their misses is the variance
 * that the map gives them, however well their own errors and their scattering are known. */

/* Or NONE. */
static int nearest_to(const Primaries *primaries, const Primary *one) {
    int nearest = NONE;
    float least = NEIGHBOURHOOD * NEIGHBOURHOOD;
    EACH_PRIMARY (other, primaries) {
        if (other->side != one->side || other == one) continue;
        float distance2 = 0;
        for (int k = 0; k < PLACE_COORDINATES && distance2 < least; k++)
            distance2 += (other->place[k] - one->place[k]) * (other->place[k] - one->place[k]);
        if (distance2 >= least) continue;
        least = distance2;
        nearest = (int)(other - primaries->at);
    }
    return nearest;
}

/* The products of pairs' pulls. */
typedef struct {
    int count;
    double sum, squares;
} Products;

static Products add_pairs(const Primaries *primaries, const int *nearest, int axis, NormalEquations *equations) {
    const double excess = excess_variance(primaries, axis);
    Products products = {0};
    for (int i = 0; i < primaries->count; i++) {
        const int j = nearest[i];
        if (j == NONE || (j < i && nearest[j] == i)) continue;
        const Miss *one = &primaries->at[i].misses[axis], *other = &primaries->at[j].misses[axis];
        const double errors[2] = {sqrt(one->variance + excess), sqrt(other->variance + excess)};
        const double pulls[2] = {one->residual / errors[0], other->residual / errors[1]};
        if (one->weight == 0 || other->weight == 0 || fmax(fabs(pulls[0]), fabs(pulls[1])) > OUTLIER_PULL) continue;
        double shared[MAP_AXES];
        for (int k = 0; k < MAP_AXES; k++)
            shared[k] = sqrt(one->map_variance[k] * other->map_variance[k]) / (errors[0] * errors[1]);
        const double product = pulls[0] * pulls[1];
        add_equation(equations, shared, product, 1);
        products.count++;
        products.sum += product;
        products.squares += product * product;
    }
    return products;
}

static bool is_significant(Products products) { return products.sum > LEAST_SIGNIFICANCE * sqrt(products.squares); }

bool fit_map_errors(const Primaries *primaries, Context *ctx) {
    if (primaries->count < FEWEST_PRIMARIES) return true;
    int *nearest = malloc((size_t)primaries->count * sizeof *nearest);
    if (!nearest) return false;
    for (int i = 0; i < primaries->count; i++) nearest[i] = nearest_to(primaries, &primaries->at[i]);
    NormalEquations equations = {.size = MAP_AXES};
    const Products across = add_pairs(primaries, nearest, ACROSS, &equations);
    const Products along = add_pairs(primaries, nearest, ALONG, &equations);
    free(nearest);
    if (across.count < FEWEST_PRIMARIES) return true;
    /* Without collisions only the misses across the beam are known, and the shift counts as the same in every axis. */
    if (along.count < FEWEST_PRIMARIES) {
        const double firmly = equations.a[1][1];
        add_equation(&equations, (double[MAP_AXES]){1, -1, 0}, 0, firmly);
        add_equation(&equations, (double[MAP_AXES]){0, -1, 1}, 0, firmly);
    }
    double variances[MAP_AXES] = {0};
    if (is_significant(across) || is_significant(along)) solve_from(&equations, 0, variances);
    static const char *const NAMES[MAP_AXES] = {"error_map_x", "error_map_y", "error_map_z"};
    for (int k = 0; k < MAP_AXES; k++) set_fitted(ctx, NAMES[k], sqrt(variances[k]));
    return true;
}
