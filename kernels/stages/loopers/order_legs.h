/* Puts the legs that meet at their turns into flight order. */
#ifndef TPC_LOOPERS_ORDER_LEGS_H
#define TPC_LOOPERS_ORDER_LEGS_H

#include "math/kalman.h"
#include "stages/loopers/kernels.h"

/* A difference in momentum is clear from two standard deviations on. */
#define CLEAR_LEAD2 4.0f

/* Leaves a leg by `turn`, and goes from leg to leg. Gives the last turn, which meets none; the leg's other turn if the
 * legs form a ring; or NONE if there is a lower leg on the way, which then does the work. */
INLINE int32_t far_end(const OrderLegs *args, int32_t turn) {
    const int32_t start = turn;
    for (int32_t met; (met = args->met[turn]) != NONE;) {
        turn = opposite_end(met);
        if (track_of_end(turn) < track_of_end(start)) return NONE;
        if (turn == start) return met;
    }
    return turn;
}

INLINE const StoredState *state_before(const OrderLegs *args, int32_t turn) {
    const TrackFit *fit = &args->fits[track_of_end(turn)];
    return turn % ENDS_PER_TRACK == OUTER_END ? &fit->outer : &fit->inner;
}

/* A particle starts at the end with the clearly higher momentum, or else at the one nearer to the electrode; on side A
 * if it has an end on each side. */
INLINE bool starts_at(const OrderLegs *args, int32_t end, int32_t other_end) {
    const StoredState *here = state_before(args, end), *there = state_before(args, other_end);
    const float lead = fabsf(there->param[P_QPT]) - fabsf(here->param[P_QPT]);
    if (lead * lead > CLEAR_LEAD2 * (here->cov[COVARIANCES - 1] + there->cov[COVARIANCES - 1])) return lead > 0.0f;
    if ((here->sector < SECTORS_PER_SIDE) != (there->sector < SECTORS_PER_SIDE)) return here->sector < SECTORS_PER_SIDE;
    return args->turns[end].end_time >= args->turns[other_end].end_time;
}

/* The lowest leg of each path orders it. A ring is opened at that leg's inner turn. */
KERNEL order_legs(const Context *ctx, const OrderLegs *args, int32_t leg) {
    (void)ctx;
    const int32_t inner = end_number(leg, INNER_END), outer = opposite_end(inner);
    int32_t start = far_end(args, inner), end = far_end(args, outer);
    if (start == NONE || end == NONE) return;
    if (start == outer && end == inner) start = inner, end = args->met[inner];
    if (track_of_end(start) != track_of_end(end) && !starts_at(args, start, end)) {
        const int32_t swapped = start;
        start = end;
        end = swapped;
    }
    for (int32_t entry = start, before = NONE; entry != NONE;) {
        const int32_t at = track_of_end(entry),
                      following = opposite_end(entry) == end ? NONE : args->met[opposite_end(entry)];
        args->previous[at] = before;
        args->next[at] = following == NONE ? NONE : track_of_end(following);
        args->inward[at] = entry % ENDS_PER_TRACK == OUTER_END;
        before = at;
        entry = following;
    }
}

#endif
