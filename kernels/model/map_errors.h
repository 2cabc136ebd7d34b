/* The error that a track has from distortion which the map does not know. Its hits share it, so no residual shows it.
 *
 * The unknown shift is smooth. It is taken as independent at three nodes, which are the first row, the last one and the
 * place halfway, and in each of x, y and z. Its variance grows with the drift, as in a random walk, and its size falls
 * as 1 / radius, with the density of the ions. A fit follows the parabola through the three shifts in y, and the best
 * line through those in z. A shift in x acts through the track's slopes. */
#ifndef TPC_MODEL_MAP_ERRORS_H
#define TPC_MODEL_MAP_ERRORS_H

#include "context/context.h"
#include "math/kalman.h"
#include "math/scalar.h"

enum { MAP_AXES = 3, MAP_NODES = 3 };

/* What a shift of 1 at one node, and of 0 at the others, leaves at a place. The derivatives are per cm. */
typedef struct {
    float parabola, parabola_slope, parabola_bend;
    float line, line_slope;
} NodeShape;

/* Nodes lie at -1, 0 and 1, in steps of `spacing` cm; `at` is the place in the same measure. */
INLINE NodeShape shape_of_node(float node, float at, float spacing) {
    const float constant = 1.0f - node * node, linear = 0.5f * node, quadratic = 0.5f - 1.5f * constant;
    const NodeShape shape = {constant + at * (linear + at * quadratic), (linear + 2.0f * at * quadratic) / spacing,
                             2.0f * quadratic / (spacing * spacing), 1.0f / 3.0f + linear * at, linear / spacing};
    return shape;
}

/* The change of one parameter if the hits move by `by_y` and `by_z` times the shape. */
INLINE float change_by_shape(const Context *ctx, const NodeShape *shape, float cosine, float by_y, float by_z,
                             int parameter) {
    const float cubed = cosine * cosine * cosine;
    if (parameter == P_Y) return by_y * shape->parabola;
    if (parameter == P_Z) return by_z * shape->line;
    if (parameter == P_SNP) return by_y * cubed * shape->parabola_slope;
    if (parameter == P_TGL) return by_z * cosine * shape->line_slope;
    return ctx->bend == 0.0f ? 0.0f : by_y * cubed * shape->parabola_bend / ctx->bend;
}

/* The covariance of parameters i and j of a state, for these sizes (cm) of the shift in x, y and z at the first row
 * after the whole drift. `side` is 1 for A and -1 for C. */
INLINE float map_covariance(const Context *ctx, const float sizes[MAP_AXES], float x, const float param[PARAMETERS],
                            float side, int i, int j) {
    const float first = ctx->geometry->rows[0].x, spacing = 0.5f * (ctx->geometry->rows[TPC_ROWS - 1].x - first);
    const float snp = scalar_clamp(param[P_SNP], -SETTING(ctx, max_snp), SETTING(ctx, max_snp));
    const float cosine = sqrtf(1.0f - snp * snp), slope_y = snp / cosine, slope_z = param[P_TGL] / cosine;
    const float by_y[MAP_AXES] = {-slope_y * sizes[0], sizes[1], 0.0f};
    const float by_z[MAP_AXES] = {-slope_z * sizes[0], 0.0f, sizes[2]};
    float sum = 0.0f;
    for (int node = 0; node < MAP_NODES; node++) {
        const float node_x = first + (float)node * spacing, depth = side * (param[P_Z] + param[P_TGL] * (node_x - x));
        const float falloff = first / node_x;
        const float weight = falloff * falloff * scalar_clamp(1.0f - depth / ctx->drift_length, 0.0f, 1.0f);
        const NodeShape shape = shape_of_node((float)(node - 1), (x - first) / spacing - 1.0f, spacing);
        UNROLL for (int axis = 0; axis < MAP_AXES; axis++) {
            sum += weight * change_by_shape(ctx, &shape, cosine, by_y[axis], by_z[axis], i) *
                   change_by_shape(ctx, &shape, cosine, by_y[axis], by_z[axis], j);
        }
    }
    return sum;
}

#endif
