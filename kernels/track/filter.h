/* A pass of the Kalman filter over the hits that a track has. */
#ifndef TPC_TRACK_FILTER_H
#define TPC_TRACK_FILTER_H

#include "track/smoother.h"
#include "track/start.h"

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

/* One pass over every hit that can be fitted. It notes its prediction in each row, for the smoother. */
ROUTINE Tally filter_hits(const Context *ctx, const TrackSource *source, const Tracks *tracks, const Pass *pass,
                          TrackState *state, Prediction predictions[TPC_ROWS]) {
    Tally tally = empty_tally();
    Reader reader = start_reading(source, tracks, pass);
    EACH_ROW (row, *pass) {
        const Mask active = in_pass(pass, row);
        const RowHits row_hit = read_row(source, tracks, pass, row, &reader);
        const Mask fits =
            can_be_fitted(row_hit) & except(propagate_to_row_hit(ctx, state, row, row_hit, PROPAGATE_FIT, active));
        Crossing crossing;
        cross_row(ctx, state, row, &crossing);
        predictions[row] = prediction_of(&crossing.at);
        Measurement measurement;
        Real determinant;
        measure_row_hit(ctx, &source->hits, state, &crossing, row_hit, reader.hit, &measurement);
        tally.chi2 +=
            update(ctx, state, &measurement, position_chi2(&measurement.at, &crossing.at, &determinant), fits);
        tally.fitted += one_if(fits);
    }
    return tally;
}

INLINE void store_tally(TrackFit *fits, Int index, const Tally *tally, Mask mask) {
    SCATTER(fits, index, chi2, tally->chi2 + 0.0f, mask);
    SCATTER_INT(fits, index, ndf, 2 * tally->fitted - PARAMETERS, mask);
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
