/* Follows each seed outward, where hits are sparse, and then back inward with what it has learnt.
 *
 * A hit that an earlier round has taken is neither used nor held against the track: it may be a merged cluster. */
#ifndef TPC_FOLLOW_SEEDS_H
#define TPC_FOLLOW_SEEDS_H

#include "fit/pass.h"
#include "fit/search.h"
#include "fit/start.h"

/* The way back starts at most this many rows beyond the seed's first. */
enum { RETURN_ROWS = 30 };
#define FOLLOW_LOOSENESS 2.0f

/* Follows from the row `from` in steps of `step`, and notes each row's slot. On the way out it sets the bookmark for
 * the way back. */
INLINE Trail follow(const Work *w, Walker *walker, Int from, int32_t step, Mask alive, Slots *by_row, Bookmark *mark) {
    Trail trail = start_trail(INT(step > 0 ? NONE : TPC_ROWS));
    const Pass pass = {from, INT(0), step, alive};
    for (int32_t row = first_row_of(&pass); row >= 0 && row < TPC_ROWS && any(alive); row += step) {
        const Mask started = (row - from) * step >= 0;
        const Int sector = pick_int(row == from, walker->sector, sector_ahead(walker, REAL(w->geometry->rows[row].x)));
        if (!SETTING(w, follow_across_sectors)) alive &= except(started & (sector != walker->sector));
        alive &= except(step_to_row(w, walker, row, sector, WALK_FOLLOW, alive & started));
        const Mask active = alive & started;
        Crossing crossing;
        Choice choice;
        cross_row(w, walker, row, &crossing);
        const Request request = {active, -cost_of_miss(w, &trail), no_slots(), step};
        search_row(w, walker, &crossing, &request, &choice);
        choice.slot.hit = pick_int(choice.measurement.taken, NONE, choice.slot.hit);
        absorb(w, walker, &crossing, &choice.measurement, choice.chi2, can_be_fitted(choice.slot));
        note_slots(&by_row[row], choice.slot, active);
        const Mask marks =
            extend_trail(w, &trail, row, &choice, active) & except(crossing.steep) & (row <= from + RETURN_ROWS);
        if (step > 0 && any(marks)) set_bookmark(mark, walker, row, trail.score, marks);
        alive &= except(started) | trail_goes_on(w, &trail, walker, SETTING(w, follow_give_up));
    }
    return trail;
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
    Tracks tracks = {INT(0), INT(0), INT(0), INT(0), INT(0), INT(w->continuous ? 0 : TRACK_TIMED), REAL(0.0f)};
    Mask alive = live;
    NO_UNROLL for (int32_t step = 1; step >= -1; step -= 2) {
        const Trail trail = follow(w, &walker, step > 0 ? anchors[0].row : mark.row, step, alive, by_row, &mark);
        end_sweep(w, &walker, &mark, FOLLOW_LOOSENESS, step, &trail, &tracks);
        alive &= mark.row >= anchors[0].row + 2;
    }
    store_tracks(w, item, &tracks, by_row, alive & (tracks.last_row - tracks.first_row + 1 >= w->min_won), live);
}

#endif
