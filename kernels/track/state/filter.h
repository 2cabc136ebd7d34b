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
    Hits hits[TPC_ROWS];     /* which spares the way back their scattered reads */
    Shifts shifts[TPC_ROWS]; /* if there is distortion */
} RowNotes;

/* A row as the way back reads it. That is one ahead, so that it is under way while the track is propagated. */
typedef struct {
    RowHits row_hit;
    Hits hit;
    Shifts shifts;
} NotedRow;

INLINE NotedRow noted_row(const Context *ctx, const TrackSource *source, const Tracks *tracks, const Pass *pass,
                          const RowNotes *notes, int32_t row) {
    const NotedRow noted = {row_of_pass(source, tracks, pass, row), notes->hits[max_int(row, 0)],
                            ctx->has_distortion ? notes->shifts[max_int(row, 0)] : no_shifts()};
    return noted;
}

/* Propagates to a row on the way back, and crosses it. Returns the lanes that turned before they got there. */
INLINE Mask return_to_row(const Context *ctx, TrackState *state, Rows row, int32_t index, const NotedRow *noted,
                          Mask active, Crossing *crossing) {
    if (ctx->has_distortion) take_shifts(state, noted->shifts, &row);
    const Mask turned = propagate_to_row(ctx, state, index, &row, noted->row_hit, active);
    cross_row(ctx, state, row, crossing);
    return turned;
}

/* The way out: one pass over every hit that can be fitted. */
ROUTINE Tally filter_hits(const Context *ctx, const TrackSource *source, const Tracks *tracks, const Pass *pass,
                          TrackState *state, RowNotes *notes) {
    Tally tally = empty_tally();
    Reader reader;
    start_reading(source, tracks, pass, &reader);
    EACH_ROW (row, *pass) {
        const Mask active = in_pass(pass, row);
        const RowHits row_hit = read_row(ctx, row, &reader);
        take_shifts_of_hit(ctx, state, &reader.row, row_hit, reader.hit, FROM_SPLINES, active);
        notes->hits[row] = reader.hit;
        if (ctx->has_distortion) notes->shifts[row] = state->shift;
        read_ahead(source, tracks, pass, row, &reader);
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
