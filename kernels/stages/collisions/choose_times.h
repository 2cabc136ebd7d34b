/* Weighs every collision that a flight could be from, and every other time. The flight gets a collision that is
 * likelier than all the rest; or else the time that it points to, if the times around that are; or else the mean time.
 * Its error is the r.m.s. of all possibilities around that. */
#ifndef TPC_COLLISIONS_CHOOSE_TIMES_H
#define TPC_COLLISIONS_CHOOSE_TIMES_H

#include "stages/collisions/time_likelihood.h"
#include "track/sets/row_hits.h"
#include "track/state/state.h"

/* Collisions are considered up to so many bins outside the flight's range. Other times are tried at so many points. */
#define RANGE_MARGIN 12.0f
enum { OTHER_TIMES = 32 };
/* A time is near the one that a flight points to within so many spreads of the vertices. */
#define POINTED_SPREADS 3.0f
/* Strays point in bunches, and a peak is found more easily on top of one: they are so many times as dense there. */
#define STRAYS_IN_PEAKS 3.5f

/* Primaries teach what widths mean, and drift for about this share of the length. Other drifts are uncertain by the
 * second share of their distance from that. */
#define TAUGHT_DRIFT 0.75f
#define EXTRAPOLATION_ERROR 0.1f

/* Returns the drift that the widths give, in bins. */
INLINE Real take_widths(const ChooseTimes *args, Int leg, Mask mask, Clues *clues) {
    const WidthScale *scale = &args->collisions.widths;
    const Real drift = GATHER(args->clues, leg, drift, mask);
    Real true_drift = mad(scale->slope, drift, scale->offset);
    UNROLL for (int k = 0; k < WIDTH_TRAITS; k++) true_drift =
        mad(scale->by_trait[k], GATHER(args->clues, leg, traits[k], mask), true_drift);
    clues->by_widths = GATHER(args->clues, leg, by_widths, mask) + drift - true_drift;
    clues->widths_variance =
        pick(mask, scale->by_variance * GATHER(args->clues, leg, widths_variance, mask), UNKNOWN_VARIANCE);
    return true_drift;
}

/* Only the first leg points to the collision. */
INLINE void add_later_leg(const Clues *leg, Mask mask, Clues *flight) {
    const Real later = bins_between(flight->origin, leg->origin);
    flight->earliest = pick(mask, vmax(flight->earliest, leg->earliest + later), flight->earliest);
    const Mask deeper = mask & (leg->latest + later < flight->latest);
    flight->latest = pick(deeper, leg->latest + later, flight->latest);
    flight->last_step = pick(deeper, leg->last_step, flight->last_step);
    flight->exit_odds = pick(deeper, leg->exit_odds, flight->exit_odds);
    const Mask sharper = mask & (leg->measured_variance < flight->measured_variance);
    flight->measured = pick(sharper, leg->measured + later, flight->measured);
    flight->measured_variance = pick(sharper, leg->measured_variance, flight->measured_variance);
    const Real share = pick(mask, flight->widths_variance / (flight->widths_variance + leg->widths_variance), 0.0f);
    flight->by_widths = mad(share, pick(mask, leg->by_widths + later - flight->by_widths, 0.0f), flight->by_widths);
    flight->widths_variance = pick(mask, share * leg->widths_variance, flight->widths_variance);
}

INLINE Int next_leg(const ChooseTimes *args, Int leg, Mask mask) {
    return args->follows_flights ? pick_int(mask, load_ints(args->flights.paths.next, leg, mask), NONE) : INT(NONE);
}

INLINE Clues clues_of_flight(const Context *ctx, const ChooseTimes *args, Int first, Mask live) {
    Clues flight = load_clues(args->clues, first, live);
    const float taught = TAUGHT_DRIFT * ctx->drift_length * ctx->ticks_per_cm / TICKS_PER_BIN;
    const Real untaught = take_widths(args, first, live, &flight) - taught;
    for (Int leg = next_leg(args, first, live); any(leg != NONE); leg = next_leg(args, leg, leg != NONE)) {
        Clues clues = load_clues(args->clues, leg, leg != NONE);
        take_widths(args, leg, leg != NONE, &clues);
        add_later_leg(&clues, leg != NONE, &flight);
    }
    flight.widths_variance += args->collisions.widths.least_variance + square(EXTRAPOLATION_ERROR * untaught);
    return flight;
}

/* Times count from `base`, to keep their squares small. */
typedef struct {
    Real base, weight, sum, squares;
    Real best_weight, pointed_weight; /* of the best collision, and of other times near `base` */

    Int best, best_tick; /* among the collisions */
} Posterior;

INLINE void add_possibility(Posterior *posterior, Real weight, Real time, Real variance, Mask mask) {
    const Real off = pick(mask, time - posterior->base, 0.0f);
    weight = pick(mask, weight, 0.0f);
    posterior->weight += weight;
    posterior->sum = mad(weight, off, posterior->sum);
    posterior->squares = mad(weight, mad(off, off, variance), posterior->squares);
}

INLINE Int first_collision_from(const CollisionSet *collisions, Int tick, Mask mask) {
    Int low = INT(0);
    for (int32_t step = 1 << (31 - leading_zeros((uint32_t)collisions->count | 1)); step > 0; step /= 2) {
        const Mask exists = mask & (low + step <= collisions->count);
        low += pick_int(exists & (GATHER_INT(collisions->at, low + step - 1, tick, exists) < tick), step, 0);
    }
    return low;
}

INLINE Int tick_at(const Clues *clues, Real time) {
    return clues->origin + to_int(clamp_abs(mad(time, (float)TICKS_PER_BIN, 0.5f * sign_of(time)), FARTHEST_TICK));
}

INLINE void weigh_collisions(const Context *ctx, const CollisionSet *collisions, const Clues *clues, Real first,
                             Real last, Mask live, Posterior *posterior) {
    const Int last_tick = tick_at(clues, last + RANGE_MARGIN);
    for (Int at = first_collision_from(collisions, tick_at(clues, first - RANGE_MARGIN), live);; at += 1) {
        live &= at < collisions->count;
        const Int tick = GATHER_INT(collisions->at, at, tick, live);
        live &= tick <= last_tick;
        if (!any(live)) return;
#define OF_SIDE(member)                                                                                                \
    pick(clues->side == 0, GATHER(collisions->at, at, member[0], live), GATHER(collisions->at, at, member[1], live))
        const Real time = bins_between(clues->origin, tick), variance = GATHER(collisions->at, at, variance, live);
        const Real aimed = likelihood_of_aim(clues, time + OF_SIDE(pointing), OF_SIDE(pointing_variance));
        const Real weight =
            OF_SIDE(size) * likelihood_of_place(clues, time, variance) * likelihood_of_origin(ctx, clues, time, aimed);
#undef OF_SIDE
        add_possibility(posterior, weight, time, variance, live);
        const Mask best = live & (weight > posterior->best_weight);
        posterior->best_weight = pick(best, weight, posterior->best_weight);
        posterior->best = pick_int(best, at, posterior->best);
        posterior->best_tick = pick_int(best, tick, posterior->best_tick);
    }
}

/* A collision that was not found, per bin of its time: it may lie anywhere in the spread of vertices. */
INLINE Real density_of_others(const Context *ctx, const CollisionSet *collisions, const Clues *clues, Real time,
                              Mask live) {
    const Int cell =
        clamp_int((tick_at(clues, time) - collisions->first_tick) >> STRAY_SHIFT, 0, collisions->stray_cells - 1);
    const float spread = spread_in_bins(ctx);
    const Real aimed = STRAYS_IN_PEAKS * likelihood_of_aim(clues, time, REAL(0.8f * spread * spread));
    return load_reals(collisions->strays, cell, live) * likelihood_of_origin(ctx, clues, time, aimed);
}

/* The sharp clues, a measured time and the end plate, would fall between the points, and each counts as one more. */
INLINE void weigh_other_times(const Context *ctx, const CollisionSet *collisions, const Clues *clues, Real first,
                              Real last, Mask live, Posterior *posterior) {
    const Mask is_measured = clues->measured_variance < UNKNOWN_VARIANCE;
    const Real sharp_time = pick(is_measured, clues->measured, exit_time(clues));
    const Real sharp_weight =
        pick(is_measured, 1.0f,
             clues->exit_odds * clues->last_step * likelihood_of_range(clues, sharp_time, exit_variance(clues)));
    add_possibility(posterior, sharp_weight * density_of_others(ctx, collisions, clues, sharp_time, live), sharp_time,
                    pick(is_measured, clues->measured_variance, exit_variance(clues)), live);
    live &= except(is_measured);
    const Real step = (last - first + 2.0f * RANGE_ERROR) * (1.0f / OTHER_TIMES), variance = square(step) * (1.0f / 12);
    const float near = POINTED_SPREADS * spread_in_bins(ctx);
    NO_UNROLL for (int k = 0; k < OTHER_TIMES; k++) {
        const Real time = mad(step, (float)k + 0.5f, first - RANGE_ERROR);
        const Real weight =
            step * likelihood_of_range(clues, time, REAL(0.0f)) * density_of_others(ctx, collisions, clues, time, live);
        add_possibility(posterior, weight, time, variance, live);
        posterior->pointed_weight += pick(live & (vabs(time - clues->pointing) < near), weight, 0.0f);
    }
}

INLINE void move_end(const Context *ctx, StoredState *ends, Int leg, Int ticks, Mask mask) {
    const Real side = side_of(gather_words(&ends->sector, sizeof(TrackFit), leg, mask));
    const Real z = as_real(gather_words(&ends->param[P_Z], sizeof(TrackFit), leg, mask));
    scatter_words(&ends->param[P_Z], sizeof(TrackFit), leg,
                  as_int(mad(side * ctx->drift_per_tick, to_real(ticks), z) + 0.0f), mask);
}

INLINE void set_time(const Context *ctx, const ChooseTimes *args, Int leg, Int tick, Real error, Real core_error,
                     Int collision, Mask mask) {
    const Int moved = tick - GATHER_INT(args->legs, leg, time0, mask);
    SCATTER_INT(args->legs, leg, time0, tick, mask);
    SCATTER_INT(args->legs, leg, flags, GATHER_INT(args->legs, leg, flags, mask) | TRACK_TIME_CHOSEN, mask);
    move_end(ctx, &args->fits->inner, leg, moved, mask);
    move_end(ctx, &args->fits->outer, leg, moved, mask);
    store_ints(args->moved, leg, moved, mask);
    store_ints(args->times.collision, leg, collision, mask);
    store_ints((int32_t *)args->times.error, leg, as_int(error + 0.0f), mask);
    store_ints((int32_t *)args->times.core_error, leg, as_int(core_error + 0.0f), mask);
}

KERNEL choose_times(const Context *ctx, const ChooseTimes *args, Int leg, Mask live) {
    live &= GATHER_INT(args->legs, leg, hits, live) > 0;
    if (args->follows_flights) live &= load_ints(args->flights.paths.previous, leg, live) == NONE;
    const Clues clues = clues_of_flight(ctx, args, leg, live);
    const Mask is_measured = clues.measured_variance < UNKNOWN_VARIANCE;
    const Real first = pick(is_measured, clues.measured, vmin(clues.earliest, clues.latest));
    const Real last = pick(is_measured, clues.measured, vmax(clues.earliest, clues.latest));
    const Real none = REAL(0.0f);
    Posterior posterior = {clamp(clues.pointing, first, last), REAL(1e-30f), none, none, none, none, INT(NONE), INT(0)};
    weigh_collisions(ctx, &args->collisions, &clues, first, last, live, &posterior);
    weigh_other_times(ctx, &args->collisions, &clues, first, last, live, &posterior);

    const Mask at_trigger = clues.measured_variance == 0.0f;
    const Mask has_collision = (2.0f * posterior.best_weight > posterior.weight) & except(at_trigger);
    const Real mean = posterior.sum / posterior.weight;
    const Mask points = 2.0f * posterior.pointed_weight > posterior.weight;
    const Int own_tick = tick_at(&clues, pick(is_measured, clues.measured, posterior.base + pick(points, 0.0f, mean)));
    const Int tick = pick_int(has_collision, posterior.best_tick, own_tick);
    const Real off = bins_between(clues.origin, tick) - posterior.base;
    const Real variance = mad(off, off - 2.0f * mean, posterior.squares / posterior.weight);
    const Real error = pick(at_trigger, 0.0f, vsqrt(clamp(variance, 0.0f, UNKNOWN_VARIANCE)));
    /* A covariance describes the core of a distribution. So the variance counts less, the surer the collision is. */
    const Real doubt = clamp(2.0f - 2.0f * posterior.best_weight / posterior.weight, 0.0f, 1.0f);
    const Real core_error = error * vsqrt(doubt);
    const Int of_trigger = first_collision_from(&args->collisions, INT(0), live & at_trigger);
    const Int collision = pick_int(at_trigger, of_trigger, pick_int(has_collision, posterior.best, NONE));
    DEBUG_LANES(live, "times", leg, collision, error, clues.pointing, clues.pointing_variance, clues.latest,
                clues.last_step, clues.by_widths, clues.widths_variance, clues.origin, tick);
    for (Mask open = live; any(open); leg = next_leg(args, leg, open), open &= leg != NONE)
        set_time(ctx, args, leg, tick, error, core_error, collision, open);
}

#endif
