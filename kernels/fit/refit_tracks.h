/* Fits stored tracks again from their hit lists. */
#ifndef TPC_REFIT_TRACKS_H
#define TPC_REFIT_TRACKS_H

#include "finish/export.h"
#include "fit/fit_tracks.h"
#include "trd/chambers.h"

/* So many hits at either end may be out of reach or far off without harm. */
enum { FORGIVEN_HITS = 3 };
/* The first pass leaves out the innermost hits. With fewer rows than this between, the outer state would miss them. */
enum { SHORT_CORE = 40 };

INLINE void restore_helix(const Work *w, Walker *walker, const Helix *helix, Int sector, Mask mask) {
    walker->helix.x = pick(mask, helix->x, walker->helix.x);
    UNROLL for (int i = 0; i < PARAMETERS; i++) walker->helix.p[i] = pick(mask, helix->p[i], walker->helix.p[i]);
    UNROLL for (int i = 0; i < COVARIANCES; i++) walker->helix.c[i] = pick(mask, helix->c[i], walker->helix.c[i]);
    enter_sector(w, walker, pick_int(mask, sector, walker->sector));
}

/* The tracks without the forgiven hits at their ends, where three others are left to start a fit from. */
INLINE Tracks core_of(const Work *w, const Tracks *tracks, Mask live) {
    Anchor inner, outer, between;
    inner.row = tracks->first_row - 1, outer.row = tracks->last_row + 1;
    for (int k = 0; k <= FORGIVEN_HITS; k++) {
        live &= find_anchor(&w->tracks, tracks, inner.row + 1, 1, outer.row, live, &inner);
        live &= find_anchor(&w->tracks, tracks, outer.row - 1, -1, inner.row, live, &outer);
    }
    live &= find_anchor(&w->tracks, tracks, inner.row + 1, 1, outer.row, live, &between);
    Tracks core = *tracks;
    core.first_row = pick_int(live, inner.row, tracks->first_row);
    core.last_row = pick_int(live, outer.row, tracks->last_row);
    return core;
}

/* Beyond the core, a hit that is out of reach or far off is left out, also for later passes. Within it the walker
 * goes on as in the last fit, since one that held back at a steep sector border would never get past it, and hits
 * that are far off weigh little and are counted as `rejected`. */
ROUTINE Tally filter_with_care(const Work *w, const Tracks *tracks, const Tracks *core, const Pass *pass,
                               Walker *walker) {
    Tally tally = empty_tally();
    EACH_ROW (row, *pass) {
        const Mask active = in_pass(pass, row), at_end = (row < core->first_row) | (row > core->last_row);
        const Slots slot = load_slots(&w->tracks, tracks, INT(row), active);
        const Helix before = walker->helix;
        const Int sector = walker->sector;
        const Mask turned = step_to_slot(w, walker, row, slot, WALK_FIT, active);
        if (any(turned & at_end)) restore_helix(w, walker, &before, sector, turned & at_end);
        Crossing crossing;
        Measurement measurement;
        Real determinant;
        cross_row(w, walker, row, &crossing);
        measure_slot(w, walker, &crossing, slot, load_hits(w, slot.hit, slot.hit >= 0), &measurement);
        const Real chi2 = position_chi2(&measurement.at, &crossing.at, &determinant);
        const Mask fails = can_be_fitted(slot) & (turned | (chi2 > SETTING(w, reject_chi2)));
        const Mask fits = can_be_fitted(slot) & except(turned | (fails & at_end));
        tally.chi2 += absorb(w, walker, &crossing, &measurement, chi2, fits);
        tally.fitted += one_if(fits), tally.rejected += one_if(fails & except(at_end));
        SCATTER_INT(w->tracks.slots, tracks->slots + row, info, slot.info | SLOT_REJECTED, fails & at_end);
    }
    return tally;
}

/* Takes the stored state as the start, where there is a sound one. Returns those lanes. */
INLINE Mask start_from_stored(const Work *w, Int index, bool outward, Walker *walker, Int row, Mask live) {
    Walker stored;
    load_state(w, outward ? &w->fits->inner : &w->fits->outer, sizeof *w->fits, index, live, &stored);
    Mask usable = live & helix_is_sound(&stored.helix) & (stored.helix.x > 0.0f);
    usable &= stored.helix.x < TRD_FIRST_X; /* the way back from the TRD has more material than a walker knows */
    usable = walk_to(w, &stored, GATHER(w->geometry->rows, row, x, usable), usable);
    restore_helix(w, walker, &stored.helix, stored.sector, usable);
    return usable;
}

/* With a reset, the fit starts from hits clear of the ends, and goes to and fro until it has gone the wanted way
 * over all of them. Without, it makes one pass from the stored state. A track fails, and keeps an ndf of 0, if a
 * third of its hits are far off. */
KERNEL refit_tracks(const Work *w, Int item, Mask live) {
    const Int index = load_ints(w->order, item, live);
    const Tracks tracks = load_tracks(&w->tracks, index, live);
    const bool outward = SETTING(w, refit_direction) == REFIT_OUTWARD;
    const Tracks core = core_of(w, &tracks, live);
    Walker walker;
    Anchor first, last;
    Int start_row, end_row;
    live = start_fit(w, &core, live, &walker, &start_row, &end_row);
    find_anchor(&w->tracks, &tracks, tracks.first_row, 1, INT(TPC_ROWS), live, &first);
    find_anchor(&w->tracks, &tracks, tracks.last_row, -1, INT(NONE), live, &last);
    Mask resets = live;
    if (!SETTING(w, refit_reset))
        resets &= except(start_from_stored(w, index, outward, &walker, outward ? first.row : last.row, live));

    Tally tally = empty_tally();
    const Mask goes_again = resets & (end_row - start_row < SHORT_CORE);
    const Int final_pass = outward ? INT(2) : pick_int(goes_again, 3, 1);
    for (int k = 0; any(live & (k <= final_pass)); k++) {
        const Mask goes = live & ((k == final_pass) | (resets & (k < final_pass)));
        const Pass out = {k == 0 ? start_row : first.row, last.row, 1, goes}, in = {last.row, first.row, -1, goes};
        if (k > 0) loosen(&walker.helix, LOOSE_RETURN, goes & resets);
        const Tally passed = filter_with_care(w, &tracks, &core, k % 2 ? &in : &out, &walker);
        tally.chi2 = pick(goes, passed.chi2, tally.chi2), tally.fitted = pick_int(goes, passed.fitted, tally.fitted);
        tally.rejected = pick_int(goes, passed.rejected, tally.rejected);
        live &= helix_is_sound(&walker.helix);
        if (k % 2 == 0) store_state(&w->fits->outer, sizeof *w->fits, index, &walker, live & goes);
    }
    live &= (tally.fitted >= 3) & (3 * tally.rejected < tally.fitted) & is_finite(tally.chi2);
    store_tally(w, index, &tally, live);
    store_at_reference(w, index, &walker, live);
}

KERNEL export_refits(const Work *w, int32_t index) {
    TrackFit *fit = &w->fits[index];
    const int32_t flags = w->out.flags[index] & ~TPC_TRACK_REFIT_FAILED;
    w->out.flags[index] = (uint8_t)(fit->ndf > 0 ? flags : flags | TPC_TRACK_REFIT_FAILED);
    fit->dedx_total = w->out.dedx_total[index], fit->dedx_peak = w->out.dedx_peak[index];
    if (fit->ndf > 0) export_fit(w, fit, index);
}

#endif
