/* The error model: what a cluster measures for a given track.
 *
 * A cluster's own width and charge give its statistical error. The track tells how wide its clusters should be. One
 * that is wider holds a second particle too and lies off the track; one that is narrower than a long crossing is only
 * a part of it, and lies anywhere along it. */
#ifndef TPC_MEASURE_H
#define TPC_MEASURE_H

#include "track/row_hits.h"
#include "track/state.h"
#include "track/window.h"

/* A crossing over more pads or time bins than this may have been broken into several clusters. */
#define LONG_CROSSING 4.0f

/* How a track crosses one pad row. */
typedef struct {
    Position at;
    Real slope_y, slope_z;
    Real per_path;               /* 1 / its length in the row */
    Real smear_y, smear_z;       /* width^2 from inclination */
    Real expected_y, expected_z; /* width^2 in all */
    Real error_y, error_z;       /* position variance of any cluster here */
    Mask is_long, steep;
    int32_t row;
} Crossing;

/* One cluster or the sum of several, in the track's coordinates. */
typedef struct {
    Real y, z, charge;
    Real width_y, width_z; /* squared; 0 for a single pad or time bin */
    Real error_y, error_z; /* position variance that its flags add */
    Real edge_error;       /* likewise in y, for the charge lost beyond the edge */
    Real occupancy;        /* hits per cm^2 around it */
    Mask edge, taken;
} LocalCluster;

typedef struct {
    Position at;
    Real oddness;                          /* -2 log-likelihood of its shape and charge for this track */
    Real bias_variance_y, bias_variance_z; /* the part of the variances that is due to a second particle or the edge */
    Real charge_ratio;                     /* to what the track leaves on average */
    Real off_y, off_z;                     /* width^2 over the expected one */
    Real occupancy;
    Mask partial, wide, edge, taken;
} Measurement;

INLINE Real drift_of(const Context *ctx, Int sector, Real z) { return mad(-side_of(sector), z, ctx->drift_length); }

INLINE void cross_row(const Context *ctx, const TrackState *state, int32_t row, Crossing *crossing) {
    const RowGeometry *geometry = &ctx->geometry->rows[row];
    const Helix *h = &state->helix;
    const float height = geometry->pad_height, floor = SETTING(ctx, error_floor) * SETTING(ctx, error_floor);
    const Real secant = rough_rsqrt(mad(-h->p[P_SNP], h->p[P_SNP], 1.0f));
    const Real drift = drift_of(ctx, state->sector, h->p[P_Z]);
    crossing->at = helix_position(h);
    crossing->slope_y = h->p[P_SNP] * secant;
    crossing->slope_z = clamp_abs(h->p[P_TGL] * secant, 30.0f);
    const Real slope_y2 = square(crossing->slope_y), slope_z2 = square(crossing->slope_z);
    crossing->per_path = rough_rsqrt(height * height * (1.0f + slope_y2 + slope_z2));
    crossing->smear_y = slope_y2 * (height * height * (1.0f / 12));
    crossing->smear_z = slope_z2 * (height * height * (1.0f / 12));
    crossing->expected_y =
        mad(drift, SETTING(ctx, diffusion_y) * SETTING(ctx, diffusion_y), state->own_y + crossing->smear_y);
    crossing->expected_z =
        mad(drift, SETTING(ctx, diffusion_z) * SETTING(ctx, diffusion_z), state->own_z + crossing->smear_z);
    crossing->error_y = mad(slope_y2, SETTING(ctx, error_angle) * height, floor);
    crossing->error_z = mad(slope_z2, SETTING(ctx, error_angle) * height, floor);
    crossing->is_long = (vabs(crossing->slope_y) * height > LONG_CROSSING * geometry->pad_width) |
                        (vabs(crossing->slope_z) * height > LONG_CROSSING * TICKS_PER_BIN * ctx->drift_per_tick);
    crossing->steep = vabs(h->p[P_SNP]) > SETTING(ctx, steep_snp);
    crossing->row = row;
}

INLINE LocalCluster read_cluster(const Context *ctx, const TrackState *state, Real pad_width, Real half_width,
                                 Hits hit) {
    const float bin = TICKS_PER_BIN * ctx->drift_per_tick,
                split = SETTING(ctx, error_split) * SETTING(ctx, error_split);
    const Int when = hit.when, where = hit.where;
    const Int pad_code = (where >> HIT_PAD_WIDTH_SHIFT) & HIT_WIDTH_CODES;
    const Int time_code = (where >> HIT_TIME_WIDTH_SHIFT) & HIT_WIDTH_CODES;
    const Real y = mad(to_real(where & HIT_PAD), pad_width * (1.0f / STEPS_PER_PAD), -half_width);
    LocalCluster cluster;
    cluster.y = mad(side_of(state->sector), y, -state->shift_y);
    cluster.z = z_at_time(ctx, state->sector, (when & HIT_TIME) - state->time0) - state->shift_z;
    cluster.charge = DECODE_LOGARITHM((when >> HIT_CHARGE_SHIFT) & HIT_CHARGE_CODES, CHARGE_ZERO, CHARGE_STEP_BITS);
    cluster.occupancy =
        DECODE_LOGARITHM((where >> HIT_OCCUPANCY_SHIFT) & HIT_OCCUPANCY_CODES, OCCUPANCY_ZERO, OCCUPANCY_STEP_BITS);
    cluster.width_y = square(to_real(pad_code) * (pad_width * (1.0f / 32)));
    cluster.width_z = square(to_real(time_code) * (bin / 32));
    cluster.edge = has_flag(where, HIT_EDGE);
    cluster.taken = where < 0;
    cluster.error_y =
        square(pad_width) * (pick(has_flag(when, HIT_SPLIT_PAD), split, 0.0f) + pick(pad_code == 0, 1.0f / 12, 0.0f));
    cluster.edge_error = pick(cluster.edge, square(SETTING(ctx, error_edge) * pad_width), 0.0f);
    cluster.error_z = bin * bin * (pick(when < 0, split, 0.0f) + pick(time_code == 0, 1.0f / 12, 0.0f));
    return cluster;
}

INLINE LocalCluster read_cluster_in_row(const Context *ctx, const TrackState *state, int32_t row, Hits hit) {
    const RowGeometry *geometry = &ctx->geometry->rows[row];
    return read_cluster(ctx, state, REAL(geometry->pad_width), REAL(geometry->half_width), hit);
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
}

INLINE Measurement measure_cluster(const Context *ctx, const TrackState *state, const Crossing *crossing,
                                   const LocalCluster *cluster) {
    const float tolerance = SETTING(ctx, width_tolerance), height = ctx->geometry->rows[crossing->row].pad_height;
    const Real off_y = pick(cluster->width_y > 0.0f, cluster->width_y - crossing->expected_y, 0.0f);
    const Real off_z = pick(cluster->width_z > 0.0f, cluster->width_z - crossing->expected_z, 0.0f);
    const Real excess_y = vmax(mad(-tolerance, cluster->width_y, off_y), 0.0f);
    const Real excess_z = vmax(mad(-tolerance, cluster->width_z, off_z), 0.0f);
    /* The heavier the other particle's share, the further it pulls the centre. */
    const Real charge_ratio = cluster->charge * crossing->per_path * rough_inverse(state->ionisation);
    const Real pull = SETTING(ctx, error_merged) * clamp(charge_ratio - 1.0f, 0.4f, 4.0f);
    const Real per_electron = SETTING(ctx, error_charge) * rough_inverse(cluster->charge);
    const Real crowded = SETTING(ctx, error_occupancy) * cluster->occupancy;

    /* The part of the crossing's extent that the cluster does not show, as a variance in x. */
    const Real missing = -(off_y + off_z) * rough_inverse(crossing->smear_y + crossing->smear_z + 1e-6f);
    const Real unseen = pick(crossing->is_long, clamp(missing, 0.0f, 1.0f), 0.0f);
    const Real along = unseen * (height * height * (1.0f / 12));
    Measurement m;
    m.at.y = cluster->y, m.at.z = cluster->z;
    m.bias_variance_y = mad(excess_y, pull, cluster->edge_error), m.bias_variance_z = excess_z * pull;
    m.at.yy = mad(cluster->width_y, per_electron, m.bias_variance_y + crossing->error_y + cluster->error_y + crowded);
    m.at.zz = mad(cluster->width_z, per_electron, m.bias_variance_z + crossing->error_z + cluster->error_z + crowded);
    m.at.yy = mad(along, square(crossing->slope_y), m.at.yy);
    m.at.zz = mad(along, square(crossing->slope_z), m.at.zz);
    m.at.yz = along * crossing->slope_y * crossing->slope_z;
    m.charge_ratio = charge_ratio, m.off_y = off_y, m.off_z = off_z;
    m.occupancy = cluster->occupancy, m.edge = cluster->edge, m.taken = cluster->taken;
    m.partial = unseen > 0.35f;
    m.wide = excess_y + excess_z > 0.0f;

    /* A cluster that is too wide may be merged; one that is too narrow or too faint is another particle's. */
    const Real off = (off_y + off_z) * rough_inverse(tolerance * (cluster->width_y + cluster->width_z) + 1e-3f);
    const Real odd_width = pick(crossing->is_long, 1.0f, vmin(square(off), pick(off < 0.0f, 6.0f, 2.5f)));
    const Real odd_charge = pick(crossing->is_long, 0.0f, 30.0f * square(vmax(0.55f - charge_ratio, 0.0f)));
    m.oddness = odd_width + odd_charge;
    return m;
}

/* What the hits of a row measure together; `own` is the row's first hit. */
ROUTINE void measure_row_hit(const Context *ctx, const HitIndex *hits, const TrackState *state,
                             const Crossing *crossing, RowHits row_hit, Hits own, Measurement *measurement) {
    LocalCluster cluster = read_cluster_in_row(ctx, state, crossing->row, own);
    const Mask split = (row_hit.hit >= 0) & has_flag(row_hit.info, ROW_HIT_SPLIT);
    NO_UNROLL for (int k = 0; k < ROW_HIT_OTHERS; k++) {
        if (!any(split)) break;
        const Int distance = OTHER_DISTANCE(row_hit.info, k);
        const LocalCluster part = read_cluster_in_row(ctx, state, crossing->row,
                                                      load_hits(hits, row_hit.hit + distance, split & (distance != 0)));
        add_cluster(&cluster, &part, split & (distance != 0));
    }
    *measurement = measure_cluster(ctx, state, crossing, &cluster);
}

/* Moves a running estimate towards a sample, but never far, so that merged clusters hardly count. */
INLINE Real nudge(Real estimate, Real offset, Real down, Real up, Mask mask) {
    return pick(mask, mad(clamp(offset, -down, up), 0.2f, estimate), estimate);
}

/* Updates a track with a measurement whose chi2 against the best prediction is known; outliers weigh less.
 * Returns the chi2 against the track's own prediction. */
ROUTINE Real update(const Context *ctx, TrackState *state, const Crossing *crossing, const Measurement *measurement,
                    Real chi2, Mask mask) {
    const Real scale = vmax(chi2 * rough_inverse(REAL(SETTING(ctx, outlier_chi2))), 1.0f);
    Position softened = measurement->at;
    /* A neighbour or an edge pulls the same way for many rows, so that its pull does not average out. */
    softened.yy = scale * mad(measurement->bias_variance_y, SETTING(ctx, merged_rows) - 1.0f, softened.yy);
    softened.zz = scale * mad(measurement->bias_variance_z, SETTING(ctx, merged_rows) - 1.0f, softened.zz);
    softened.yz *= scale;
    /* A cluster that looks merged teaches the track little about its own. */
    const Real trust = pick(measurement->wide, 0.15f, 1.0f);
    const Mask whole = mask & except(crossing->is_long);
    const Real usual = state->ionisation, most_y = vmax(crossing->expected_y, 0.02f);
    const Real most_z = vmax(crossing->expected_z, 0.02f);
    state->ionisation = nudge(usual, mad(usual, measurement->charge_ratio, -usual), 0.3f * usual, 0.3f * trust * usual,
                              mask & except(measurement->partial));
    state->own_y = nudge(state->own_y, measurement->off_y, most_y, 0.2f * trust * most_y, whole);
    state->own_z = nudge(state->own_z, measurement->off_z, most_z, 0.2f * trust * most_z, whole);
    return helix_update(&state->helix, &softened, mask, SETTING(ctx, max_snp));
}

#endif
