/* Fits tracks on the hits that they have: outward for the outer state, then inward for the inner one. */
#ifndef TPC_FIT_TRACKS_H
#define TPC_FIT_TRACKS_H

#include "finish/follow_loopers.h"
#include "fit/pass.h"
#include "fit/start.h"

/* Beyond this chi2, the predictions from the two directions are not of one particle. */
#define AGREEMENT_CHI2 20.0f

/* What the outward pass expected in a row before it saw the row's hit. */
typedef struct __attribute__((aligned(16))) {
    Real y, z, yy, zz;
} Forecast;

INLINE Forecast forecast_of(const Position *at) {
    const Forecast forecast = {at->y, at->z, at->yy, at->zz};
    return forecast;
}

/* Combines a prediction with the forecast from the other side, in the lanes of `mask` where the two agree. */
INLINE Position interpolate(const Position *own, const Forecast *other, Mask mask) {
    const Real dy = other->y - own->y, dz = other->z - own->z;
    const Real per_y = rough_inverse(own->yy + other->yy), per_z = rough_inverse(own->zz + other->zz);
    const Mask agree = mask & (mad(dy * dy, per_y, dz * dz * per_z) < AGREEMENT_CHI2);
    const Real keep_y = other->yy * per_y, keep_z = other->zz * per_z;
    const Position both = {pick(agree, mad(-keep_y, dy, other->y), own->y),
                           pick(agree, mad(-keep_z, dz, other->z), own->z), pick(agree, keep_y * own->yy, own->yy),
                           pick(agree, 0.0f, own->yz), pick(agree, keep_z * own->zz, own->zz)};
    return both;
}

/* Steps to a row in the sector of its slot, or in the one that lies ahead if it is empty. */
INLINE Mask step_to_slot(const Work *w, Walker *walker, int32_t row, Slots slot, WalkMode mode, Mask active) {
    Int sector = slot.info & SLOT_SECTOR;
    if (any(active & (slot.hit < 0)))
        sector = pick_int(slot.hit < 0, sector_ahead(walker, REAL(w->geometry->rows[row].x)), sector);
    return step_to_row(w, walker, row, sector, mode, active);
}

typedef struct {
    Real chi2;
    Int fitted, rejected;
} Tally;

INLINE Tally empty_tally(void) {
    const Tally tally = {REAL(0.0f), INT(0), INT(0)};
    return tally;
}

/* One pass over every hit that can be fitted. `forecasts` may be NULL. */
ROUTINE Tally filter_hits(const Work *w, const Tracks *tracks, const Pass *pass, Walker *walker, Forecast *forecasts) {
    Tally tally = empty_tally();
    Reader reader = start_reading(w, tracks, pass);
    EACH_ROW (row, *pass) {
        const Mask active = in_pass(pass, row);
        const Slots slot = read_row(w, tracks, pass, row, &reader);
        const Mask fits = can_be_fitted(slot) & except(step_to_slot(w, walker, row, slot, WALK_FIT, active));
        Crossing crossing;
        cross_row(w, walker, row, &crossing);
        if (forecasts) forecasts[row] = forecast_of(&crossing.at);
        Measurement measurement;
        Real determinant;
        measure_slot(w, walker, &crossing, slot, reader.hit, &measurement);
        tally.chi2 += absorb(w, walker, &crossing, &measurement,
                             position_chi2(&measurement.at, &crossing.at, &determinant), fits);
        tally.fitted += one_if(fits);
    }
    return tally;
}

INLINE void store_tally(const Work *w, Int index, const Tally *tally, Mask mask) {
    SCATTER(w->fits, index, chi2, tally->chi2 + 0.0f, mask);
    SCATTER_INT(w->fits, index, ndf, 2 * tally->fitted - PARAMETERS, mask);
}

/* The state of an end that is not fitted, or whose fit fails, stays all zero. */
KERNEL fit_sector_tracks(const Work *w, Int item, Mask live) {
    const Int index = load_ints(w->order, item, live);
    const Tracks tracks = load_tracks(&w->tracks, index, live);
    Walker walker;
    Pass pass;
    const Mask inner_wanted = everywhere(w->fit_closed_ends) | (tracks.first_row >= OPEN_END_ROWS);
    live &= inner_wanted | (tracks.last_row < TPC_ROWS - OPEN_END_ROWS);
    pass.live = start_fit(w, &tracks, live, &walker, &pass.from, &pass.to), pass.step = 1;
    SCATTER_INT(w->tracks.at, index, time0, walker.time0, live);
    Tally tally;
    NO_UNROLL for (int way = 0; way < 2; way++) {
        tally = filter_hits(w, &tracks, &pass, &walker, NULL);
        pass.live &= helix_is_sound(&walker.helix) & (tally.fitted >= 3);
        store_state(way ? &w->fits->inner : &w->fits->outer, sizeof *w->fits, index, &walker, pass.live);
        pass.live &= inner_wanted;
        loosen(&walker.helix, LOOSE_RETURN, pass.live);
        const Int from = pass.to;
        pass.to = pass.from, pass.from = from, pass.step = -1;
    }
    store_tally(w, index, &tally, pass.live);
}

INLINE void note_residuals(const Work *w, Int slot, const Position *measured, const Position *expected, Mask mask) {
    const Real values[4] = {measured->y - expected->y, measured->z - expected->z,
                            root(greater(measured->yy + expected->yy, 0.0f)),
                            root(greater(measured->zz + expected->zz, 0.0f))};
    UNROLL for (int k = 0; k < 4; k++) {
        const Real value = pick(is_finite(values[k]), values[k] + 0.0f, 0.0f);
        scatter_words(w->slot_residual + k, 4 * sizeof(float), slot, as_int(value), mask);
    }
}

/* The inward pass of the last fit. It judges each hit against both sides, and notes its verdict and the path length
 * in the slot. If `lenient`, it rejects nothing. */
INLINE Tally filter_and_judge(const Work *w, const Tracks *tracks, const Pass *pass, Walker *walker,
                              const Forecast *forecasts, bool lenient) {
    Tally tally = empty_tally();
    Reader reader = start_reading(w, tracks, pass);
    EACH_ROW (row, *pass) {
        const Mask active = in_pass(pass, row);
        const Slots slot = read_row(w, tracks, pass, row, &reader);
        const Mask usable = can_be_fitted(slot) & except(step_to_slot(w, walker, row, slot, WALK_FIT, active));
        Crossing crossing;
        Measurement measurement;
        Real determinant;
        cross_row(w, walker, row, &crossing);
        measure_slot(w, walker, &crossing, slot, reader.hit, &measurement);
        const Position expected = interpolate(&crossing.at, &forecasts[row], active);
        const Real chi2 = position_chi2(&measurement.at, &expected, &determinant);
        const Mask outlier = usable & everywhere(!lenient) & (chi2 > SETTING(w, reject_chi2));
        const Mask fits = usable & except(outlier);
        tally.chi2 += absorb(w, walker, &crossing, &measurement, chi2, fits);
        tally.fitted += one_if(fits), tally.rejected += one_if(outlier);

        const Real slant = clamp(rough_inverse(crossing.per_path * w->geometry->rows[row].pad_height), 1.0f, 15.5f);
        const Int slant_code = (as_int(slant) - SLANT_ZERO) >> SLANT_STEP_BITS;
        const Int info = (slot.info & ~(SLOT_SLANT | SLOT_FITTED | SLOT_OUTLIER | SLOT_BLURRED)) |
                         slant_code << SLOT_SLANT_SHIFT | flag_if(fits, SLOT_FITTED) | flag_if(outlier, SLOT_OUTLIER) |
                         flag_if(measurement.wide | measurement.partial | measurement.edge, SLOT_BLURRED);
        SCATTER_INT(w->tracks.slots, tracks->slots + row, info, info, active);
        if (w->slot_residual) note_residuals(w, tracks->slots + row, &measurement.at, &expected, slot.hit >= 0);
    }
    return tally;
}

/* Stores the state at the reference x if the track gets there, and where it is if not. */
INLINE void store_at_reference(const Work *w, Int index, Walker *walker, Mask mask) {
    store_state(&w->fits->reference, sizeof *w->fits, index, walker, mask);
    const Mask arrived = walk_to(w, walker, REAL(SETTING(w, reference_x)), mask);
    const Mask usable =
        arrived & helix_is_sound(&walker->helix) & (magnitude(walker->helix.p[P_SNP]) < SETTING(w, steep_snp));
    store_state(&w->fits->reference, sizeof *w->fits, index, walker, usable);
}

/* The last fit. One that breaks, or rejects a third of its hits, is repeated without rejection. A track that breaks
 * even then is removed. */
KERNEL fit_tracks(const Work *w, Int item, Mask live) {
    const Int index = load_ints(w->order, item, live);
    const Tracks tracks = load_tracks(&w->tracks, index, live);
    Forecast forecasts[TPC_ROWS];
    Mask open = live & (tracks.hits > 0);
    for (int attempt = 0; attempt < 2 && any(open); attempt++) {
        Walker walker;
        Pass out;
        out.live = start_fit(w, &tracks, open, &walker, &out.from, &out.to), out.step = 1;
        filter_hits(w, &tracks, &out, &walker, forecasts);
        const Pass in = {out.to, out.from, -1, (Mask)(out.live & helix_is_sound(&walker.helix))};
        store_state(&w->fits->outer, sizeof *w->fits, index, &walker, in.live);
        loosen(&walker.helix, LOOSE_RETURN, in.live);
        const Tally tally = filter_and_judge(w, &tracks, &in, &walker, forecasts, attempt == 1);
        const Mask done = in.live & helix_is_sound(&walker.helix) & is_finite(tally.chi2) & (tally.fitted >= 3) &
                          (2 * tally.rejected < tally.fitted);
        store_tally(w, index, &tally, done);
        SCATTER_INT(w->tracks.at, index, time0, walker.time0, done);
        SCATTER_INT(w->tracks.at, index, flags, tracks.flags | (attempt ? TRACK_RETRIED : 0), done);
        store_state(&w->fits->inner, sizeof *w->fits, index, &walker, done);
        store_at_reference(w, index, &walker, done);
        open &= except(done);
    }
    SCATTER_INT(w->tracks.at, index, hits, 0, open);
    if (!w->owners || SETTING(w, follow_loopers) != LOOPERS_IN_FIT) return;
    NO_UNROLL for (int way = -1; way <= 1; way += 2)
        claim_looper_path(w, index, way, live & except(open) & (tracks.hits > 0));
}

#endif
