/* Chooses each track's hits again.
 *
 * The outward sweep fits the old hits, notes what it expects in each row, and searches on beyond the outer end. The
 * inward sweep combines that with its own prediction from the new hits, searches every row, and goes on beyond the
 * inner end. */
#ifndef TPC_REBUILD_TRACKS_H
#define TPC_REBUILD_TRACKS_H

#include "fit/fit_tracks.h"
#include "fit/search.h"

/* Between its ends, a track takes a hit that is up to e^3 times likelier to be there by chance: few rows lack one. */
#define LEAST_GAIN_INSIDE (-3.0f)
/* A rebuilt track with less than this share of its old score was lost on the way. */
#define LOST_SCORE 0.6f

typedef struct {
    Tracks old;
    Int first, last; /* the rows of the old hits that can be fitted */
    Walker walker;
    Bookmark turn;
} Rebuild;

/* The lanes that keep what they had in a row: on the way out all between the ends, on the way in those for which the
 * attachment step is switched off. */
INLINE Mask keeps_old(const Work *w, const Rebuild *r, int32_t row, bool outward, Slots old) {
    if (outward) return row <= r->last;
    const Int step_is_on = pick_int(old.hit >= 0, SETTING(w, rebuild_replace), SETTING(w, rebuild_fill));
    return (row >= r->old.first_row) & (row <= r->old.last_row) & (step_is_on == 0);
}

/* The lanes that go on past a row. */
INLINE Mask sweep_goes_on(const Work *w, const Rebuild *r, int32_t row, bool outward, const Trail *trail) {
    const Mask inside = outward ? row < r->last : row > r->first;
    const Mask may_extend = outward ? everywhere(SETTING(w, rebuild_outward)) | (row < r->old.last_row)
                                    : everywhere(SETTING(w, rebuild_inward)) | (row > r->old.first_row);
    return inside | (may_extend & trail_goes_on(w, trail, &r->walker, SETTING(w, rebuild_give_up)));
}

/* One loop serves both sweeps: two would not fit a GPU's instruction cache. `by_row` also gets the sector of every
 * row on the way out, so that the way back takes the same. */
INLINE Trail sweep(const Work *w, Rebuild *r, int32_t step, Slots *by_row, Forecast *forecasts, Mask alive) {
    const bool outward = step > 0, needs_old = outward || !SETTING(w, rebuild_replace) || !SETTING(w, rebuild_fill);
    const Pass pass = {outward ? r->first : r->turn.row, INT(0), step, alive};
    Walker *walker = &r->walker;
    Trail trail = start_trail(outward ? r->last : INT(TPC_ROWS));
    for (int32_t row = first_row_of(&pass); row >= 0 && row < TPC_ROWS && any(alive); row += step) {
        const Mask started = alive & ((row - pass.from) * step >= 0);
        const Mask inside = started & (outward ? row <= r->last : row >= r->first);
        Request request = {started, pick(inside, LEAST_GAIN_INSIDE, -cost_of_miss(w, &trail)), no_slots(), step};
        if (needs_old) {
            const Slots old = load_slots(&w->tracks, &r->old, INT(row), started);
            const Mask keeps = started & keeps_old(w, r, row, outward, old);
            request.given = pick_slots(keeps, old, request.given), request.active &= except(keeps);
            prefetch(w->hits, sizeof(Hit), greater_int(old.hit, 0));
        }
        const Mask knows_sector = outward ? request.given.hit >= 0 : inside;
        const Int sector = (outward ? request.given.info : by_row[row].info) & SLOT_SECTOR;
        const Int ahead = sector_ahead(walker, REAL(w->geometry->rows[row].x));
        const Mask turned = step_to_row(w, walker, row, pick_int(knows_sector, sector, ahead), WALK_SEARCH, started);
        alive &= inside | except(turned), request.active &= alive;

        Crossing crossing;
        Choice choice;
        cross_row(w, walker, row, &crossing);
        if (outward)
            forecasts[row] = forecast_of(&crossing.at);
        else
            crossing.at = interpolate(&crossing.at, &forecasts[row], inside);
        search_row(w, walker, &crossing, &request, &choice);
        absorb(w, walker, &crossing, &choice.measurement, choice.chi2, can_be_fitted(choice.slot) & except(turned));
        note_slots(&by_row[row], choice.slot, started);

        const Mask best = extend_trail(w, &trail, row, &choice, outward ? request.active : (Mask)(started & alive));
        const Mask marks = (inside & (row == r->last)) | (best & except(crossing.steep));
        if (outward && any(marks)) set_bookmark(&r->turn, walker, row, trail.score, marks);
        alive &= except(started) | sweep_goes_on(w, r, row, outward, &trail);
    }
    return trail;
}

/* A sweep can lose its track, mostly where that runs nearly along a row. Then the old hits stay. */
INLINE void keep_old_if_lost(const Work *w, const Tracks *old, Tracks *rebuilt, Slots *by_row, Mask started) {
    const Pass rows = {old->first_row, old->last_row, 1, (Mask)(started & (rebuilt->score < LOST_SCORE * old->score))};
    EACH_ROW (row, rows) note_slots(&by_row[row], load_slots(&w->tracks, old, INT(row), rows.live), rows.live);
    rebuilt->first_row = pick_int(rows.live, old->first_row, rebuilt->first_row);
    rebuilt->last_row = pick_int(rows.live, old->last_row, rebuilt->last_row);
    rebuilt->score = pick(rows.live, old->score, rebuilt->score);
}

KERNEL rebuild_tracks(const Work *w, Int item, Mask live) {
    const Int index = load_ints(w->order, item, live);
    Rebuild r;
    Slots by_row[TPC_ROWS];
    Forecast forecasts[TPC_ROWS];
    r.old = load_tracks(&w->tracks, index, live);
    const Mask started = start_fit(w, &r.old, live, &r.walker, &r.first, &r.last);
    r.turn = first_bookmark(&r.walker);
    Tracks rebuilt = {INT(0), INT(0), INT(0), INT(0), r.walker.time0, r.old.flags, REAL(0.0f)};
    NO_UNROLL for (int32_t step = 1; step >= -1; step -= 2) {
        const Trail trail = sweep(w, &r, step, by_row, forecasts, started);
        end_sweep(w, &r.walker, &r.turn, LOOSE_START, step, &trail, &rebuilt);
    }
    keep_old_if_lost(w, &r.old, &rebuilt, by_row, started);
    const Mask kept = started & (rebuilt.first_row < rebuilt.last_row) & (rebuilt.score >= SETTING(w, min_score));
    store_tracks(w, index, &rebuilt, by_row, kept, live);
}

#endif
