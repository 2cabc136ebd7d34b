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

typedef struct {
    Tracks old;
    Int first, last; /* the rows of the old hits that can be fitted */
    Walker walker;
    Bookmark turn;
} Rebuild;

/* `by_row` gets the sector of every row on the way, so that the way back takes the same. */
INLINE Trail sweep_outward(const Work *w, Rebuild *r, Slots *by_row, Forecast *forecasts, Mask alive) {
    Walker *walker = &r->walker;
    Trail trail = start_trail(r->last);
    for (int32_t row = smallest(r->first); row < TPC_ROWS && any(alive); row++) {
        const Mask inside = alive & (row >= r->first) & (row <= r->last);
        Slots slot = load_slots(&w->tracks, &r->old, INT(row), inside);
        prefetch_hits(w, &r->old, row + PREFETCH_ROWS, inside);
        const Mask turned = step_to_slot(w, walker, row, slot, WALK_SEARCH, alive & (row >= r->first));
        alive &= inside | except(turned);
        const Mask beyond = alive & (row > r->last);
        Crossing crossing;
        cross_row(w, walker, row, &crossing);
        forecasts[row] = forecast_of(&crossing.at);
        Mask marks = inside & (row == r->last);
        if (any(beyond)) {
            Choice choice;
            search_row(w, walker, &crossing, 1, -cost_of_miss(w, &trail), beyond, &choice);
            slot = pick_slots(beyond, choice.slot, slot);
            marks |= extend_trail(w, &trail, row, &choice, beyond) & except(crossing.steep);
        }
        absorb_slot(w, walker, &crossing, slot, can_be_fitted(slot) & except(turned));
        by_row[row].hit = slot.hit, by_row[row].info = (slot.info & ~SLOT_SECTOR) | walker->sector;
        if (any(marks)) set_bookmark(&r->turn, walker, row, trail.score, marks);
        const Mask may_go_on = everywhere(SETTING(w, rebuild_outward)) | (row < r->old.last_row);
        alive &= (row < r->last) | (may_go_on & trail_goes_on(w, &trail, walker, SETTING(w, rebuild_give_up)));
    }
    return trail;
}

/* Undoes the attachment steps that are switched off. */
INLINE void apply_switches(const Work *w, const Rebuild *r, const Crossing *crossing, Choice *choice, Mask active) {
    if (SETTING(w, rebuild_replace) && SETTING(w, rebuild_fill)) return;
    const int32_t row = crossing->row;
    const Slots old = load_slots(&w->tracks, &r->old, INT(row), active);
    const Mask inside = active & (row >= r->old.first_row) & (row <= r->old.last_row);
    const Mask stays = inside & (pick_int(old.hit >= 0, SETTING(w, rebuild_replace), SETTING(w, rebuild_fill)) == 0);
    choice->slot = pick_slots(stays, old, choice->slot);
    measure_slot(w, &r->walker, crossing, choice->slot, choice->slot.hit >= 0, &choice->measurement);
    choice->measurement.taken &= choice->slot.hit >= 0;
    choice->gain = pick(stays, gain_of(&crossing->at, &choice->measurement, &choice->chi2), choice->gain);
}

INLINE Trail sweep_inward(const Work *w, Rebuild *r, Slots *by_row, const Forecast *forecasts, Mask alive) {
    Walker *walker = &r->walker;
    Trail trail = start_trail(INT(TPC_ROWS));
    for (int32_t row = largest(pick_int(alive, r->turn.row, NONE)); row >= 0 && any(alive); row--) {
        const Mask started = row <= r->turn.row, inside = alive & started & (row >= r->first);
        Int sector = by_row[row].info & SLOT_SECTOR;
        if (any(alive & (row < r->first)))
            sector = pick_int(inside, sector, sector_ahead(walker, REAL(w->geometry->rows[row].x)));
        const Mask turned = step_to_row(w, walker, row, sector, WALK_SEARCH, alive & started);
        alive &= inside | except(turned);
        const Mask active = alive & started;
        Crossing crossing;
        Choice choice;
        cross_row(w, walker, row, &crossing);
        crossing.at = interpolate(&crossing.at, &forecasts[row], inside);
        search_row(w, walker, &crossing, -1, pick(inside, LEAST_GAIN_INSIDE, -cost_of_miss(w, &trail)), active,
                   &choice);
        apply_switches(w, r, &crossing, &choice, active);
        absorb(w, walker, &crossing, &choice.measurement, choice.chi2, can_be_fitted(choice.slot) & except(turned));
        note_slots(&by_row[row], choice.slot, active);
        extend_trail(w, &trail, row, &choice, active);
        const Mask may_go_on = everywhere(SETTING(w, rebuild_inward)) | (row > r->old.first_row);
        alive &= (row > r->first) | (may_go_on & trail_goes_on(w, &trail, walker, SETTING(w, rebuild_give_up)));
    }
    return trail;
}

KERNEL rebuild_tracks(const Work *w, Int item, Mask live) {
    const Int index = load_ints(w->order, item, live);
    Rebuild r;
    Slots by_row[TPC_ROWS];
    Forecast forecasts[TPC_ROWS];
    r.old = load_tracks(&w->tracks, index, live);
    const Mask started = start_fit(w, &r.old, live, &r.walker, &r.first, &r.last);
    r.turn = first_bookmark(&r.walker);
    const Trail outward = sweep_outward(w, &r, by_row, forecasts, started);
    return_to_bookmark(w, &r.walker, &r.turn, LOOSE_START);
    const Trail inward = sweep_inward(w, &r, by_row, forecasts, started);

    Tracks rebuilt = r.old;
    rebuilt.first_row = inward.best_row, rebuilt.last_row = outward.best_row;
    rebuilt.score = inward.best + (outward.best - r.turn.score);
    rebuilt.time0 = r.walker.time0;
    store_tracks(w, index, &rebuilt, by_row,
                 started & (rebuilt.first_row < rebuilt.last_row) & (rebuilt.score >= SETTING(w, min_score)), live);
}

#endif
