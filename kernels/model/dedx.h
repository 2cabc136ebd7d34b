/* From a cluster's charge to a sample of dE/dx, in ADC counts per cm.
 *
 * Zero suppression cuts off the rim of every cluster, which costs about the same charge however large the cluster is.
 * The other effects are small factors, each exp(setting * feature): the most probable loss per cm grows with the
 * logarithm of the path (Landau), electrons are lost on their drift, a track inclined along the row spreads its charge
 * over more pads, neighbours add charge, and chambers differ in gain. */
#ifndef TPC_MODEL_DEDX_H
#define TPC_MODEL_DEDX_H

#include "detector/response.h"
#include "model/errors.h"

#define DEDX_TERMS(X)                                                                                                  \
    X(PATH, dedx_path)                                                                                                 \
    X(DRIFT, dedx_drift)                                                                                               \
    X(ANGLE, dedx_angle)                                                                                               \
    X(OCCUPANCY, dedx_occupancy)                                                                                       \
    X(OROC1, dedx_oroc1)                                                                                               \
    X(OROC2, dedx_oroc2)                                                                                               \
    X(OROC3, dedx_oroc3)

#define DEDX_INDEX(term, setting) DEDX_##term,
enum { DEDX_TERMS(DEDX_INDEX) DEDX_TERM_COUNT };
#undef DEDX_INDEX

/* A charge of 0 counts as this many ADC counts, so that every sample has a logarithm. */
#define LEAST_CHARGE 0.5f
/* A sample's factor stays within e to the power of this, either way. */
#define LARGEST_CORRECTION 1.5f
/* The r.m.s. area, in pads times bins, of a typical cluster: peak charges are scaled to it. */
#define TYPICAL_AREA 0.45f

/* All are 0 for a radial path of 1 cm in an empty inner chamber, at half the drift length. */
INLINE void dedx_features(const Context *ctx, const Crossing *crossing, Real occupancy, Real feature[DEDX_TERM_COUNT]) {
    const Int row = crossing->row.index;
    const Real slope2 = square(crossing->slope_y);
    feature[DEDX_PATH] = -rough_log(crossing->per_path);
    feature[DEDX_DRIFT] = mad(crossing->drift, 1.0f / ctx->drift_length, -0.5f);
    feature[DEDX_ANGLE] = slope2 * rough_inverse(1.0f + slope2);
    feature[DEDX_OCCUPANCY] = occupancy;
    feature[DEDX_OROC1] = pick((row >= OROC1_ROW) & (row < OROC2_ROW), 1.0f, 0.0f);
    feature[DEDX_OROC2] = pick((row >= OROC2_ROW) & (row < OROC3_ROW), 1.0f, 0.0f);
    feature[DEDX_OROC3] = pick(row >= OROC3_ROW, 1.0f, 0.0f);
}

/* A charge's factor: 1 / path, over exp(u) of the corrections. That is (1 - u / 4) / (1 + u / 4), squared. */
INLINE Real dedx_factor(const Context *ctx, const Crossing *crossing, Real occupancy) {
    Real feature[DEDX_TERM_COUNT], u = REAL(0.0f);
    dedx_features(ctx, crossing, occupancy, feature);
#define ADD_CORRECTION(term, setting) u = mad(SETTING(ctx, setting), feature[DEDX_##term], u);
    DEDX_TERMS(ADD_CORRECTION)
#undef ADD_CORRECTION
    u = clamp_abs(u, LARGEST_CORRECTION);
    return crossing->per_path * square((4.0f - u) / (4.0f + u));
}

/* The peak charge falls as the cluster spreads. This undoes that. */
INLINE Real peak_factor(const Context *ctx, const Crossing *crossing) {
    const float bin = bin_length(ctx);
    const Real pads2 =
        mad(crossing->expected_y, square(crossing->row.steps_per_cm * (1.0f / STEPS_PER_PAD)), UNIFORM_VARIANCE);
    const Real bins2 = mad(crossing->expected_z, 1.0f / (bin * bin), UNIFORM_VARIANCE);
    return rough_sqrt(pads2 * bins2) * (1.0f / TYPICAL_AREA);
}

#endif
