/* The last fit: outward for the outer state, then inward for the inner one, judging each hit by the smoother. */
#ifndef TPC_FIT_FIT_TRACKS_H
#define TPC_FIT_FIT_TRACKS_H

#include "stages/fit/kernels.h"
#include "track/state/filter.h"

INLINE void note_residuals(Residual *residuals, Int at, const Position *measured, const Position *expected, Mask mask) {
    const Real values[4] = {measured->y - expected->y, measured->z - expected->z,
                            vsqrt(vmax(measured->yy + expected->yy, 0.0f)),
                            vsqrt(vmax(measured->zz + expected->zz, 0.0f))};
    UNROLL for (int k = 0; k < 4; k++) {
        const Real value = pick(is_finite(values[k]), values[k] + 0.0f, 0.0f);
        scatter_words((float *)residuals + k, sizeof *residuals, at, as_int(value), mask);
    }
}

/* The inward pass. It judges each hit against both sides, and notes its verdict. If `lenient`, it rejects nothing. */
INLINE Tally filter_and_judge(const Context *ctx, const FitTracks *args, const Tracks *tracks, const Pass *pass,
                              TrackState *state, const RowNotes *notes, bool lenient) {
    Tally tally = empty_tally();
    NotedRow next = noted_row(ctx, &args->source, tracks, pass, notes, first_row_of(pass));
    EACH_ROW (row, *pass) {
        const Mask active = in_pass(pass, row);
        const Rows geometry = one_row(ctx, row);
        const NotedRow noted = next;
        const RowHits row_hit = noted.row_hit;
        const PackedPrediction packed = notes->predictions[row];
        next = noted_row(ctx, &args->source, tracks, pass, notes, row - 1);
        Crossing crossing;
        Measurement measurement;
        Real determinant;
        const Mask usable =
            can_be_fitted(row_hit) & except(return_to_row(ctx, state, geometry, row, &noted, active, &crossing));
        measure_row_hit(ctx, &args->source.hits, state, &crossing, row_hit, noted.hit, &measurement);
        const Prediction from_inside = unpack_prediction(packed, &measurement.at);
        const Position expected = interpolate(&crossing.at, &from_inside, active);
        const Real chi2 = position_chi2(&measurement.at, &expected, &determinant);
        const Mask outlier = usable & everywhere(!lenient) & (chi2 > SETTING(ctx, reject_chi2));
        const Mask fits = usable & except(outlier);
        tally.chi2 += update(ctx, state, &measurement, chi2, fits);
        tally.fitted += one_if(fits), tally.rejected += one_if(outlier);

        const Int info =
            (row_hit.info & ~ROW_HIT_VERDICT) | flag_if(fits, VERDICT_FITTED) | flag_if(outlier, VERDICT_OUTLIER);
        SCATTER_INT(args->judged.row_hits, tracks->row_hits + row, info, info, active);
        if (args->with_residuals)
            note_residuals(args->residuals, tracks->row_hits + row, &measurement.at, &expected, row_hit.hit >= 0);
    }
    return tally;
}

/* The last fit. If the way in breaks, or rejects too many hits, it is repeated without rejection. A track that breaks
 * even then keeps its quick fit. */
KERNEL fit_tracks(const Context *ctx, const FitTracks *args, Int item, Mask live) {
    const Int index = load_ints(args->order, item, live);
    const Tracks tracks = load_tracks(&args->source.tracks, index, live);
    RowNotes notes;
    TrackState state;
    Mask open = live & (tracks.hits > 0);
    Pass out = start_fit(ctx, &args->source, &tracks, open, &state);
    filter_hits(ctx, &args->source, &tracks, &out, &state, &notes);
    out.live &= helix_is_sound(&state.helix);
    store_state(&args->fits->outer, sizeof *args->fits, index, &state, out.live);
    inflate_covariance(&state.helix, RETURN_INFLATION, out.live);
    TrackState turned = state;
    keep_in_memory(&turned);
    NO_UNROLL for (int attempt = 0; attempt < 2; attempt++) {
        const Pass in = {out.to, out.from, -1, (Mask)(out.live & open)};
        if (!any(in.live)) break;
        if (attempt) state = turned;
        const Tally tally = filter_and_judge(ctx, args, &tracks, &in, &state, &notes, attempt == 1);
        const Mask done = in.live & helix_is_sound(&state.helix) & is_finite(tally.chi2) &
                          (tally.fitted >= FEWEST_FITTED) &
                          (to_real(tally.rejected) < SETTING(ctx, max_rejected) * to_real(tally.fitted));
        store_tally(args->fits, index, &tally, done);
        SCATTER(args->fits, index, mass, assumed_mass(ctx, &state), done);

        SCATTER_INT(args->judged.at, index, flags, tracks.flags | (attempt ? TRACK_RETRIED : 0), done);
        store_state(&args->fits->inner, sizeof *args->fits, index, &state, done);
        store_at_reference(ctx, args->fits, index, &state, done);
        open &= except(done);
    }
    const Int broken = TRACK_RETRIED | TRACK_QUICK_INNER | flag_if(except(out.live), TRACK_QUICK_OUTER);
    SCATTER_INT(args->judged.at, index, flags, tracks.flags | broken, open);
    EACH_LANE_OF (lane, open) args->fits[LANE(index, lane)].reference = args->fits[LANE(index, lane)].inner;
}

#endif
