/* Fits stored tracks again from their hit lists. */
#ifndef TPC_REFIT_REFIT_TRACKS_H
#define TPC_REFIT_REFIT_TRACKS_H

#include "detector/trd_chambers.h"
#include "stages/refit/kernels.h"
#include "track/sets/track_arrays.h"
#include "track/state/filter.h"

/* So many hits at either end may be out of reach or far off without harm. */
enum { FORGIVEN_HITS = 3 };
/* The first pass leaves out the innermost hits. With fewer rows than this between, the outer state would miss them. */
enum { SHORT_CORE = 40 };
/* A refit fails unless it has more than so many hits for each one that is far off. */
enum { FITTED_PER_FAR_OFF = 3 };

/* The tracks without the forgiven hits at their ends, where three others are left to start a fit from. */
INLINE Tracks core_of(const RefitTracks *args, const Tracks *tracks, Mask live) {
    Anchor inner, outer, between;
    inner.row = tracks->first_row - 1, outer.row = tracks->last_row + 1;
    for (int k = 0; k <= FORGIVEN_HITS; k++) {
        live &= find_anchor(&args->source.tracks, tracks, inner.row + 1, 1, outer.row, live, &inner);
        live &= find_anchor(&args->source.tracks, tracks, outer.row - 1, -1, inner.row, live, &outer);
    }
    live &= find_anchor(&args->source.tracks, tracks, inner.row + 1, 1, outer.row, live, &between);
    Tracks core = *tracks;
    core.first_row = pick_int(live, inner.row, tracks->first_row);
    core.last_row = pick_int(live, outer.row, tracks->last_row);
    return core;
}

/* Beyond the core, a hit that is out of reach or far off is left out, also for later passes. Within it the track
 * goes on as in the last fit, since one that held back at a steep sector border would never get past it, and hits
 * that are far off weigh little and are counted as `rejected`. */
ROUTINE Tally filter_with_care(const Context *ctx, const RefitTracks *args, const Tracks *tracks, const Tracks *core,
                               const Pass *pass, TrackState *state) {
    Tally tally = empty_tally();
    EACH_ROW (row, *pass) {
        const Mask active = in_pass(pass, row), at_end = (row < core->first_row) | (row > core->last_row);
        const RowHits row_hit = load_row_hits(&args->source.tracks, tracks, INT(row), active);
        const Helix before = state->helix;
        const Int sector = state->sector;
        Rows geometry = one_row(ctx, row);
        const Hits hit = load_hits(&args->source.hits, row_hit.hit, row_hit.hit >= 0);
        take_shifts_of_hit(ctx, state, &geometry, row_hit, hit, FROM_SPLINES, active);
        const Mask turned = propagate_to_row(ctx, state, row, &geometry, row_hit, active);
        if (any(turned & at_end)) restore_helix(ctx, state, &before, sector, turned & at_end);
        Crossing crossing;
        Measurement measurement;
        Real determinant;
        cross_row(ctx, state, geometry, &crossing);
        measure_row_hit(ctx, &args->source.hits, state, &crossing, row_hit, hit, &measurement);
        const Real chi2 = position_chi2(&measurement.at, &crossing.at, &determinant);
        const Mask fails = can_be_fitted(row_hit) & (turned | (chi2 > SETTING(ctx, reject_chi2)));
        const Mask fits = can_be_fitted(row_hit) & except(turned | (fails & at_end));
        tally.chi2 += update(ctx, state, &measurement, chi2, fits);
        tally.fitted += one_if(fits), tally.rejected += one_if(fails & except(at_end));
        SCATTER_INT(args->row_hits, tracks->row_hits + row, info, row_hit.info | ROW_HIT_REJECTED, fails & at_end);
    }
    return tally;
}

/* Takes the stored state as the start, where there is a sound one. Returns those lanes. */
INLINE Mask start_from_stored(const Context *ctx, const RefitTracks *args, Int index, bool outward, TrackState *state,
                              Int row, Mask live) {
    TrackState stored;
    load_state(ctx, outward ? &args->fits->inner : &args->fits->outer, sizeof *args->fits, index, live, &stored);
    Mask usable = live & helix_is_sound(&stored.helix) & (stored.helix.x > 0.0f);
    usable &=
        stored.helix.x < TRD_FIRST_X; /* the way back from the TRD has more material than the TPC's filter knows */
    usable = propagate_in_steps(ctx, &stored, GATHER(ctx->geometry->rows, row, x, usable), usable);
    restore_helix(ctx, state, &stored.helix, stored.sector, usable);
    return usable;
}

/* With a reset, the fit starts from hits clear of the ends, and goes to and fro until it has gone the wanted way
 * over all of them. Without, it makes one pass from the stored state. A track fails, and keeps an ndf of 0, if a
 * third of its hits are far off. */
KERNEL refit_tracks(const Context *ctx, const RefitTracks *args, Int item, Mask live) {
    const Int index = load_ints(args->order, item, live);
    const Tracks tracks = load_tracks(&args->source.tracks, index, live);
    const bool outward = SETTING(ctx, refit_direction) == REFIT_OUTWARD;
    const Tracks core = core_of(args, &tracks, live);
    TrackState state;
    Anchor first, last;
    const Pass over_core = start_fit(ctx, &args->source, &core, live, &state);
    live = over_core.live;
    find_anchor(&args->source.tracks, &tracks, tracks.first_row, 1, INT(TPC_ROWS), live, &first);
    find_anchor(&args->source.tracks, &tracks, tracks.last_row, -1, INT(NONE), live, &last);
    Mask resets = live;
    if (!SETTING(ctx, refit_reset))
        resets &= except(start_from_stored(ctx, args, index, outward, &state, outward ? first.row : last.row, live));

    Tally tally = empty_tally();
    const Mask goes_again = resets & (over_core.to - over_core.from < SHORT_CORE);
    const Int final_pass = outward ? INT(2) : pick_int(goes_again, 3, 1);
    for (int k = 0; any(live & (k <= final_pass)); k++) {
        const Mask goes = live & ((k == final_pass) | (resets & (k < final_pass)));
        const Pass out = {k == 0 ? over_core.from : first.row, last.row, 1, goes}, in = {last.row, first.row, -1, goes};
        if (k > 0) inflate_covariance(&state.helix, RETURN_INFLATION, goes & resets);
        const Tally passed = filter_with_care(ctx, args, &tracks, &core, k % 2 ? &in : &out, &state);
        tally.chi2 = pick(goes, passed.chi2, tally.chi2), tally.fitted = pick_int(goes, passed.fitted, tally.fitted);
        tally.rejected = pick_int(goes, passed.rejected, tally.rejected);
        live &= helix_is_sound(&state.helix);
        if (k % 2 == 0) store_state(&args->fits->outer, sizeof *args->fits, index, &state, live & goes);
    }
    live &=
        (tally.fitted >= FEWEST_FITTED) & (FITTED_PER_FAR_OFF * tally.rejected < tally.fitted) & is_finite(tally.chi2);
    store_tally(args->fits, index, &tally, live);
    store_at_reference(ctx, args->fits, index, &state, live);
}

KERNEL export_refits(const Context *ctx, const ExportRefits *args, int32_t index, int32_t member) {
    const TrackFit *fit = &args->fits[index];
    if (fit->ndf > 0) export_fit(ctx, fit, &fit->reference, &args->out, index, member);
    if (member != 0) return;
    const int32_t flags = args->out.flags[index] & ~TPC_TRACK_REFIT_FAILED;
    args->out.flags[index] = (uint8_t)(fit->ndf > 0 ? flags : flags | TPC_TRACK_REFIT_FAILED);
}

#endif
