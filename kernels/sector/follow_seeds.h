/* Follows each seed outward, where hits are sparse, and then back inward with what it has learnt.
 *
 * A hit that an earlier round has taken is neither used nor held against the track: it may be a merged cluster. */
#ifndef TPC_FOLLOW_SEEDS_H
#define TPC_FOLLOW_SEEDS_H

#include "fit/search.h"
#include "fit/start.h"

/* The way back starts at most this many rows beyond the seed's first. */
enum { RETURN_ROWS = 30 };
#define FOLLOW_LOOSENESS 2.0f

/* Follows from the row `from` in steps of `step`, and notes each row's slot. With a bookmark, sets it for the way
 * back, and `marked_score` to the score there. */
INLINE void follow(const Work *w, Walker *walker, Int from, int32_t step, Mask alive, Trail *trail, Slots *by_row,
                   Bookmark *mark, Real *marked_score) {
    const int32_t first = step * smallest(pick_int(alive, from * step, TPC_ROWS));
    for (int32_t row = first; row >= 0 && row < TPC_ROWS && any(alive); row += step) {
        const Mask started = (row - from) * step >= 0;
        const Int sector = sector_ahead(walker, REAL(w->geometry->rows[row].x));
        if (!SETTING(w, follow_across_sectors)) alive &= except(started & (sector != walker->sector) & (row != from));
        alive &= except(
            step_to_row(w, walker, row, pick_int(row == from, walker->sector, sector), WALK_FOLLOW, alive & started));
        const Mask active = alive & started;
        Crossing crossing;
        Choice choice;
        cross_row(w, walker, row, &crossing);
        search_row(w, walker, &crossing, -cost_of_miss(w, trail), active, &choice);
        choice.slot.hit = pick_int(choice.taken, NONE, choice.slot.hit);
        absorb_slot(w, walker, &crossing, choice.slot, can_be_fitted(choice.slot));
        by_row[row] = mark ? choice.slot : pick_slots(active, choice.slot, by_row[row]);
        const Mask best = extend_trail(w, trail, row, &choice, active);
        const Mask marks = best & except(crossing.steep) & (row <= from + RETURN_ROWS);
        if (mark && any(marks)) {
            set_bookmark(mark, walker, row, marks);
            *marked_score = pick(marks, trail->score, *marked_score);
        }
        alive &= except(started) | trail_goes_on(w, trail, walker);
    }
}

KERNEL follow_seeds(const Work *w, Int item, Mask live) {
    const Int seed = load_ints(w->order, item, live);
    Anchor anchors[3];
    UNROLL for (int k = 0; k < 3; k++) {
        anchors[k].hit = GATHER_INT(w->seeds, seed, hit[k], live);
        anchors[k].row = GATHER_INT(w->seeds, seed, row[k], live);
        anchors[k].sector = GATHER_INT(w->seeds, seed, sector, live);
    }
    Walker walker;
    start_walker(w, anchors, INT(0), everywhere(!w->continuous), live, &walker);

    Slots by_row[TPC_ROWS];
    Bookmark mark = first_bookmark(&walker);
    Real marked_score = REAL(0.0f);
    Trail outward = start_trail(INT(NONE));
    follow(w, &walker, anchors[0].row, 1, live, &outward, by_row, &mark, &marked_score);

    const Mask returns = live & (mark.row >= anchors[0].row + 2);
    Trail inward = start_trail(INT(TPC_ROWS));
    return_to_bookmark(w, &walker, &mark, FOLLOW_LOOSENESS);
    follow(w, &walker, mark.row, -1, returns, &inward, by_row, NULL, NULL);

    const Tracks tracks = {INT(0),
                           inward.best_row,
                           outward.best_row,
                           INT(0),
                           INT(0),
                           INT(w->continuous ? 0 : TRACK_TIMED),
                           inward.best + (outward.best - marked_score)};
    store_tracks(w, item, &tracks, by_row, returns & (tracks.last_row - tracks.first_row + 1 >= w->min_won), live);
}

#endif
