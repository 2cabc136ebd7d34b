/* How well a collision time agrees with the clues of a leg or a flight. Every distribution has long tails, since any
 * clue may come from a wrong hit or a wrong join. */
#ifndef TPC_COLLISIONS_TIME_LIKELIHOOD_H
#define TPC_COLLISIONS_TIME_LIKELIHOOD_H

#include "math/bits.h"
#include "math/functions.h"
#include "math/scalar.h"
#include "stages/collisions/kernels.h"

/* In bins: how well the bounds of the drift volume are known, and the least error of a measured time. */
#define RANGE_ERROR 1.0f
#define LEAST_MEASURED_ERROR 0.15f
/* The likelihood of a time far outside the range, and that of a time far from a measured one, per bin. */
#define OUTSIDE_RANGE 1e-4f
#define FAR_FROM_MEASURED 1e-6f

/* The mean distance of a last hit from the end plate, in steps, and the least error of that in bins. */
#define EXIT_STEPS 0.25f
#define LEAST_EXIT_ERROR 0.6f

/* As in TimeClues. */
typedef struct {
    Int origin, side;
    Real pointing, pointing_variance, aimless;
    Real earliest, latest, last_step, exit_odds;
    Real measured, measured_variance;
    Real by_widths, widths_variance;
} Clues;

/* The widths are left out. */
INLINE Clues load_clues(const TimeClues *all, Int leg, Mask mask) {
#define CLUE(member) GATHER(all, leg, member, mask)
    const Clues clues = {GATHER_INT(all, leg, origin, mask),
                         GATHER_INT(all, leg, side, mask),
                         CLUE(pointing),
                         CLUE(pointing_variance),
                         CLUE(aimless),
                         CLUE(earliest),
                         CLUE(latest),
                         CLUE(last_step),
                         CLUE(exit_odds),
                         CLUE(measured),
                         pick(mask, CLUE(measured_variance), UNKNOWN_VARIANCE),
                         REAL(0.0f),
                         REAL(UNKNOWN_VARIANCE)};
#undef CLUE
    return clues;
}

INLINE Real bins_between(Int from_tick, Int to_tick) { return to_real(to_tick - from_tick) * (1.0f / TICKS_PER_BIN); }

/* Student's t with three degrees of freedom, for the square of its scale. */
INLINE Real long_tailed(Real distance, Real variance) {
    const Real per_scale = rough_rsqrt(variance);
    return 0.3676f * per_scale * square(rough_inverse(mad(square(distance * per_scale), 1.0f / 3, 1.0f)));
}

/* With seven, and without the factor that makes it a density. */
INLINE Real short_tailed(Real distance, Real variance) {
    return square(square(rough_inverse(mad(square(distance), rough_inverse(7.0f * variance), 1.0f))));
}

/* 1 within the drift volume, and less outside. */
INLINE Real likelihood_of_range(const Clues *clues, Real time, Real variance) {
    const Real outside =
        vmax(vmax(clues->earliest - time, time - mad(EXIT_STEPS, clues->last_step, clues->latest)), 0.0f);
    return short_tailed(outside, variance + RANGE_ERROR * RANGE_ERROR) + OUTSIDE_RANGE;
}

/* A row that the leg only just enters leaves no cluster, so the middle of its last row lies within about half a step of
 * the end plate, on either side. */
INLINE Real exit_time(const Clues *clues) { return mad(-EXIT_STEPS, clues->last_step, clues->latest); }
INLINE Real exit_variance(const Clues *clues) {
    return square(0.35f * clues->last_step) + LEAST_EXIT_ERROR * LEAST_EXIT_ERROR;
}

/* Of all that ties the leg to the detector: the drift volume, its end at the plate, and a measured time. `variance` is
 * that of `time`. */
INLINE Real likelihood_of_place(const Clues *clues, Real time, Real variance) {
    const Real at_exit =
        clues->exit_odds * clues->last_step * long_tailed(time - exit_time(clues), variance + exit_variance(clues));
    const Real of_measured = variance + clues->measured_variance + LEAST_MEASURED_ERROR * LEAST_MEASURED_ERROR;
    const Real at_measured = long_tailed(time - clues->measured, of_measured) + FAR_FROM_MEASURED;
    return pick(clues->measured_variance < UNKNOWN_VARIANCE, at_measured,
                likelihood_of_range(clues, time, variance) * (1.0f + at_exit));
}

/* Of the leg's pointing, if that means something, for a collision whose primaries point to `pointing`. */
INLINE Real likelihood_of_aim(const Clues *clues, Real pointing, Real variance) {
    return long_tailed(clues->pointing - pointing, clues->pointing_variance + variance);
}

/* Of its pointing, which has the likelihood `aimed` or else means nothing, and of its widths. */
INLINE Real likelihood_of_origin(const Context *ctx, const Clues *clues, Real time, Real aimed) {
    const float anywhere = ctx->drift_per_tick * TICKS_PER_BIN / ctx->drift_length;
    return mad(clues->aimless, anywhere - aimed, aimed) *
           (short_tailed(time - clues->by_widths, clues->widths_variance) + OUTSIDE_RANGE);
}

#endif
