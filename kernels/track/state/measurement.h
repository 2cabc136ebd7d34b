/* Reads the hits of a row as a measurement for a track, and updates the track with it. */
#ifndef TPC_TRACK_MEASUREMENT_H
#define TPC_TRACK_MEASUREMENT_H

#include "math/scalar.h"
#include "model/errors.h"
#include "track/search/window.h"
#include "track/sets/row_hits.h"
#include "track/state/distorted_rows.h"
#include "track/state/state.h"

/* A track steeper than this dz/dx has no cluster of its own in any row. The bound keeps its errors finite. */
#define STEEPEST_SLOPE 30.0f
/* The running ionisation moves by this share of each sample's difference, counted up to the second share of itself; so
 * it follows the most probable charge, not the Landau tail. A cluster that looks merged may raise it by the third only.
 */
#define IONISATION_RATE 0.2f
#define LARGEST_IONISATION_STEP 0.3f
#define MERGED_IONISATION_STEP 0.15f
/* The running occupancy moves by this share of each sample's difference. */
#define OCCUPANCY_RATE 0.25f

/* A track's z may lie outside the drift volume while its time is a guess. */
INLINE Real drift_of(const Context *ctx, Int sector, Real z) {
    return clamp(mad(-side_of(sector), z, ctx->drift_length), 0.0f, ctx->drift_length);
}

INLINE void cross_row(const Context *ctx, const TrackState *state, Rows row, Crossing *crossing) {
    const Helix *h = &state->helix;
    const Real secant = rough_rsqrt(mad(-h->p[P_SNP], h->p[P_SNP], 1.0f));
    crossing->at = helix_position(h);
    crossing->slope_y = h->p[P_SNP] * secant;
    crossing->slope_z = clamp_abs(h->p[P_TGL] * secant, STEEPEST_SLOPE);
    crossing->drift = drift_of(ctx, state->sector, h->p[P_Z]);
    crossing->steep = vabs(h->p[P_SNP]) > SETTING(ctx, steep_snp);
    crossing->row = row;
    expect_cluster(ctx, state->ionisation, crossing);
}

INLINE Real occupancy_of(Int where) {
    return DECODE_LOGARITHM((where >> HIT_OCCUPANCY_SHIFT) & HIT_OCCUPANCY_CODES, OCCUPANCY_ZERO, OCCUPANCY_STEP_BITS);
}

INLINE LocalCluster read_cluster(const Context *ctx, const TrackState *state, Real pad_width, Real half_width,
                                 Hits hit) {
    const Int when = hit.when, where = hit.where;
    const Real y = mad(to_real(where & HIT_PAD), pad_width * (1.0f / STEPS_PER_PAD), -half_width);
    LocalCluster cluster;
    cluster.y = mad(side_of(state->sector), y, state->shift.y);
    cluster.z = z_at_time(ctx, state->sector, (when & HIT_TIME) - state->time0) + state->shift.z;
    cluster.charge = DECODE_LOGARITHM((when >> HIT_CHARGE_SHIFT) & HIT_CHARGE_CODES, CHARGE_ZERO, CHARGE_STEP_BITS);
    cluster.occupancy = occupancy_of(where);
    cluster.width_y =
        square(to_real((where >> HIT_PAD_WIDTH_SHIFT) & HIT_WIDTH_CODES) * (pad_width * (1.0f / WIDTH_STEPS)));
    cluster.width_z =
        square(to_real((where >> HIT_TIME_WIDTH_SHIFT) & HIT_WIDTH_CODES) * (bin_length(ctx) * (1.0f / WIDTH_STEPS)));
    cluster.split_pad = has_flag(when, HIT_SPLIT_PAD);
    cluster.split_time = when < 0;
    cluster.edge = has_flag(where, HIT_EDGE);
    cluster.shared = has_flag(where, HIT_SHARED);
    cluster.has_parts = everywhere(false);
    return cluster;
}

INLINE LocalCluster read_cluster_in_row(const Context *ctx, const TrackState *state, const Rows *row, Hits hit) {
    return read_cluster(ctx, state, row->pad_width, row->half_width, hit);
}

/* The sum of a row's hits; `own` is the first of them. */
INLINE LocalCluster read_row_hit(const Context *ctx, const HitIndex *hits, const TrackState *state, const Rows *row,
                                 RowHits row_hit, Hits own) {
    LocalCluster cluster = read_cluster_in_row(ctx, state, row, own);
    const Mask split = (row_hit.hit >= 0) & has_flag(row_hit.info, ROW_HIT_PARTS);
    NO_UNROLL for (int k = 0; k < ROW_HIT_OTHERS; k++) {
        if (!any(split)) break;
        const Int distance = OTHER_DISTANCE(row_hit.info, PART, k);
        const Mask has = split & (distance != 0);
        const LocalCluster part = read_cluster_in_row(ctx, state, row, load_hits(hits, row_hit.hit + distance, has));
        add_cluster(&cluster, &part, has);
    }
    return cluster;
}

ROUTINE void measure_row_hit(const Context *ctx, const HitIndex *hits, const TrackState *state,
                             const Crossing *crossing, RowHits row_hit, Hits own, Measurement *measurement) {
    const LocalCluster cluster = read_row_hit(ctx, hits, state, &crossing->row, row_hit, own);
    *measurement = measure_cluster(ctx, crossing, &cluster);
}

/* A measurement as the filter is to see it, given its chi2 against the best prediction.
 *
 * The filter takes its measurements for independent. Errors that n rows have in common do not average out, which it
 * learns by seeing them with n times their variance. An outlier's variance grows with its chi2, so that its pull on the
 * track falls as it gets further away. */
INLINE Position weigh(const Context *ctx, const Measurement *measurement, Real chi2) {
    const Real scale = vmax(chi2 * rough_inverse(REAL(SETTING(ctx, outlier_chi2))), 1.0f);
    const float more_rows = SETTING(ctx, merged_rows) - 1.0f;
    Position weighed = measurement->at;
    weighed.yy = scale * mad(measurement->bias_variance_y, more_rows, weighed.yy * SETTING(ctx, correlated_rows_y));
    weighed.zz = scale * mad(measurement->bias_variance_z, more_rows, weighed.zz * SETTING(ctx, correlated_rows_z));
    weighed.yz *= scale * scalar_min(SETTING(ctx, correlated_rows_y), SETTING(ctx, correlated_rows_z));

    return weighed;
}

/* Moves the track's running ionisation and occupancy towards a measurement's. */
INLINE void follow_surroundings(TrackState *state, const Measurement *measurement, Mask mask) {
    const Real step = clamp(measurement->charge_ratio - 1.0f, -LARGEST_IONISATION_STEP,
                            pick(measurement->merged, MERGED_IONISATION_STEP, LARGEST_IONISATION_STEP));
    state->ionisation = pick(mask & except(measurement->partial),
                             mad(state->ionisation * step, IONISATION_RATE, state->ionisation), state->ionisation);
    state->occupancy =
        pick(mask, mad(measurement->occupancy - state->occupancy, OCCUPANCY_RATE, state->occupancy), state->occupancy);
}

/* Updates a track with a measurement. Returns the chi2 against the track's own prediction. */
ROUTINE Real update(const Context *ctx, TrackState *state, const Measurement *measurement, Real chi2, Mask mask) {
    const Position weighed = weigh(ctx, measurement, chi2);
    follow_surroundings(state, measurement, mask);
    return helix_update(&state->helix, &weighed, mask, SETTING(ctx, max_snp));
}

#endif
