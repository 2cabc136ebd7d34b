/* What a lane holds of the track that it follows, and how it takes one on, turns it round and hands it back. */
#ifndef TPC_TRACK_FOLLOWER_H
#define TPC_TRACK_FOLLOWER_H

#include "track/search/row_writer.h"
#include "track/search/search_filter.h"
#include "track/search/search_score.h"
#include "track/search/search_start.h"
#include "track/state/inflation.h"

/* A seed is given up if the way out ends within so many rows: it did not find its own hits again. */
enum { FEWEST_ROWS_OUT = 2 };
/* Turning round inflates the covariance only by this: the hits that come next are mostly the same. */
#define FOLLOW_INFLATION 2.0f

/* The state at which a track will turn round. */
typedef struct {
    Real x, p[PARAMETERS], variance[PARAMETERS];
    Int sector, row;
    Shifts shift;
    Real score; /* on the way out, of the search up to there; on the way back, of the rows beyond */
} SavedState;

/* The part that most rows do not touch. */
typedef struct {
    SavedState turn;
    WaitingRows waiting;
    Int last_row;       /* where the way out ended; until then, where the known hits do */
    Shifts shift_slope; /* per cm of nominal x, in this quad */
} FollowerNotes;

typedef struct {
    TrackState state;
    SearchScore score;
    FollowerNotes *notes;
    Int track, first_row; /* as in the SearchStart */
    Int row, step;        /* the last row that was searched, and the way to the next */
    Mask busy;            /* the lane has a track */
    Mask going;           /* and its sweep has not ended */
} Follower;

/* Track `index` before its search: removed. */
INLINE Track track_to_follow(int32_t index, int32_t time0, int32_t flags) {
    const Track track = {index * TPC_ROWS, 0, NONE, 0, time0, flags, 0.0f};
    return track;
}

/* Stores the states of `mask` as starts, and says of the other live lanes that they have none. */
INLINE void store_starts(SearchStart *starts, Int item, const TrackState *state, Int track, Int row, Int first_row,
                         Mask mask, Mask live) {
    EACH_LANE_OF (lane, live) {
        SearchStart start;
        int k = 0;
        start.x = LANE(state->helix.x, lane);
        UNROLL for (int i = 0; i < PARAMETERS; i++) start.param[i] = LANE(state->helix.p[i], lane);
        EACH_SPLIT_COVARIANCE (i, j) start.cov[k++] = LANE(COV(&state->helix, i, j), lane);
#define STORE(member) start.member = LANE(state->member, lane)
        STORE(qpt2), STORE(ionisation), STORE(occupancy);
        start.shift[0] = LANE(state->shift.x, lane), start.shift[1] = LANE(state->shift.y, lane),
        start.shift[2] = LANE(state->shift.z, lane);
        STORE(sector), STORE(time0), STORE(timed);
#undef STORE
        start.track = LANE(track, lane);
        start.row = LANE(mask, lane) ? LANE(row, lane) : NONE;
        start.first_row = LANE(first_row, lane);
        starts[LANE(item, lane)] = start;
    }
}

INLINE void save_state(const Context *ctx, SavedState *saved, const TrackState *state, Int row, Real score, Mask mask) {
    if (!any_own(mask)) return;
    saved->score = pick(mask, score, saved->score);
    saved->x = pick(mask, state->helix.x, saved->x);
    UNROLL for (int i = 0; i < PARAMETERS; i++) {
        saved->p[i] = pick(mask, state->helix.p[i], saved->p[i]);
        saved->variance[i] = pick(mask, COV(&state->helix, i, i), saved->variance[i]);
    }
    if (ctx->has_distortion) saved->shift = pick_shifts(mask, &state->shift, &saved->shift);
    saved->sector = pick_int(mask, state->sector, saved->sector);
    saved->row = pick_int(mask, row, saved->row);
}

/* A seed's search begins in the row of its start. A track's begins beyond that, which is the last that it is known in.
 */
INLINE void load_starts(const Context *ctx, const SearchStart *starts, Int item, Following following, Mask mask,
                        Follower *f) {
    TrackState *state = &f->state;
    EACH_LANE_OF (lane, mask) {
        const SearchStart start = starts[LANE(item, lane)];
        int k = 0;
        LANE(state->helix.x, lane) = start.x;
        UNROLL for (int i = 0; i < PARAMETERS; i++) LANE(state->helix.p[i], lane) = start.param[i];
        EACH_SPLIT_COVARIANCE (i, j) LANE(COV(&state->helix, i, j), lane) = start.cov[k++];
#define LOAD(member) LANE(state->member, lane) = start.member
        LOAD(qpt2), LOAD(ionisation), LOAD(occupancy);
        LANE(state->shift.x, lane) = start.shift[0], LANE(state->shift.y, lane) = start.shift[1],
                             LANE(state->shift.z, lane) = start.shift[2];
        LOAD(sector), LOAD(time0), LOAD(timed);
#undef LOAD
        LANE(f->track, lane) = start.track;
        LANE(f->row, lane) = start.row;
        LANE(f->first_row, lane) = start.first_row;
    }
    mask &= f->row != NONE;
    const Int known_up_to = following == FOLLOW_SEEDS ? INT(NONE) : f->row;
    save_state(ctx, &f->notes->turn, state, known_up_to, REAL(0.0f), mask);
    restart_score(&f->score, known_up_to, mask);
    f->row -= one_if(mask & everywhere(following == FOLLOW_SEEDS));
    f->step = pick_int(mask, 1, f->step);
    f->notes->last_row = pick_int(mask, known_up_to, f->notes->last_row);
    f->busy |= mask;
    f->going |= mask & (f->row < TPC_ROWS - 1);
}

/* Ends the way out, and goes back to the saved state. The rows up to there count on the way back. */
INLINE void turn_round(Following following, Mask mask, Follower *f) {
    Helix *h = &f->state.helix;
    SavedState *turn = &f->notes->turn;
    const Mask lost = mask & everywhere(following == FOLLOW_SEEDS) & (turn->row < f->first_row + FEWEST_ROWS_OUT);
    f->busy &= except(lost);
    mask &= except(lost);
    f->notes->last_row = pick_int(mask, f->score.best_row, f->notes->last_row);
    turn->score = pick(mask, f->score.best - turn->score, turn->score);
    restart_score(&f->score, INT(TPC_ROWS), mask);
    h->x = pick(mask, turn->x, h->x);
    UNROLL for (int i = 0; i < PARAMETERS; i++) {
        h->p[i] = pick(mask, turn->p[i], h->p[i]);
        COV(h, i, i) = pick(mask, turn->variance[i], COV(h, i, i));
    }
    inflate_covariance(h, FOLLOW_INFLATION, mask);
    f->state.shift = pick_shifts(mask, &turn->shift, &f->state.shift);
    f->state.sector = pick_int(mask, turn->sector, f->state.sector);
    f->row = pick_int(mask, turn->row + 1, f->row);
    f->step = pick_int(mask, -1, f->step);
    f->going |= mask;
}

INLINE void store_result(const FollowStarts *args, const Follower *f, Mask mask) {
    const Int rows = f->notes->last_row - f->score.best_row + 1;
    EACH_LANE_OF (lane, mask & (rows >= args->min_rows)) {
        Track *track = &args->made.at[LANE(f->track, lane)];
        track->first_row = LANE(f->score.best_row, lane);
        track->last_row = LANE(f->notes->last_row, lane);
        track->hits = UNCOUNTED_HITS;
        track->score = LANE(f->notes->turn.score + f->score.best, lane);
    }
}

#endif
