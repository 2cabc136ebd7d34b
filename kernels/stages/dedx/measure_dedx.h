/* dE/dx: the truncated mean of corrected charge per path length, for the total and for the peak charge. */
#ifndef TPC_DEDX_MEASURE_DEDX_H
#define TPC_DEDX_MEASURE_DEDX_H

#include "model/dedx.h"
#include "stages/dedx/kernels.h"
#include "stages/dedx/truncated_mean.h"
#include "track/sets/charges.h"
#include "track/state/measurement.h"

/* A track with fewer clean hits than this takes its shared and edge hits too. */
enum { FEWEST_CLEAN_SAMPLES = 8 };
/* A charge of 0 counts as this many ADC counts, so that every sample has a logarithm. */
#define LEAST_CHARGE 0.5f

/* The circle of a track's end in the transverse plane, as its curvature k and k times its global centre. That stays
 * finite for a straight track. On the circle, snp = k x - k centre_x in any frame. */
typedef struct {
    Real curvature, x, y;
} Circle;

INLINE Circle circle_of(const Context *ctx, const StoredState *states, Int index, Mask live) {
#define END(member) as_real(gather_words(&states->member, sizeof(TrackFit), index, live))
    const Int sector = as_int(END(sector));
    const Real cosine = load_reals(ctx->geometry->cos_alpha, sector, live),
               sine = load_reals(ctx->geometry->sin_alpha, sector, live);
    const Real curvature = ctx->bend * END(param[P_QPT]), snp = END(param[P_SNP]);
    const Real x = mad(curvature, END(x), -snp), y = mad(curvature, END(param[P_Y]), cosine_from(snp));
#undef END
    const Circle circle = {curvature, mad(x, cosine, -y * sine), mad(x, sine, y * cosine)};
    return circle;
}

INLINE Real snp_on(const Circle *circle, Real x, Real cosine, Real sine) {
    return mad(circle->curvature, x, -mad(circle->x, cosine, circle->y * sine));
}

typedef struct {
    Tracks tracks;
    Circle inner, outer;
    Real tgl;
} Trajectory;

/* The direction in a row lies between those of the two ends' circles. */
INLINE Crossing crossing_in(const Context *ctx, const Trajectory *path, const Rows *row, Int sector, Int tick) {
    const Tracks *tracks = &path->tracks;
    const Real x = row->x;
    const Real cosine = load_reals(ctx->geometry->cos_alpha, sector, everywhere(true)),
               sine = load_reals(ctx->geometry->sin_alpha, sector, everywhere(true));
    const Real outward =
        to_real(row->index - tracks->first_row) * rough_inverse(to_real(tracks->last_row - tracks->first_row + 1));
    const Real from = snp_on(&path->inner, x, cosine, sine), to = snp_on(&path->outer, x, cosine, sine);
    const Real snp = clamp_abs(mad(outward, to - from, from), SETTING(ctx, max_snp)),
               secant = fine_rsqrt(mad(-snp, snp, 1.0f));
    Crossing crossing;
    crossing.row = *row;
    crossing.slope_y = snp * secant;
    crossing.slope_z = clamp_abs(path->tgl * secant, STEEPEST_SLOPE);
    crossing.drift = drift_of(ctx, sector, z_at_time(ctx, sector, tick - tracks->time0));
    expect_cluster(ctx, REAL(1.0f), &crossing);
    return crossing;
}

/* Shared and edge clusters have too much or too little charge, and those that the fit left out may not be the track's.
 * They give samples only on a second turn, for the tracks that have too few without them. */
KERNEL measure_dedx(const Context *ctx, const MeasureDedx *args, Int index, Mask live) {
    const TrackSource *source = &args->source;
    live &= load_own(args->previous, index, live) == NONE;
    const Trajectory path = {load_tracks(&source->tracks, index, live), circle_of(ctx, &args->fits->inner, index, live),
                             circle_of(ctx, &args->fits->outer, index, live),
                             0.5f * (GATHER(args->fits, index, inner.param[P_TGL], live) +
                                     GATHER(args->fits, index, outer.param[P_TGL], live))};
    Pass rows = {path.tracks.first_row, path.tracks.last_row, 1, (Mask)(live & (path.tracks.hits > 0))};
    NO_UNROLL for (int takes_all = 0; takes_all < 2; takes_all++) {
        if (!any(rows.live)) break;
        Samples samples;
        Reader reader;
        clear_samples(&samples);
        start_reading(source, &path.tracks, &rows, &reader);
        Int next_charges = load_ints(args->charges, reader.next.hit, reader.next.hit >= 0);
        EACH_ROW (row, rows) {
            const RowHits row_hit = read_row(ctx, source, &path.tracks, &rows, row, &reader);
            const Int own_charges = next_charges;
            next_charges = load_ints(args->charges, reader.next.hit, reader.next.hit >= 0);
            prefetch(args->charges, sizeof *args->charges, vmax_int(reader.after_next.hit, 0));
            const Mask clean =
                HAS_VERDICT(row_hit.info, VERDICT_FITTED) & except(has_flag(reader.hit.where, HIT_SHARED | HIT_EDGE));
            const Mask is_sample = (row_hit.hit >= 0) & (takes_all ? (Mask)IS_ACCEPTED(row_hit.info) : clean);
            const Charges charges = charges_with(args->charges, own_charges, row_hit, is_sample);
            const Crossing crossing =
                crossing_in(ctx, &path, &reader.row, row_hit.info & ROW_HIT_SECTOR, reader.hit.when & HIT_TIME);
            const Real factor = dedx_factor(ctx, &crossing, occupancy_of(reader.hit.where));
            const Real values[SAMPLE_KINDS] = {vmax(charges.total + SETTING(ctx, dedx_threshold), LEAST_CHARGE) *
                                                   factor,
                                               vmax(charges.peak, LEAST_CHARGE) * factor * peak_factor(ctx, &crossing)};
            note_samples(&samples, row, values, is_sample);
        }
        Real means[SAMPLE_KINDS];
        truncated_means(&samples, &rows, SETTING(ctx, dedx_fraction), means);
        const Mask measured = rows.live & (samples.count > 0);
        SCATTER(args->dedx, index, total, means[0], measured);
        SCATTER(args->dedx, index, peak, means[1], measured);
        SCATTER_INT(args->dedx, index, samples, samples.count, measured);
        rows.live &= samples.count < FEWEST_CLEAN_SAMPLES;
    }
}

#endif
