/* A quick fit of each leg, and what that says of its collision's time. */
#ifndef TPC_COLLISIONS_OUTLINE_LEGS_H
#define TPC_COLLISIONS_OUTLINE_LEGS_H

#include "stages/collisions/kernels.h"
#include "track/search/quick_fit.h"

/* A primary misses its vertex by this much (cm) at any momentum, as a quick fit and the map are not perfect. */
#define LEAST_POINTING_ERROR 0.22f
/* The chance that a leg's pointing means nothing: for a stiff one from the inner wall, for one that starts in the gas,
 * and for one that could be a looper's later leg, as its circle has a radius below the last number (cm). */
#define AIMLESS_STIFF 0.02f
#define AIMLESS_LATE 0.15f
#define AIMLESS_LOOPING 0.6f
#define LOOPING_RADIUS 130.0f
/* It rises by up to the first number for a leg that misses the beam line, half of that at this chi2. */
#define AIMLESS_ASTRAY 0.6f
#define ASTRAY_CHI2 60.0f
/* An end with so few rows beyond it lies at a wall. */
enum { ROWS_AT_WALL = 3 };
/* The chance that a track ends in a given row of the gas: in general, and beyond this |snp|, where it may turn round.
 */
#define END_CHANCE 0.01f
#define STEEP_END_CHANCE 0.2f
#define TURNING_SNP 0.85f

INLINE Real in_bins(const Context *ctx, Real length) { return length * (ctx->ticks_per_cm / TICKS_PER_BIN); }

/* The clues of all lanes are gathered in `clues`, and stored whole. */
#define NOTE_CLUE(member, value)                                                                                       \
    do {                                                                                                               \
        const Real noted = (value) + 0.0f;                                                                             \
        EACH_LANE (lane) clues[lane].member = LANE(noted, lane);                                                       \
    } while (0)

/* A leg that misses the beam line sideways will miss its vertex in z by about as much. That is what a t distribution in
 * the two has: for three degrees of freedom, the variance in z grows by (3 + chi2) / 4 with the chi2 of the other. */
INLINE void note_pointing(const Context *ctx, const TrackState *state, Int first_row, TimeClues *clues) {
    const Helix *h = &state->helix;
    const Real curvature = ctx->bend * h->p[P_QPT], arc = arc_from_beam(ctx, h), arc2 = square(arc);
    const Real aside = mad(h->p[P_Y], cosine_from(h->p[P_SNP]), -h->x * h->p[P_SNP]);
    const Real twice_miss = mad(curvature, mad(h->x, h->x, square(h->p[P_Y])), 2.0f * aside);
    const Real miss = twice_miss / (1.0f + vsqrt(vmax(mad(curvature, twice_miss, 1.0f), 0.0f)));

    const Real secant2 = mad(h->p[P_TGL], h->p[P_TGL], 1.0f);
    const Real scattered = SETTING(ctx, pointing_scatter) * SETTING(ctx, pointing_scatter) * state->qpt2;
    const Real least = REAL(LEAST_POINTING_ERROR * LEAST_POINTING_ERROR);
    const Real by_curvature = 0.25f * square(ctx->bend * arc2) * COV(h, P_QPT, P_QPT);
    const Real variance_y = mad(arc2, COV(h, P_SNP, P_SNP), by_curvature) + scattered + least;
    const Real variance_z = mad(arc2, COV(h, P_TGL, P_TGL), COV(h, P_Z, P_Z)) + mad(scattered, secant2, least);
    const Real variance = 0.25f * mad(square(miss), vmax(variance_z / variance_y, secant2), 3.0f * variance_z);

    const Mask loops = vabs(curvature) * LOOPING_RADIUS > 1.0f;
    NOTE_CLUE(pointing, in_bins(ctx, side_of(state->sector) * mad(h->p[P_TGL], arc, -h->p[P_Z])));
    NOTE_CLUE(pointing_variance, vmin(in_bins(ctx, in_bins(ctx, variance)), UNKNOWN_VARIANCE));
    const Real of_kind = pick(loops, AIMLESS_LOOPING, pick(first_row > TPC_ROWS / 4, AIMLESS_LATE, AIMLESS_STIFF));
    const Real astray = square(miss) / mad(ASTRAY_CHI2, variance_y, square(miss));
    NOTE_CLUE(aimless, mad(1.0f - of_kind, AIMLESS_ASTRAY * astray, of_kind));
    EACH_LANE (lane) clues[lane].side = LANE(state->sector, lane) >= SECTORS_PER_SIDE;
}

/* One end of a leg. */
typedef struct {
    Real depth;  /* from the electrode, in bins */
    Real step;   /* its change from row to row */
    Real chance; /* that the leg ends here even if the gas goes on */
} EndInGas;

INLINE EndInGas end_in_gas(const Context *ctx, const TrackState *state, Int row, Int rows_beyond) {
    const Helix *h = &state->helix;
    const Real rise =
        vabs(h->p[P_TGL]) * own_rows(ctx, clamp_int(row, 0, TPC_ROWS - 1)).pad_height / cosine_from(h->p[P_SNP]);
    const Real chance = pick(vabs(h->p[P_SNP]) > TURNING_SNP, STEEP_END_CHANCE, END_CHANCE);
    const EndInGas end = {in_bins(ctx, side_of(state->sector) * h->p[P_Z]), in_bins(ctx, rise),
                          pick(rows_beyond < ROWS_AT_WALL, 1.0f, chance)};
    return end;
}

INLINE void note_range(const Context *ctx, const EndInGas *inner, const EndInGas *outer, TimeClues *clues) {
    const Mask outward = outer->depth > inner->depth;
    NOTE_CLUE(earliest, -vmin(inner->depth, outer->depth));
    NOTE_CLUE(latest, in_bins(ctx, REAL(ctx->drift_length)) - vmax(inner->depth, outer->depth));
    NOTE_CLUE(last_step, pick(outward, outer->step, inner->step));
    NOTE_CLUE(exit_odds, 1.0f / pick(outward, outer->chance, inner->chance) - 1.0f);
}

INLINE void note_widths(const Context *ctx, const WidthGauge *gauge, TimeClues *clues) {
    const Real per_weight = 1.0f / gauge->weight;
    NOTE_CLUE(by_widths, in_bins(ctx, -gauge->more_drift));
    NOTE_CLUE(widths_variance, in_bins(ctx, in_bins(ctx, per_weight)));
    NOTE_CLUE(drift, in_bins(ctx, mad(gauge->drift, per_weight, gauge->more_drift)));
    UNROLL for (int k = 0; k < WIDTH_TRAITS; k++) NOTE_CLUE(traits[k], in_bins(ctx, gauge->traits[k] * per_weight));
}

/* The merger has measured the time of a track across the electrode. The trigger's is exact. */
INLINE void note_measured_time(const Context *ctx, const TrackState *state, TimeClues *clues) {
    const Real variance = COV(&state->helix, P_Z, P_Z) + SETTING(ctx, error_electrode) * SETTING(ctx, error_electrode);
    const Mask at_trigger = everywhere(!ctx->continuous) & (state->time0 == 0);
    NOTE_CLUE(measured, REAL(0.0f));
    NOTE_CLUE(measured_variance,
              pick(state->timed, pick(at_trigger, 0.0f, in_bins(ctx, in_bins(ctx, variance))), UNKNOWN_VARIANCE));
}
#undef NOTE_CLUE

KERNEL outline_legs(const Context *ctx, const OutlineLegs *args, Int item, Mask live) {
    const Int index = load_ints(args->order, item, live);
    const Tracks tracks = load_tracks(&args->source.tracks, index, live);
    TrackState state;
    Pass pass = start_fit(ctx, &args->source, &tracks, live, &state);
    WidthGauge gauge = empty_gauge();
    EndInGas outer = {REAL(0.0f), REAL(0.0f), REAL(1.0f)};
    NO_UNROLL for (int way = 0; way < 2; way++) {
        fit_to_end(ctx, &args->source, &tracks, &pass, args->kind, &state, args->fits, WITH_WIDTHS, &gauge);
        if (way == 0) outer = end_in_gas(ctx, &state, pass.to, TPC_ROWS - 1 - tracks.last_row);
        if (way == 0) turn_pass_round(&pass, &state);
    }
    const EndInGas inner = end_in_gas(ctx, &state, pass.to, tracks.first_row);
    SCATTER_INT(args->tracks, index, hits, 0, live & except(pass.live));
    SCATTER_INT(args->tracks, index, time0, state.time0, pass.live);
    SCATTER(args->fits, index, mass, assumed_mass(ctx, &state), pass.live);
    TimeClues clues[LANES];
    note_pointing(ctx, &state, tracks.first_row, clues);
    note_range(ctx, &inner, &outer, clues);
    note_widths(ctx, &gauge, clues);
    note_measured_time(ctx, &state, clues);
    EACH_LANE_OF (lane, pass.live) {
        clues[lane].origin = LANE(state.time0, lane);
        args->clues[LANE(index, lane)] = clues[lane];
    }
}

/* Only a leg that may turn round needs its ends again before the last fit. So many ticks matter for a soft one, which
 * has more than this |q/pT|, and so many for any other. */
enum { SOFT_MOVE_TICKS = 4 * TICKS_PER_BIN, STIFF_MOVE_TICKS = 40 * TICKS_PER_BIN };
#define SOFT_QPT 3.0f

KERNEL fit_moved_legs(const Context *ctx, const FitMovedLegs *args, Int item, Mask live) {
    const Int index = load_ints(args->order, item, live);
    const Tracks tracks = load_tracks(&args->source.tracks, index, live);
    live &= tracks.hits > 0;
    const Int moved = load_ints(args->moved, index, live);
    const Mask soft = vabs(GATHER(args->fits, index, inner.param[P_QPT], live)) > SOFT_QPT;
    live &= vmax_int(moved, -moved) > pick_int(soft, SOFT_MOVE_TICKS, STIFF_MOVE_TICKS);
    if (!any(live)) return;
    TrackState state;
    WidthGauge unused = empty_gauge();
    Pass pass = start_fit(ctx, &args->source, &tracks, live, &state);
    NO_UNROLL for (int way = 0; way < 2; way++) {
        fit_to_end(ctx, &args->source, &tracks, &pass, USUAL_FIT, &state, args->fits, WITHOUT_WIDTHS, &unused);
        turn_pass_round(&pass, &state);
    }
}

#endif
