/* A pass of the Kalman filter over the hits that a track has. */
#ifndef TPC_TRACK_FILTER_H
#define TPC_TRACK_FILTER_H

#include "track/state/smoother.h"
#include "track/state/start.h"

typedef struct {
    Real chi2;
    Int fitted, rejected;
} Tally;

INLINE Tally empty_tally(void) {
    const Tally tally = {REAL(0.0f), INT(0), INT(0)};
    return tally;
}

/* A fit needs so many hits: they give six numbers for its five parameters. */
enum { FEWEST_FITTED = 3 };

/* What the way out leaves for the way back. */
typedef struct {
    PackedPrediction predictions[TPC_ROWS];
    Shifts shifts[TPC_ROWS]; /* if there is distortion */
} RowNotes;

/* Propagates to a row on the way back. Returns the lanes that turned before they got there. */
INLINE Mask return_to_row(const Context *ctx, TrackState *state, const RowNotes *notes, int32_t index, Rows *row,
                          RowHits row_hit, Mask active) {
    if (ctx->has_distortion) take_shifts(state, notes->shifts[index], row);
    return propagate_to_row(ctx, state, index, row, row_hit, active);
}

/* The way out: one pass over every hit that can be fitted. */
ROUTINE Tally filter_hits(const Context *ctx, const TrackSource *source, const Tracks *tracks, const Pass *pass,
                          TrackState *state, RowNotes *notes) {
    Tally tally = empty_tally();
    Reader reader;
    start_reading(source, tracks, pass, &reader);
    EACH_ROW (row, *pass) {
        const Mask active = in_pass(pass, row);
        const RowHits row_hit = read_row(ctx, source, tracks, pass, row, &reader);
        take_shifts_of_hit(ctx, state, &reader.row, row_hit, reader.hit, FROM_SPLINES, active);
        if (ctx->has_distortion) notes->shifts[row] = state->shift;
        const Mask fits =
            can_be_fitted(row_hit) & except(propagate_to_row(ctx, state, row, &reader.row, row_hit, active));
        Crossing crossing;
        cross_row(ctx, state, reader.row, &crossing);
        Measurement measurement;
        Real determinant;
        measure_row_hit(ctx, &source->hits, state, &crossing, row_hit, reader.hit, &measurement);
        notes->predictions[row] = pack_prediction(&crossing.at, &measurement.at);
        tally.chi2 +=
            update(ctx, state, &measurement, position_chi2(&measurement.at, &crossing.at, &determinant), fits);
        tally.fitted += one_if(fits);
    }
    return tally;
}

INLINE void store_tally(TrackFit *fits, Int index, const Tally *tally, Mask mask) {
    SCATTER(fits, index, chi2, tally->chi2 + 0.0f, mask);
    SCATTER_INT(fits, index, ndf, vmax_int(2 * tally->fitted - PARAMETERS, 0), mask);
}

/* Stores the state at the reference x if the track gets there, and where it is if not. */
INLINE void store_at_reference(const Context *ctx, TrackFit *fits, Int index, TrackState *state, Mask mask) {
    store_state(&fits->reference, sizeof *fits, index, state, mask);
    const Mask arrived = propagate_in_steps(ctx, state, REAL(SETTING(ctx, reference_x)), mask);
    const Mask usable =
        arrived & helix_is_sound(&state->helix) & (vabs(state->helix.p[P_SNP]) < SETTING(ctx, steep_snp));
    store_state(&fits->reference, sizeof *fits, index, state, usable);
}

#endif
