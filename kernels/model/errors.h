/* The error model: what a cluster measures, for a track that crosses its row in a given way.
 *
 * A cluster is made by about a dozen electrons. Its errors have three sources:
 *
 * - Statistics. Diffusion, and the steps of pads and time bins, average out over the electrons: variance ~ 1 / charge.
 * - Clumps. Ionisation is uneven along the track, so the cluster's centre is not at the middle of the row. That is an
 *   error in x, which the track's slopes turn into fully correlated errors in y and z.
 * - A second particle, which pulls the centre towards itself. Two charges in the ratio r : 1 at a distance d add
 *   r d^2 / (1 + r)^2 to the squared width, and shift the centre by r d / (1 + r): the bias^2 is r times the excess of
 *   width^2. But a clean cluster's width^2 scatters by half its value, so only what lies beyond that scatter counts,
 * and the split flags, the charge and a second track that shares the cluster weigh in too. */
#ifndef TPC_MODEL_ERRORS_H
#define TPC_MODEL_ERRORS_H

#include "detector/rows.h"
#include "math/kalman.h"

/* A cluster finder makes a cluster of each peak. Clumps of ionisation can give a crossing several, if it is longer than
 * so many pads or time bins. */
#define LONG_CROSSING_PADS 2.0f
#define LONG_CROSSING_BINS 3.0f
/* A charge stands for its number of electrons only roughly, as the gain of each varies. So the charge that the track
 * leaves on average gets this share of the say. */
#define EXPECTED_CHARGE_SHARE 0.3f
/* Beyond this ratio to its own, another particle's charge pulls no further: the cluster is then simply the other's. */
#define HEAVIEST_NEIGHBOUR 4.0f
/* The variance of a uniform distribution of width 1. */
#define UNIFORM_VARIANCE (1.0f / 12)

/* How a track crosses one pad row, and what cluster it should leave there. */
typedef struct {
    Position at;
    Real slope_y, slope_z, drift;
    Real per_path;               /* 1 / its length in the row */
    Real per_charge;             /* 1 / the typical charge */
    Real expected_y, expected_z; /* the typical width^2 */
    Mask is_long, steep;
    Rows row;
} Crossing;

/* One cluster or the sum of several, in the track's coordinates. */
typedef struct {
    Real y, z, charge;
    Real width_y, width_z; /* squared; 0 for a single pad or time bin */
    Real occupancy;        /* hits per cm^2 around it */
    Mask split_pad, split_time, edge, shared;
    Mask has_parts; /* it is the sum of several */
} LocalCluster;

typedef struct {
    Position at;
    Real bias_variance_y, bias_variance_z; /* the part of the variances that the next rows are likely to share */
    Real charge_ratio;                     /* to the typical charge */
    Real occupancy;
    Mask partial;   /* it is only a part of a long crossing */
    Mask has_parts; /* as in the cluster */
    Mask merged;    /* it looks as if it held a second particle */
} Measurement;

/* The variances (cm^2) that diffusion gives an electron. */
INLINE Real diffusion_y(const Context *ctx, Real drift) {
    return drift * (SETTING(ctx, diffusion_y) * SETTING(ctx, diffusion_y));
}
INLINE Real diffusion_z(const Context *ctx, Real drift) {
    return drift * (SETTING(ctx, diffusion_z) * SETTING(ctx, diffusion_z));
}
INLINE float bin_length(const Context *ctx) { return TICKS_PER_BIN * ctx->drift_per_tick; }

/* Completes a crossing that has its row, slopes and drift, for a particle of this ionisation (ADC counts per cm). */
INLINE void expect_cluster(const Context *ctx, Real ionisation, Crossing *crossing) {
    const Rows *row = &crossing->row;
    const Real height2 = square(row->pad_height), response_y = SETTING(ctx, width_pad) * row->pad_width;
    const float bin = bin_length(ctx), response_z = SETTING(ctx, width_time) * bin;
    const Real span_y2 = square(crossing->slope_y) * height2, span_z2 = square(crossing->slope_z) * height2;
    crossing->per_path = rough_rsqrt(span_y2 + span_z2 + height2);
    crossing->per_charge = crossing->per_path * rough_inverse(ionisation);
    const Real spread_y = mad(span_y2, UNIFORM_VARIANCE, diffusion_y(ctx, crossing->drift));
    const Real spread_z = mad(span_z2, UNIFORM_VARIANCE, diffusion_z(ctx, crossing->drift));
    crossing->expected_y = mad(spread_y, SETTING(ctx, width_seen_y), response_y * response_y);
    crossing->expected_z = mad(spread_z, SETTING(ctx, width_seen_z), response_z * response_z);
    crossing->is_long = (span_y2 > LONG_CROSSING_PADS * LONG_CROSSING_PADS * square(row->pad_width)) |
                        (span_z2 > LONG_CROSSING_BINS * LONG_CROSSING_BINS * bin * bin);
}

/* The charge-weighted sum of two clusters, in the lanes of `mask`. */
INLINE void add_cluster(LocalCluster *sum, const LocalCluster *part, Mask mask) {
    const Real charge = pick(mask, part->charge, 0.0f), share = charge * rough_inverse(sum->charge + charge);
    const Real rest = 1.0f - share;
    const Real dy = part->y - sum->y, dz = part->z - sum->z;
    sum->width_y = mad(share, mad(rest * dy, dy, part->width_y), rest * sum->width_y);
    sum->width_z = mad(share, mad(rest * dz, dz, part->width_z), rest * sum->width_z);
    sum->y = mad(share, dy, sum->y);
    sum->z = mad(share, dz, sum->z);
    sum->charge += charge;
    sum->has_parts |= mask;
}

/* The variances of a cluster that is just as expected: for the size of search windows. */
INLINE Position typical_errors(const Context *ctx, const Crossing *crossing) {
    const float *weight = ctx->model.weight;
    const Rows *row = &crossing->row;
    const float bin = bin_length(ctx);
    const Real floor = mad(weight[TERM_CAGE], row->near_cage, weight[TERM_FLOOR]);
    const Real clumps =
        square(row->pad_height) * UNIFORM_VARIANCE *
        mad(weight[TERM_CLUMPS], crossing->per_charge, pick(crossing->is_long, 0.5f * weight[TERM_PARTIAL], 0.0f));
    const Real along = mad(weight[TERM_ANGLE], row->pad_height, clumps);
    const Real spread_y =
        mad(weight[TERM_DIFFUSION], diffusion_y(ctx, crossing->drift), weight[TERM_PAD] * square(row->pad_width));
    const Real spread_z = mad(weight[TERM_DIFFUSION], diffusion_z(ctx, crossing->drift), weight[TERM_TIME] * bin * bin);
    const Position errors = {
        REAL(0.0f), REAL(0.0f), mad(along, square(crossing->slope_y), mad(spread_y, crossing->per_charge, floor)),
        REAL(0.0f), mad(along, square(crossing->slope_z), mad(spread_z, crossing->per_charge, floor))};
    return errors;
}

/* What the cluster's errors along the pads and in time have in common. */
typedef struct {
    Real per_charge; /* 1 / the charge that stands for its number of electrons */
    Real heavy;      /* the charge beyond the typical one, relative to that */
    Real by_width;   /* the variance per width^2 from split flags and sharing */
    Real base;       /* the variance that has nothing to do with the axis */
} SharedFactors;

typedef struct {
    Real variance, bias_variance, excess;
} AxisErrors;

/* `spread` is the variance per 1 / charge, and `pitch2` the squared size of a pad or time bin. */
INLINE AxisErrors axis_errors(const Context *ctx, const SharedFactors *both, Real width, Real expected, Real spread,
                              Real slope, Real height, Real pitch2, Mask split) {
    const float *weight = ctx->model.weight;
    if (!ctx->model.measured.widths) width = expected;
    AxisErrors errors;
    errors.excess = vmax(mad(-1.0f - SETTING(ctx, width_tolerance), expected, width), 0.0f);
    errors.bias_variance =
        mad(errors.excess, mad(weight[TERM_MERGED_HEAVY], both->heavy, weight[TERM_MERGED]), both->by_width * width);
    const Real steps = pick(split, weight[TERM_SPLIT], 0.0f) + pick(width == 0.0f, weight[TERM_SINGLE], 0.0f);
    errors.variance = mad(spread, both->per_charge, mad(steps, pitch2, both->base + errors.bias_variance));
    errors.variance = mad(square(slope), weight[TERM_ANGLE] * height, errors.variance);
    return errors;
}

/* A cluster looks merged from this much charge beyond the typical one on, or with any excess of width. */
#define MERGED_CHARGE 0.5f
/* A cluster of a long crossing is only a part of it if it lacks this share of the charge. */
#define PARTIAL_LACK 0.3f

/* Without charges, nothing shows that a cluster is a whole long crossing. It is taken to cover as much of the path as
 * that of a straight one does. */
INLINE Real unmeasured_share(const Crossing *crossing) { return crossing->row.pad_height * crossing->per_path; }

INLINE Measurement measure_cluster(const Context *ctx, const Crossing *crossing, const LocalCluster *cluster) {
    const float *weight = ctx->model.weight;
    const Rows *row = &crossing->row;
    const Real pad2 = square(row->pad_width), bin2 = REAL(bin_length(ctx) * bin_length(ctx));
    const bool has_charge = ctx->model.measured.charges;
    const Real ratio = has_charge ? cluster->charge * crossing->per_charge : REAL(1.0f);
    const Real share = has_charge ? ratio : unmeasured_share(crossing);
    const Real per_seen = has_charge ? rough_inverse(cluster->charge) : crossing->per_charge;
    SharedFactors both;
    both.per_charge = mad(EXPECTED_CHARGE_SHARE, crossing->per_charge - per_seen, per_seen);
    both.heavy = clamp(ratio - 1.0f, 0.0f, HEAVIEST_NEIGHBOUR);
    both.by_width = pick(cluster->split_pad | cluster->split_time, weight[TERM_SPLIT_WIDTH], 0.0f) +
                    pick(cluster->shared, weight[TERM_SHARED], 0.0f);
    both.base =
        mad(weight[TERM_OCCUPANCY], cluster->occupancy, weight[TERM_FLOOR] + weight[TERM_CAGE] * row->near_cage);
    const Real spread_y = mad(weight[TERM_DIFFUSION], diffusion_y(ctx, crossing->drift), weight[TERM_PAD] * pad2);
    const Real spread_z = mad(weight[TERM_DIFFUSION], diffusion_z(ctx, crossing->drift), weight[TERM_TIME] * bin2);
    const AxisErrors y = axis_errors(ctx, &both, cluster->width_y, crossing->expected_y, spread_y, crossing->slope_y,
                                     row->pad_height, pad2, cluster->split_pad);
    const AxisErrors z = axis_errors(ctx, &both, cluster->width_z, crossing->expected_z, spread_z, crossing->slope_z,
                                     row->pad_height, bin2, cluster->split_time);

    /* The variance in x. Surplus charge is one clump, anywhere in the row; so is a long crossing's only part. */
    const Real lack = pick(crossing->is_long, vmax(1.0f - share, 0.0f), 0.0f);
    const Real surplus = both.heavy * rough_inverse(1.0f + both.heavy);
    const Real along =
        mad(weight[TERM_CLUMPS], both.per_charge, mad(weight[TERM_HEAVY], surplus, weight[TERM_PARTIAL] * lack)) *
        (row->pad_height * row->pad_height * UNIFORM_VARIANCE);
    const Real at_edge = pick(cluster->edge, weight[TERM_EDGE] * pad2, 0.0f);

    Measurement m;
    m.at.y = cluster->y;
    m.at.z = cluster->z;
    m.at.yy = mad(along, square(crossing->slope_y), y.variance + at_edge);
    m.at.zz = mad(along, square(crossing->slope_z), z.variance);
    m.at.yz = along * crossing->slope_y * crossing->slope_z;
    m.bias_variance_y = y.bias_variance + at_edge;
    m.bias_variance_z = z.bias_variance;
    m.charge_ratio = ratio;
    m.occupancy = cluster->occupancy;
    m.partial = lack > PARTIAL_LACK;
    m.has_parts = cluster->has_parts;
    m.merged = (y.excess + z.excess > 0.0f) | (both.heavy > MERGED_CHARGE) | cluster->split_pad | cluster->split_time;
    return m;
}

#endif
