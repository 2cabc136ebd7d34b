/* The cuts that two turns must pass to be compared in full, and the reach of the search for them. */
#ifndef TPC_LOOPERS_CUTS_H
#define TPC_LOOPERS_CUTS_H

#include "math/scalar.h"
#include "stages/loopers/describe_turns.h"

/* Partners are looked for within so many standard deviations, for a partner that is this many times as vague. A search
 * goes no further than so many cm of drift. */
#define TURN_SIGMAS 4.0f
#define PARTNER_VAGUENESS 3.0f
#define FARTHEST_TURN_DRIFT 60.0f
/* Errors that the fits do not know of, per parameter: cm, cm, rad, rad, and relative. */
#define TURN_POSITION_ERROR 0.2f
#define TURN_ANGLE_ERROR 0.004f
#define TURN_MOMENTUM_ERROR 0.01f

INLINE bool is_on_side_c(const Turn *turn) { return turn->group / AZIMUTH_GROUPS % 2; }

/* The angle from the first turn's heading to the opposite of the second's. */
INLINE float angle_between(const Turn *first, const Turn *second) {
    const float angle = second->azimuth - first->azimuth;
    return angle - (angle < 0.0f ? -PI_F : PI_F);
}

/* The second turn's z minus the first's. Across the electrode the collision time is free, and moves the two in opposite
 * directions. They meet for the time at which the electrode's clusters arrive midway between the two turns'; what
 * remains is that both legs must end before that time, on their own side. */
INLINE float height_between(const Context *ctx, const Turn *first, const Turn *second) {
    const int32_t later = second->time - first->time;
    if (is_on_side_c(first) == is_on_side_c(second))
        return (float)(is_on_side_c(first) ? later : -later) * ctx->drift_per_tick;
    const int32_t beyond = max_int(first->end_time, second->end_time) - (first->time + later / 2);
    return 2.0f * (float)max_int(beyond, 0) * ctx->drift_per_tick;
}

INLINE float squared_pull(const Turn *first, const Turn *second, int i, float difference, float error) {
    const float shift = fabsf(first->loss_shift[i]) + fabsf(second->loss_shift[i]);
    return difference * difference /
           (first->cov[triangle(i, i)] + second->cov[triangle(i, i)] + shift * shift + error * error);
}

/* A rough chi2, without correlations, and with the whole energy loss as an error. */
INLINE float mismatch_of_turns(const Context *ctx, const Turn *first, const Turn *second) {
    const float angle = angle_between(first, second), height = height_between(ctx, first, second);
    /* An error in the heading moves the turn along the track by the angle times this (cm). */
    const float lever = fabsf(first->y), rise = angle * lever * first->tgl;
    return squared_pull(first, second, P_Y, first->y + second->y, TURN_POSITION_ERROR) +
           squared_pull(first, second, P_Z, height, TURN_POSITION_ERROR + fabsf(rise)) +
           squared_pull(first, second, P_SNP, angle * fmaf(ctx->bend * first->qpt, first->y, 1.0f), TURN_ANGLE_ERROR) +
           squared_pull(first, second, P_TGL, first->tgl + second->tgl, TURN_ANGLE_ERROR) +
           squared_pull(first, second, P_QPT, first->qpt + second->qpt, TURN_MOMENTUM_ERROR * first->qpt);
}

INLINE float most_turn_mismatch(const Context *ctx) { return 2.0f * SETTING(ctx, looper_chi2); }

/* `turn` is the one that looks first. The last cut is on the mismatch, by which the partners that pass are ranked. */
INLINE Cut first_failed_looper_cut(const Context *ctx, const Turn *turn, const Turn *other) {
    if (turn->group == NONE) return turn->bar;
    if (other->group == NONE) return other->bar;
    const float mismatch = mismatch_of_turns(ctx, turn, other), most = most_turn_mismatch(ctx);
    return cut_of(mismatch < most ? NO_CUT : (int32_t)CUT_TURNS_UNLIKE, mismatch, most);
}

/* ---- what the search rules out before it tries those cuts ---- */

/* To either side of a turn's own time. */
INLINE int32_t ticks_searched(const Context *ctx, const Turn *turn) {
    const float error = sqrtf(turn->cov[triangle(P_Z, P_Z)] * (1.0f + PARTNER_VAGUENESS)) +
                        fabsf(turn->loss_shift[P_Z]) + TURN_POSITION_ERROR +
                        TURN_ANGLE_ERROR * fabsf(turn->y * turn->tgl);
    return (int32_t)(scalar_min(TURN_SIGMAS * error, FARTHEST_TURN_DRIFT) * ctx->ticks_per_cm);
}

/* Whether it is this turn that looks for the other. */
INLINE bool looks_first(const Turn *turns, int32_t turn, int32_t other) {
    return is_on_side_c(&turns[turn]) == is_on_side_c(&turns[other]) ? turn < other
                                                                     : turns[turn].unseen > turns[other].unseen;
}

INLINE TurnOutline outline_of_turn(const Turn *turn) {
    const float loss = turn->loss_shift[P_QPT], momentum_error = TURN_MOMENTUM_ERROR * turn->qpt;
    const TurnOutline outline = {
        turn->tgl, turn->qpt, turn->cov[triangle(P_TGL, P_TGL)] + TURN_ANGLE_ERROR * TURN_ANGLE_ERROR,
        turn->cov[triangle(P_QPT, P_QPT)] + 2.0f * loss * loss + momentum_error * momentum_error};
    return outline;
}

/* The search reads only whether it failed, and so never divides. */
INLINE Cut outline_cut(const Context *ctx, const TurnOutline *a, const TurnOutline *b) {
    const float tgl = a->tgl + b->tgl, qpt = a->qpt + b->qpt, most = SETTING(ctx, looper_chi2);
    const float tgl_variance = a->tgl_variance + b->tgl_variance, qpt_variance = a->qpt_variance + b->qpt_variance;
    const float sum = tgl * tgl * qpt_variance + qpt * qpt * tgl_variance;
    return cut_of(sum < most * tgl_variance * qpt_variance ? NO_CUT : (int32_t)CUT_TURN_OUTLINES,
                  sum / (tgl_variance * qpt_variance), most);
}

/* A turn looks at the three groups opposite, on its own side and on the other. Each of those has a range of keys. */
enum { SEARCHED_GROUPS = 6, KEY_BOUNDS = 2 * SEARCHED_GROUPS };

/* The first key of a group's range if `bound` is even, and otherwise the one beyond its last. A turn that lies beyond
 * the electrode from its leg's end has its partner on the other side, at a time that differs by up to twice the drift
 * of its unseen arc. Any other turn's ranges there are empty. */
INLINE uint64_t key_bound(const Turn *turn, int32_t reach, int32_t bound) {
    const int32_t towards_electrode = turn->time - turn->end_time, kind = turn->group / AZIMUTH_GROUPS;
    const int32_t across = bound / 2 % 2,
                  opposite = (turn->group + AZIMUTH_GROUPS / 2 + bound / 4 - 1) % AZIMUTH_GROUPS;
    if (across && (towards_electrode <= -reach || kind / 2 != OUTER_END)) return 0;
    const int32_t group = (kind ^ across) * AZIMUTH_GROUPS + opposite, ticks = reach + 2 * across * towards_electrode;
    return bound % 2 ? time_key(group, turn->time + ticks) + 1 : time_key(group, turn->time - ticks);
}

/* Why the search of `turn` does not come to `other`, by its own ranges of keys and by the outlines. */
INLINE Cut first_failed_prefilter(const Context *ctx, const Turn *turn, const Turn *other) {
    const int32_t reach = ticks_searched(ctx, turn);
    const uint64_t key = time_key(other->group, other->time);
    const TurnOutline own = outline_of_turn(turn), outline = outline_of_turn(other);
    for (int32_t bound = 0; bound < KEY_BOUNDS; bound += 2)
        if (key >= key_bound(turn, reach, bound) && key < key_bound(turn, reach, bound + 1))
            return outline_cut(ctx, &own, &outline);
    const float apart = fabsf((float)(other->group % AZIMUTH_GROUPS - turn->group % AZIMUTH_GROUPS));
    const float steps = fabsf(apart - 0.5f * AZIMUTH_GROUPS);
    if (steps > 1.0f) return cut_of(CUT_TURN_HEADINGS, steps, 1.0f);
    if (is_on_side_c(turn) != is_on_side_c(other)) return cut_of(CUT_TURN_BEYOND_ELECTRODE, 0.0f, 0.0f);
    return cut_of(CUT_TURN_HEIGHTS, fabsf(height_between(ctx, turn, other)), (float)reach * ctx->drift_per_tick);
}

#endif
