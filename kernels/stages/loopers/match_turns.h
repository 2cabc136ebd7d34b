/* Two legs are one particle's if they have the same turn, and head against each other there. That holds for a looper's
 * outer and inner turns, within the gas or beyond its walls, and for a stiff track that passes through the TPC. */
#ifndef TPC_LOOPERS_MATCH_TURNS_H
#define TPC_LOOPERS_MATCH_TURNS_H

#include "math/bits.h"
#include "math/scalar.h"
#include "stages/loopers/describe_turns.h"
#include "track/pairing/shortlist.h"

/* Partners are looked for within so many standard deviations, for a partner that is this many times as vague. A search
 * goes no further than so many cm of drift. */
#define TURN_SIGMAS 4.0f
#define PARTNER_VAGUENESS 3.0f
#define FARTHEST_TURN_DRIFT 60.0f
/* The energy loss on the way is known to this share. */
#define LOSS_ERROR 0.4f
/* Errors that the fits do not know of, per parameter: cm, cm, rad, rad, and relative. */
#define TURN_POSITION_ERROR 0.2f
#define TURN_ANGLE_ERROR 0.004f
#define TURN_MOMENTUM_ERROR 0.01f
/* ln det C of the sharpest pairs: those errors alone, at 1 GeV/c. */
#define SHARPEST_TURN_VAGUENESS (-38.0f)

KERNEL key_turns(const Context *ctx, const KeyTurns *args, int32_t index) {
    (void)ctx;
    const Turn *turn = &args->turns[index];
    args->out.keys[index] = time_key(turn->group == NONE ? NO_GROUP : turn->group, turn->time);
    args->out.order[index] = index;
}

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

KERNEL outline_turns(const Context *ctx, const OutlineTurns *args, int32_t place) {
    (void)ctx;
    if (args->sorted.keys[place] >= time_key(NO_GROUP, INT32_MIN / 2)) return;
    const Turn *turn = &args->turns[args->sorted.order[place]];
    const float loss = turn->loss_shift[P_QPT], momentum_error = TURN_MOMENTUM_ERROR * turn->qpt;
    const TurnOutline outline = {
        turn->tgl, turn->qpt, turn->cov[triangle(P_TGL, P_TGL)] + TURN_ANGLE_ERROR * TURN_ANGLE_ERROR,
        turn->cov[triangle(P_QPT, P_QPT)] + 2.0f * loss * loss + momentum_error * momentum_error};
    args->outlines[place] = outline;
}

INLINE bool may_match(const Context *ctx, const TurnOutline *a, const TurnOutline *b) {
    const float tgl = a->tgl + b->tgl, qpt = a->qpt + b->qpt;
    const float tgl_variance = a->tgl_variance + b->tgl_variance, qpt_variance = a->qpt_variance + b->qpt_variance;
    return tgl * tgl * qpt_variance + qpt * qpt * tgl_variance <
           SETTING(ctx, looper_chi2) * tgl_variance * qpt_variance;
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
    if (across && (towards_electrode <= -reach || kind / 2 != OUTER_TURN)) return 0;
    const int32_t group = (kind ^ across) * AZIMUTH_GROUPS + opposite, ticks = reach + 2 * across * towards_electrode;
    return bound % 2 ? time_key(group, turn->time + ticks) + 1 : time_key(group, turn->time - ticks);
}

/* Considers the turns from `begin` up to `end` in their order. The members of a team work out their mismatches side by
 * side, and all keep the same list. */
INLINE void search_turns(const Context *ctx, const FindNextLegs *args, int32_t own_place, int32_t begin, int32_t end,
                         int32_t member, Shortlist *list) {
    const int32_t index = args->sorted.order[own_place];
    const TurnOutline own = args->outlines[own_place];
    for (; begin < end; begin += 32) {
        uint32_t likely = 0, better = 0;
        for (int32_t k = member; k < min_int(end - begin, 32); k += TEAM_SIZE) {
            const TurnOutline outline = args->outlines[begin + k];
            likely |= (uint32_t)may_match(ctx, &own, &outline) << k;
        }
        float mismatches[32 / TEAM_SIZE];
        mismatches[0] = 0.0f;
        for (; likely; likely &= likely - 1) {
            const int32_t k = trailing_zeros(likely), other = args->sorted.order[begin + k];
            if (other / TURNS_PER_LEG == index / TURNS_PER_LEG || looks_first(args->turns, other, index)) continue;
            const float mismatch = mismatch_of_turns(ctx, &args->turns[index], &args->turns[other]);
            mismatches[TPC_GPU ? 0 : k] = mismatch;
            better |= (uint32_t)(mismatch < list->mismatch[PARTNERS - 1]) << k;
        }
        for (better = team_bits(better); better; better &= better - 1) {
            const int32_t k = trailing_zeros(better);
            consider(list, args->sorted.order[begin + k],
                     bits_float(team_read(float_bits(mismatches[TPC_GPU ? 0 : k]), k)));
        }
    }
}

/* Each pair is named by one of its turns only. */
KERNEL find_next_legs(const Context *ctx, const FindNextLegs *args, int32_t place, int32_t member) {
    const int32_t index = args->sorted.order[place];
    const Turn *turn = &args->turns[index];
    Shortlist list = empty_shortlist(most_turn_mismatch(ctx));
    if (turn->group != NONE) {
        const int32_t reach = ticks_searched(ctx, turn);
        int32_t places[TPC_GPU ? 1 : KEY_BOUNDS] = {0};
        for (int32_t bound = member; bound < KEY_BOUNDS; bound += TEAM_SIZE) {
            const uint64_t key = key_bound(turn, reach, bound);
            if (key) places[TPC_GPU ? 0 : bound] = first_key_from(&args->sorted, key);
        }
        NO_UNROLL for (int32_t bound = 0; bound < KEY_BOUNDS; bound += 2)
            search_turns(ctx, args, place, team_read(places[TPC_GPU ? 0 : bound], bound),
                         team_read(places[TPC_GPU ? 0 : bound + 1], bound + 1), member, &list);
    }
    if (member == 0) store_shortlist(&args->out, index, &list);
}

INLINE Helix helix_at_turn(const Turn *turns, Int turn, Mask live) {
    Helix h;
    h.x = h.p[P_Z] = h.p[P_SNP] = REAL(0.0f);
    h.p[P_Y] = GATHER(turns, turn, y, live);
    h.p[P_TGL] = GATHER(turns, turn, tgl, live);
    h.p[P_QPT] = GATHER(turns, turn, qpt, live);
    UNROLL for (int i = 0; i < COVARIANCES; i++) h.c[i] = GATHER(turns, turn, cov[i], live);
    return h;
}

/* The second turn minus the first, on the first one's plane, with the sum of their covariances. */
INLINE Helix difference_of_turns(const Context *ctx, const Turn *turns, Int first, Int second, Mask live) {
    Real angle = REAL(0.0f), height = REAL(0.0f);
    Int across = INT(0);
    EACH_LANE (lane) {
        const Turn *a = &turns[LANE(first, lane)], *b = &turns[LANE(second, lane)];
        LANE(angle, lane) = angle_between(a, b);
        LANE(height, lane) = height_between(ctx, a, b);
        LANE(across, lane) = is_on_side_c(a) != is_on_side_c(b);
    }
    const Helix from = helix_at_turn(turns, first, live);
    Helix h = helix_at_turn(turns, second, live);
    const Real sine = clamp_abs(angle * mad(square(angle), -1.0f / 6, 1.0f), TURN_MAX_SNP);
    Mask turned;
    helix_reverse(&h, everywhere(true));
    helix_rotate(&h, cosine_from(sine), -sine, REAL(ctx->bend), TURN_MAX_SNP);
    helix_propagate(&h, -h.x, REAL(ctx->bend), TURN_MAX_SNP, &turned);
    UNROLL for (int i = 0; i < PARAMETERS; i++) h.p[i] -= from.p[i];
    UNROLL for (int i = 0; i < COVARIANCES; i++) h.c[i] += from.c[i];
    h.p[P_Z] = pick(across != 0, height, h.p[P_Z] + height);
    /* Across the electrode z tests little, and costs as if it were as vague as the arc in which they could meet. */
    const Real free_height = GATHER(turns, first, unseen, live) * from.p[P_TGL];
    COV(&h, P_Z, P_Z) += pick(across != 0, square(free_height), 0.0f) + TURN_POSITION_ERROR * TURN_POSITION_ERROR;
    COV(&h, P_Y, P_Y) += TURN_POSITION_ERROR * TURN_POSITION_ERROR;
    COV(&h, P_SNP, P_SNP) += TURN_ANGLE_ERROR * TURN_ANGLE_ERROR;
    COV(&h, P_TGL, P_TGL) += square(TURN_ANGLE_ERROR * mad(from.p[P_TGL], from.p[P_TGL], 1.0f));
    COV(&h, P_QPT, P_QPT) += square(TURN_MOMENTUM_ERROR * from.p[P_QPT]);
    return h;
}

/* If the particle flew from the first leg to the second, the first turn lies further by its loss_shift, and the second,
 * which was propagated against the flight, by minus its own. The other way round, both signs change. The direction
 * that fits better counts.
 *
 * The cost is -2 ln L = chi2 + ln det C, counted from that of the sharpest pairs. Its limit tightens the cut in chi2
 * for vague pairs, which would match by chance. */
KERNEL judge_legs(const Context *ctx, const JudgeLegs *args, Int pair, Mask live) {
    const Int first = GATHER_INT(args->pairs, pair, first, everywhere(true)),
              second = GATHER_INT(args->pairs, pair, second, everywhere(true));
    Helix forward = difference_of_turns(ctx, args->turns, first, second, live);
    Real shift[PARAMETERS];
    UNROLL for (int i = 0; i < PARAMETERS; i++) {
        const float reversed = i == P_Z || i == P_SNP ? 1.0f : -1.0f;
        shift[i] = mad(reversed, GATHER(args->turns, second, loss_shift[i], live),
                       GATHER(args->turns, first, loss_shift[i], live));
        UNROLL for (int j = 0; j <= i; j++) COV(&forward, i, j) =
            mad(LOSS_ERROR * LOSS_ERROR * shift[i], shift[j], COV(&forward, i, j));
    }
    const Helix unshifted = forward;
    Helix backward = forward;
    UNROLL for (int i = 0; i < PARAMETERS; i++) {
        forward.p[i] -= shift[i];
        backward.p[i] += shift[i];
    }
    const Real forward_chi2 = helix_chi2(&forward), backward_chi2 = helix_chi2(&backward);
    const Mask sound = helix_is_sound(&unshifted) & helix_is_sound(&forward);
    Real vagueness = REAL(0.0f);
    UNROLL for (int i = 0; i < PARAMETERS; i++) {
        const Real residual = mad(pick(forward_chi2 < backward_chi2, -1.0f, 1.0f), shift[i], unshifted.p[i]);
        SCATTER(args->pairs, pair, residual[i], pick(sound, residual + 0.0f, 0.0f), live);
        SCATTER(args->pairs, pair, sigma[i], pick(sound, vsqrt(COV(&unshifted, i, i)), 0.0f), live);
        vagueness += rough_log(vmax(COV(&forward, i, i), LEAST_DIVISOR));
    }
    const Real chi2 = pick(sound, clamp(vmin(forward_chi2, backward_chi2), LEAST_PAIR_CHI2, MOST_PAIR_CHI2), 0.0f);
    const Real penalty = pick(sound, vmax(vagueness - SHARPEST_TURN_VAGUENESS, 0.0f), 0.0f);
    const Real limit = vmin(SETTING(ctx, looper_cost) - penalty, SETTING(ctx, looper_chi2));
    const Mask cut = chi2 > limit;
    SCATTER(args->pairs, pair, chi2, chi2, live);
    SCATTER(args->pairs, pair, cost, chi2 + penalty, live);
    SCATTER(args->pairs, pair, limit, limit, live);
    EACH_LANE (lane) {
        if (!LANE(live, lane)) continue;
        TpcMergePair *judged = &args->pairs[LANE(pair, lane)];
        judged->kind = TPC_MERGE_LOOPER_LEGS;
        judged->gap = 0;
        judged->verdict = !LANE(sound, lane) ? TPC_MERGE_UNREACHABLE
                          : LANE(cut, lane)  ? TPC_MERGE_CUT_CHI2
                                             : TPC_MERGE_ACCEPTED;
    }
}

KERNEL name_legs(const Context *ctx, const NameLegs *args, int32_t pair) {
    (void)ctx;
    args->pairs[pair].first /= TURNS_PER_LEG;
    args->pairs[pair].second /= TURNS_PER_LEG;
}

#endif
