/* The likelihood that a hit is a track's own, and that a row has none.
 *
 * The track's own hit has a Gaussian density about the prediction, exp(-chi2 / 2) / (2 pi sqrt(det S)), where S is the
 * sum of the two covariances. Hits of other particles have the density `occupancy`, times chance_factor since they come
 * in jets and curls. So the log-likelihood ratio that a hit is the track's, and not there by chance, is
 *
 *     -1/2 (chi2 + ln(det S (2 pi occupancy)^2) + faintness),
 *
 * where the last term counts against a cluster with far less charge than the track leaves. More charge says nothing:
 * the Landau tail and second particles both give it. */
#ifndef TPC_MODEL_LIKELIHOOD_H
#define TPC_MODEL_LIKELIHOOD_H

#include "model/errors.h"

/* Below this share of the typical charge, a cluster becomes less likely to be the track's, by the square of what it
 * lacks times the weight. */
#define FAINT_RATIO 0.45f
#define FAINT_WEIGHT 30.0f
/* A neighbour pulls clusters the same way for several rows. A search adds up its rows' ratios, so it would pay for that
 * one offset in each of them, and give up the whole stretch. So it sees the variance of the bias larger by this share.
 */
#define BIAS_ALLOWANCE 0.5f

/* A long crossing has large errors, so its place alone says little. But if it has further parts, those lie on the
 * track's line, which a chance hit seldom does. That adds this to the ratio. */
#define PARTS_RATIO 2.0f

/* -2 ln L of two Gaussians, by the larger term. A share f of the hits has k times the error, so
 * tail_offset = 2 ln(k^2 (1 - f) / f). */
INLINE Real tailed_chi2(const ClusterModel *model, Real chi2) {
    return vmin(chi2, mad(chi2, model->inverse_k2, model->tail_offset));
}

INLINE Real log_likelihood_ratio(const Context *ctx, const Crossing *crossing, const Measurement *measurement,
                                 Real *chi2) {
    Real determinant;
    Position at = measurement->at;
    at.yy = mad(measurement->bias_variance_y, BIAS_ALLOWANCE, at.yy);
    at.zz = mad(measurement->bias_variance_z, BIAS_ALLOWANCE, at.zz);
    *chi2 = position_chi2(&at, &crossing->at, &determinant);
    const Real chance =
        rough_log(determinant * square(2.0f * PI_F * SETTING(ctx, chance_factor) * measurement->occupancy));
    const Real faintness =
        pick(crossing->is_long, 0.0f, FAINT_WEIGHT * square(vmax(FAINT_RATIO - measurement->charge_ratio, 0.0f)));
    return -0.5f * (tailed_chi2(&ctx->model, *chi2) + chance + faintness) +
           pick(measurement->has_parts, PARTS_RATIO, 0.0f);
}

/* -ln of the chance that a row has no hit where the track crosses it. In a crowd, the track's charge is often swallowed
 * by a neighbour's cluster, so that a miss says less against the track. */
INLINE Real first_miss_cost(const Context *ctx, Real occupancy) {
    return SETTING(ctx, miss_cost) * rough_inverse(mad(occupancy, SETTING(ctx, miss_area), 1.0f));
}

#endif
