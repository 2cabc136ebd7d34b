/* Follows each seed outward, where hits are sparse, and then back inward with what it has learnt.
 *
 * A hit that an earlier round has taken is neither used nor held against the track: it may be a merged cluster. */
#ifndef TPC_SECTOR_FOLLOW_SEEDS_H
#define TPC_SECTOR_FOLLOW_SEEDS_H

#include "stages/sector/kernels.h"
#include "track/search_score.h"
#include "track/start.h"

/* The way back starts at most this many rows beyond the seed's first. */
enum { RETURN_ROWS = 15 };
/* A seed is given up if the way out ends within so many rows: it did not find its own hits again. */
enum { FEWEST_ROWS_OUT = 2 };
/* It inflates the covariance only by this: the hits that come next are mostly the same. */
#define FOLLOW_INFLATION 2.0f

/* Follows from the row `from` in steps of `step`, and notes each row's hit. On the way out it saves the state for
 * the way back. */
INLINE SearchScore follow(const Context *ctx, const HitIndex *hits, TrackState *state, Int from, int32_t step,
                          Mask alive, RowHits *by_row, SavedState *turn) {
    SearchScore score = start_score(INT(step > 0 ? NONE : TPC_ROWS));
    const Pass pass = {from, INT(0), step, alive};
    for (int32_t row = first_row_of(&pass); row >= 0 && row < TPC_ROWS && any(alive); row += step) {
        const Mask started = (row - from) * step >= 0;
        const Int sector = pick_int(row == from, state->sector, sector_ahead(state, REAL(ctx->geometry->rows[row].x)));
        if (!SETTING(ctx, follow_across_sectors)) alive &= except(started & (sector != state->sector));
        alive &= except(propagate_to_row(ctx, state, row, sector, PROPAGATE_SEED, alive & started));
        const Mask active = alive & started;
        Crossing crossing;
        Choice choice;
        cross_row(ctx, state, row, &crossing);
        const Request request = {active, -cost_of_miss(ctx, state, &score), no_row_hits(), step};
        search_row(ctx, hits, state, &crossing, &request, &choice);
        choice.row_hit.hit = pick_int(choice.measurement.taken, NONE, choice.row_hit.hit);
        update(ctx, state, &choice.measurement, choice.chi2, can_be_fitted(choice.row_hit));
        note_row_hits(&by_row[row], choice.row_hit, active);
        const Mask saves =
            score_row(ctx, state, &score, row, &choice, active) & except(crossing.steep) & (row <= from + RETURN_ROWS);
        if (step > 0 && any(saves)) save_state(turn, state, row, score.sum, saves);
        alive &= except(started) | search_goes_on(ctx, &score, state, SETTING(ctx, follow_give_up));
    }
    return score;
}

KERNEL follow_seeds(const Context *ctx, const FollowSeeds *args, Int item, Mask live) {
    const Int seed = load_ints(args->order, item, live);
    Anchor anchors[3];
    UNROLL for (int k = 0; k < 3; k++) {
        anchors[k].hit = GATHER_INT(args->seeds, seed, hit[k], live);
        anchors[k].row = GATHER_INT(args->seeds, seed, row[k], live);
        anchors[k].sector = GATHER_INT(args->seeds, seed, sector, live);
    }
    TrackState state;
    start_state(ctx, &args->hits, anchors, INT(0), everywhere(false), live, &state);
    /* A seed is too short to tell whether it has the trigger's time. It stays on its side, and the merger crosses over.
     */
    state.timed = everywhere(false);

    RowHits by_row[TPC_ROWS];
    SavedState turn = first_saved_state(&state);
    Tracks tracks = {INT(0), INT(0), INT(0), INT(0), INT(0), INT(0), REAL(0.0f), item};
    Mask alive = live;
    NO_UNROLL for (int32_t step = 1; step >= -1; step -= 2) {
        const SearchScore score =
            follow(ctx, &args->hits, &state, step > 0 ? anchors[0].row : turn.row, step, alive, by_row, &turn);
        end_sweep(ctx, &state, &turn, FOLLOW_INFLATION, step, &score, &tracks);
        alive &= turn.row >= anchors[0].row + FEWEST_ROWS_OUT;
    }
    store_tracks(&args->made, item, &tracks, by_row, alive & (tracks.last_row - tracks.first_row + 1 >= args->min_rows),
                 live);
}

#endif
