/* Measures how far a track's electrons drifted from the widths of its clusters, whose squares diffusion raises in
 * proportion to the drift. One cluster gives that to about 60 cm, so it is a running weighted mean. */
#ifndef TPC_SEARCH_WIDTH_GAUGE_H
#define TPC_SEARCH_WIDTH_GAUGE_H

#include "model/errors.h"
#include "track/sets/records.h"

/* The guess of the collision time is good to so many cm of drift. */
#define GUESSED_DRIFT_ERROR 200.0f
/* A width^2 counts up to this share beyond or below the expected one: further off it is two particles', or a
 * fragment's. */
#define MOST_WIDTH_EXCESS 0.8f

/* A larger charge shows more of its flanks above the threshold: the width^2 grows by this share of ln(charge). */
#define WIDTH_BY_CHARGE 0.25f

typedef struct {
    Real more_drift, weight; /* than the track's time0 gives (cm), and 1 / the variance of that */
    Real drift;              /* the weighted sum, for time0 */
    /* Likewise of the drift that each other part of the width^2 amounts to. */
    Real traits[WIDTH_TRAITS];
} WidthGauge;

INLINE WidthGauge empty_gauge(void) {
    WidthGauge gauge;
    gauge.more_drift = gauge.drift = REAL(0.0f);
    gauge.weight = REAL(1.0f / (GUESSED_DRIFT_ERROR * GUESSED_DRIFT_ERROR));
    UNROLL for (int k = 0; k < WIDTH_TRAITS; k++) gauge.traits[k] = REAL(0.0f);
    return gauge;
}

/* Along the pads or in time. The squared width is made of the response, the track's span in the row, and `growth` per
 * cm of drift, and the threshold lets only a share of them show. */
typedef struct {
    Real width, response, span;
    float growth;
} GaugedAxis;

/* Returns the weight that a part of the width^2 has in the drift. */
INLINE Real gauge_axis(const Context *ctx, const GaugedAxis *axis, Real drift, Real log_charge, Mask mask,
                       WidthGauge *gauge, Real *score) {
    const Real seen = clamp(mad(WIDTH_BY_CHARGE, log_charge, 1.0f), 0.6f, 1.6f), growth = seen * axis->growth;
    const Real usual = mad(growth, drift, seen * (axis->response + axis->span));
    const Real expected = vmax(usual, mad(growth, 0.2f * ctx->drift_length, 0.5f * axis->response));
    const Real lever = pick(mask, growth * square(rough_inverse(SETTING(ctx, width_tolerance) * expected)), 0.0f);
    const Real excess = clamp(axis->width - usual, -MOST_WIDTH_EXCESS * expected, MOST_WIDTH_EXCESS * expected);
    *score = mad(lever, pick(mask, excess, 0.0f), *score);
    gauge->weight = mad(lever, growth, gauge->weight);
    gauge->traits[TRAIT_CHARGE] = mad(lever, pick(mask, expected * log_charge, 0.0f), gauge->traits[TRAIT_CHARGE]);
    return lever;
}

/* `drift` is the cluster's for the track's time0, even if that lies outside the drift volume. */
INLINE void gauge_cluster(const Context *ctx, const Crossing *crossing, const LocalCluster *cluster, Real drift,
                          Mask mask, WidthGauge *gauge) {
    mask &= everywhere(ctx->model.measured.widths) &
            except(crossing->is_long | cluster->split_pad | cluster->split_time | cluster->edge | cluster->shared);
    drift = pick(mask, drift, 0.0f);
    const Real span = pick(mask, square(crossing->row.pad_height) * UNIFORM_VARIANCE, 0.0f);
    const GaugedAxis y = {cluster->width_y, square(SETTING(ctx, width_pad) * crossing->row.pad_width),
                          span * vmin(square(crossing->slope_y), 100.0f),
                          SETTING(ctx, width_seen_y) * SETTING(ctx, diffusion_y) * SETTING(ctx, diffusion_y)};
    const GaugedAxis z = {cluster->width_z, square(REAL(SETTING(ctx, width_time) * bin_length(ctx))),
                          span * vmin(square(crossing->slope_z), 100.0f),
                          SETTING(ctx, width_seen_z) * SETTING(ctx, diffusion_z) * SETTING(ctx, diffusion_z)};
    const Real log_charge =
        ctx->model.measured.charges ? rough_log(cluster->charge * (1.0f / SETTING(ctx, mip_charge))) : REAL(0.0f);
    const Real weight_before = gauge->weight;
    Real score = REAL(0.0f);
    const Real lever_y = gauge_axis(ctx, &y, drift + gauge->more_drift, log_charge, mask, gauge, &score);
    const Real lever_z = gauge_axis(ctx, &z, drift + gauge->more_drift, log_charge, mask, gauge, &score);
    gauge->more_drift = mad(score, rough_inverse(gauge->weight), gauge->more_drift);
    gauge->drift = mad(gauge->weight - weight_before, drift, gauge->drift);
    gauge->traits[TRAIT_PADS] = mad(lever_y, y.response, gauge->traits[TRAIT_PADS]);
    gauge->traits[TRAIT_SPAN_Z] = mad(lever_z, z.span, gauge->traits[TRAIT_SPAN_Z]);
}

#endif
