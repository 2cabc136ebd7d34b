/* Fits stored tracks again from their hit lists. */
#ifndef TPC_REFIT_TRACKS_H
#define TPC_REFIT_TRACKS_H

#include "finish/export.h"
#include "fit/fit_tracks.h"
#include "trd/chambers.h"

/* So many hits at either end may be out of reach or far off without harm. */
enum { FORGIVEN_HITS = 3 };

INLINE void restore_helix(const Work *w, Walker *walker, const Helix *helix, Int sector, Mask mask) {
    walker->helix.x = pick(mask, helix->x, walker->helix.x);
    UNROLL for (int i = 0; i < PARAMETERS; i++) walker->helix.p[i] = pick(mask, helix->p[i], walker->helix.p[i]);
    UNROLL for (int i = 0; i < COVARIANCES; i++) walker->helix.c[i] = pick(mask, helix->c[i], walker->helix.c[i]);
    enter_sector(w, walker, pick_int(mask, sector, walker->sector));
}

/* A pass that leaves out, also for later passes, the hits that it cannot reach or that lie far off. */
ROUTINE Tally filter_with_care(const Work *w, const Tracks *tracks, const Pass *pass, Walker *walker,
                               Int *failed_in_a_row) {
    Tally tally = empty_tally();
    Int failures = INT(0);
    EACH_ROW (row, *pass) {
        const Mask active = in_pass(pass, row);
        const Slots slot = load_slots(&w->tracks, tracks, INT(row), active);
        const Helix before = walker->helix;
        const Int sector = walker->sector;
        const Mask turned = step_to_slot(w, walker, row, slot, WALK_FIT, active);
        if (any(turned)) restore_helix(w, walker, &before, sector, turned);
        Crossing crossing;
        Measurement measurement;
        Real determinant;
        cross_row(w, walker, row, &crossing);
        measure_slot(w, walker, &crossing, slot, can_be_fitted(slot), &measurement);
        const Real chi2 = position_chi2(&measurement.at, &crossing.at, &determinant);
        const Mask fails = can_be_fitted(slot) & (turned | (chi2 > SETTING(w, reject_chi2)));
        const Mask fits = can_be_fitted(slot) & except(fails);
        tally.chi2 += absorb(w, walker, &crossing, &measurement, chi2, fits);
        tally.fitted += one_if(fits);
        failures = pick_int(fits, 0, failures + one_if(fails));
        *failed_in_a_row = greater_int(*failed_in_a_row, failures);
        SCATTER_INT(w->tracks.slots, tracks->slots + row, info, slot.info | SLOT_REJECTED, fails);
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
 * over all of them. Without, it makes one pass from the stored state. A failed track keeps an ndf of 0. */
KERNEL refit_tracks(const Work *w, Int item, Mask live) {
    const Int index = load_ints(w->order, item, live);
    const Tracks tracks = load_tracks(&w->tracks, index, live);
    const bool outward = SETTING(w, refit_direction) == REFIT_OUTWARD;
    Tracks middle = tracks;
    const Int margin = pick_int(tracks.hits > 4 * FORGIVEN_HITS, FORGIVEN_HITS, 0);
    middle.first_row += margin, middle.last_row -= margin;
    Walker walker;
    Anchor first, last;
    Int start_row, end_row, failures = INT(0);
    live = start_fit(w, &middle, live, &walker, &start_row, &end_row);
    find_anchor(&w->tracks, &tracks, tracks.first_row, 1, INT(TPC_ROWS), live, &first);
    find_anchor(&w->tracks, &tracks, tracks.last_row, -1, INT(NONE), live, &last);
    Mask resets = live;
    if (!SETTING(w, refit_reset))
        resets &= except(start_from_stored(w, index, outward, &walker, outward ? first.row : last.row, live));

    Tally tally = empty_tally();
    const int final_pass = outward ? 2 : 1;
    for (int k = 0; k <= final_pass; k++) {
        const Pass pass = {k == 0   ? start_row
                           : k == 1 ? last.row
                                    : first.row,
                           k == 1 ? first.row : last.row, k == 1 ? -1 : 1,
                           k == final_pass ? live : (Mask)(live & resets)};
        if (k > 0) loosen(&walker.helix, LOOSE_RETURN, live & resets);
        tally = filter_with_care(w, &tracks, &pass, &walker, &failures);
        live &= helix_is_sound(&walker.helix);
        if (k != 1) store_state(&w->fits->outer, sizeof *w->fits, index, &walker, live & pass.live);
    }
    live &= (tally.fitted >= 3) & (failures <= FORGIVEN_HITS) & is_finite(tally.chi2);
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
