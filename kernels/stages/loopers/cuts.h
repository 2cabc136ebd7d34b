/* The cuts that two turns must pass to be compared in full, and the reach of the search for them. */
#ifndef TPC_LOOPERS_CUTS_H
#define TPC_LOOPERS_CUTS_H

#include "math/scalar.h"
#include "stages/loopers/describe_turns.h"

/* The vaguer of two turns looks for the other, within so many of its own standard deviations. A search goes no further
 * than so many cm of drift, and so many groups of azimuth to either side. */
#define TURN_SIGMAS 5.0f
#define FARTHEST_TURN_DRIFT 60.0f
enum { FARTHEST_TURN_GROUPS = 3 };
/* Errors that the fits do not know of, per parameter: cm, cm, rad, rad, and relative. */
#define TURN_POSITION_ERROR 0.2f
#define TURN_ANGLE_ERROR 0.004f
#define TURN_MOMENTUM_ERROR 0.01f

INLINE bool is_on_side_c(const Turn *turn) { return turn->group / AZIMUTH_GROUPS % 2; }

/* The tgl with which a particle that flies from the first leg to the second leaves the electrode. One that crosses it
 * there does so either way. */
INLINE float ascent_from(const Turn *first, const Turn *second) {
    if (is_on_side_c(first) != is_on_side_c(second)) return 0.0f;
    return (is_on_side_c(first) ? -0.5f : 0.5f) * (first->tgl - second->tgl);
}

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

/* Where a turn's partner may be: so many ticks to either side of its own time, and in so many groups of azimuth. */
typedef struct {
    int32_t ticks, first_azimuth, azimuths;
    float angle; /* that those cover at least, to either side */
} TurnReach;

/* A turn is the less sharply placed, the more its leg follows a circle around the beam line. This bounds that. */
#define LEAST_TURN_SHARPNESS 0.25f

/* An error e in the heading moves a turn around the beam line by the angle e / (1 + curvature y), and up or down with
 * that. */
INLINE TurnReach reach_of_turn(const Context *ctx, const Turn *turn) {
    const float sharpness = scalar_max(fabsf(fmaf(ctx->bend * turn->qpt, turn->y, 1.0f)), LEAST_TURN_SHARPNESS);
    const float angle_error = sqrtf(turn->cov[triangle(P_SNP, P_SNP)] + TURN_ANGLE_ERROR * TURN_ANGLE_ERROR);
    const float angle = fmaf(TURN_SIGMAS, angle_error, 2.0f * fabsf(turn->loss_shift[P_SNP])) / sharpness;
    const float z_error = sqrtf(turn->cov[triangle(P_Z, P_Z)] + TURN_POSITION_ERROR * TURN_POSITION_ERROR);
    const float height = fmaf(TURN_SIGMAS, z_error, 2.0f * fabsf(turn->loss_shift[P_Z]));
    const float rise = angle * turn->y * turn->tgl, drift = sqrtf(fmaf(rise, rise, height * height));

    const float per_angle = AZIMUTH_GROUPS / (2.0f * PI_F), opposite = (turn->azimuth + PI_F) * per_angle;
    const float groups = scalar_min(angle * per_angle, FARTHEST_TURN_GROUPS);
    const int32_t first = (int32_t)(opposite - groups);
    const TurnReach reach = {(int32_t)(scalar_min(drift, FARTHEST_TURN_DRIFT) * ctx->ticks_per_cm), first,
                             min_int((int32_t)(opposite + groups) - first, 2 * FARTHEST_TURN_GROUPS) + 1,
                             groups / per_angle};
    return reach;
}

/* Whether it is this turn that looks for the other. */
INLINE bool looks_first(const Turn *turns, int32_t turn, int32_t other) {
    if (is_on_side_c(&turns[turn]) != is_on_side_c(&turns[other])) return turns[turn].unseen > turns[other].unseen;
    const float own = turns[turn].cov[triangle(P_SNP, P_SNP)], others = turns[other].cov[triangle(P_SNP, P_SNP)];
    return own == others ? turn < other : own > others;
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

/* A turn looks at each azimuth on its own side and on the other. Each of those groups has a range of keys. On a GPU one
 * member of a team finds each bound, so there can be no more than a team has. */
enum { BOUNDS_PER_AZIMUTH = 4, KEY_BOUNDS = BOUNDS_PER_AZIMUTH * (2 * FARTHEST_TURN_GROUPS + 1) };

/* Across the electrode z tests little, so an inner turn nearer to the beam line than this (cm) would match the soft
 * primaries of any collision. */
#define LEAST_CROSSING_RADIUS 50.0f

/* The first key of a group's range if `bound` is even, and otherwise the one beyond its last. A turn that lies beyond
 * the electrode from its leg's end has its partner on the other side, at a time that differs by up to twice the drift
 * of its unseen arc. Any other turn's ranges there are empty. */
INLINE uint64_t key_bound(const Turn *turn, const TurnReach *reach, int32_t bound) {
    const int32_t towards_electrode = turn->time - turn->end_time, kind = turn->group / AZIMUTH_GROUPS;
    const int32_t across = bound / 2 % 2,
                  opposite = (reach->first_azimuth + bound / BOUNDS_PER_AZIMUTH) % AZIMUTH_GROUPS;
    const bool may_cross = kind / 2 == OUTER_END || fabsf(turn->y) > LEAST_CROSSING_RADIUS;
    if (across && (towards_electrode <= -reach->ticks || !may_cross)) return 0;
    const int32_t group = (kind ^ across) * AZIMUTH_GROUPS + opposite,
                  ticks = reach->ticks + 2 * across * towards_electrode;
    return bound % 2 ? time_key(group, turn->time + ticks) + 1 : time_key(group, turn->time - ticks);
}

/* Why the search of `turn` does not come to `other`, by its own ranges of keys and by the outlines. */
INLINE Cut first_failed_prefilter(const Context *ctx, const Turn *turn, const Turn *other) {
    const TurnReach reach = reach_of_turn(ctx, turn);
    const uint64_t key = time_key(other->group, other->time);
    const TurnOutline own = outline_of_turn(turn), outline = outline_of_turn(other);
    for (int32_t bound = 0; bound < BOUNDS_PER_AZIMUTH * reach.azimuths; bound += 2)
        if (key >= key_bound(turn, &reach, bound) && key < key_bound(turn, &reach, bound + 1))
            return outline_cut(ctx, &own, &outline);
    const int32_t azimuth = (other->group + 2 * AZIMUTH_GROUPS - reach.first_azimuth) % AZIMUTH_GROUPS;
    if (azimuth >= reach.azimuths)
        return cut_of(CUT_TURN_HEADINGS, fabsf(angle_between(turn, other)) * (180.0f / PI_F),
                      reach.angle * (180.0f / PI_F));
    if (is_on_side_c(turn) != is_on_side_c(other)) return cut_of(CUT_TURN_BEYOND_ELECTRODE, 0.0f, 0.0f);
    return cut_of(CUT_TURN_HEIGHTS, fabsf(height_between(ctx, turn, other)), (float)reach.ticks * ctx->drift_per_tick);
}

#endif
