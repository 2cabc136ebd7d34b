/* Puts the legs that meet at their turns into flight order. */
#ifndef TPC_LOOPERS_ORDER_LEGS_H
#define TPC_LOOPERS_ORDER_LEGS_H

#include "math/kalman.h"
#include "stages/loopers/kernels.h"

/* A difference in momentum is clear from two standard deviations on. */
#define CLEAR_LEAD2 4.0f

INLINE int32_t turn_met(const OrderLegs *args, int32_t turn) {
    return args->meetings.next[turn] != NONE ? args->meetings.next[turn] : args->meetings.previous[turn];
}
INLINE int32_t other_turn(int32_t turn) { return turn ^ 1; }

/* Leaves a leg by `turn`, and goes from leg to leg. Gives the last turn, which meets none; the leg's other turn if the
 * legs form a ring; or NONE if there is a lower leg on the way, which then does the work. */
INLINE int32_t far_end(const OrderLegs *args, int32_t turn) {
    const int32_t start = turn;
    for (int32_t met; (met = turn_met(args, turn)) != NONE;) {
        turn = other_turn(met);
        if (turn / TURNS_PER_LEG < start / TURNS_PER_LEG) return NONE;
        if (turn == start) return met;
    }
    return turn;
}

INLINE const StoredState *state_before(const OrderLegs *args, int32_t turn) {
    const TrackFit *fit = &args->fits[turn / TURNS_PER_LEG];
    return turn % TURNS_PER_LEG == OUTER_TURN ? &fit->outer : &fit->inner;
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
    const int32_t inner = TURNS_PER_LEG * leg + INNER_TURN, outer = other_turn(inner);
    int32_t start = far_end(args, inner), end = far_end(args, outer);
    if (start == NONE || end == NONE) return;
    if (start == outer && end == inner) start = inner, end = turn_met(args, inner);
    if (start / TURNS_PER_LEG != end / TURNS_PER_LEG && !starts_at(args, start, end)) {
        const int32_t swapped = start;
        start = end;
        end = swapped;
    }
    for (int32_t entry = start, before = NONE; entry != NONE;) {
        const int32_t at = entry / TURNS_PER_LEG,
                      following = other_turn(entry) == end ? NONE : turn_met(args, other_turn(entry));
        args->previous[at] = before;
        args->next[at] = following == NONE ? NONE : following / TURNS_PER_LEG;
        args->inward[at] = entry % TURNS_PER_LEG == OUTER_TURN;
        before = at;
        entry = following;
    }
}

#endif
