/* The score that says where a track ends: the sum of its hits' log-likelihood ratios, less a cost for each row without
 * a hit. That cost falls as a gap gets longer, since long gaps come from dead areas. A track ends where its score was
 * highest. */
#ifndef TPC_TRACK_SEARCH_SCORE_H
#define TPC_TRACK_SEARCH_SCORE_H

#include "track/search/search.h"

/* What a row without a hit costs, as a log-likelihood: at least, and beside the pads. */
#define LEAST_MISS_COST 0.12f
#define OFF_PADS_COST 0.04f
/* A track has left through the end plate when it is this far (cm) beyond it, after more than so many empty rows. */
#define END_PLATE_MARGIN 3.0f
#define MISSES_AT_END_PLATE 2.0f

/* The running score of a search in one direction. */
typedef struct {
    Real sum, best;
    Real misses; /* rows since the last hit */
    Int best_row;
} SearchScore;

INLINE void restart_score(SearchScore *score, Int row, Mask mask) {
    score->sum = pick(mask, 0.0f, score->sum);
    score->best = pick(mask, 0.0f, score->best);
    score->misses = pick(mask, 0.0f, score->misses);
    score->best_row = pick_int(mask, row, score->best_row);
}

INLINE Real cost_of_miss(const Context *ctx, const TrackState *state, const SearchScore *score) {
    return mad(first_miss_cost(ctx, state->occupancy), rough_inverse(square(score->misses + 1.0f)), LEAST_MISS_COST);
}

/* Books a row. Returns the lanes for which it is the best end so far, by more than `margin`. */
INLINE Mask score_row(SearchScore *score, Int row, const Choice *choice, Real miss_cost, Real margin, Mask active) {
    const Mask found = active & (choice->row_hit.hit >= 0), missed = active & except(found);
    const Mask expected = missed & choice->on_pads;
    const Real cost = pick(expected, miss_cost, OFF_PADS_COST);
    score->sum += pick(found, choice->log_likelihood_ratio, pick(missed, -cost, 0.0f));
    score->misses = pick(found, 0.0f, score->misses + pick(expected, 1.0f, 0.0f));
    const Mask best = found & (score->sum > score->best + margin);
    score->best = pick(best, score->sum, score->best);
    score->best_row = pick_int(best, row, score->best_row);
    return best;
}

/* Whether to look at another row: the score may recover, the track knows where to look, and it has not left through
 * the end plate. Where the collision time is a guess, so is that, and it counts only once the hits have stopped. */
INLINE Mask search_goes_on(const Context *ctx, const SearchScore *score, const TrackState *state, float give_up) {
    const Helix *h = &state->helix;
    const float vaguest = SETTING(ctx, vaguest_search) * SETTING(ctx, vaguest_search);
    return (score->sum >= score->best - give_up) & (COV(h, P_Y, P_Y) * COV(h, P_Z, P_Z) < vaguest * vaguest) &
           (COV(h, P_Y, P_Y) > 0.0f) &
           except((state->timed | (score->misses > MISSES_AT_END_PLATE)) &
                  (vabs(h->p[P_Z]) > ctx->drift_length + END_PLATE_MARGIN));
}

#endif
