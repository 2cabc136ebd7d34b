/* Compares two turns in all five parameters. The cost of a join is -2 ln of its likelihood over that of chance:
 *
 *     chi2 + ln det C + 2 ln(1 + rivals) + the cost of its direction.
 *
 * So the limit in chi2 is tight for vague legs, and for those that meet in a crowd. */
#ifndef TPC_LOOPERS_JUDGE_LEGS_H
#define TPC_LOOPERS_JUDGE_LEGS_H

#include "stages/loopers/beam_turns.h"

/* The energy loss on the way is known to this share. */
#define LOSS_ERROR 0.47f
/* Up to this ln det C, two turns are too sharp ever to meet by chance, and only their chi2 counts. */
#define SHARP_TURN_VAGUENESS (-27.0f)
/* Scattering and wrong hits have long tails. So a chi2 counts as chi2 / sqrt(1 + chi2 / this). */
#define TURN_TAIL_CHI2 25.0f
/* Particles come from near the electrode, so nearly all fly away from it. The other way costs this much, from the
 * second number in |tgl| on; a flatter one may have been scattered back. */
#define BACKWARD_COST 6.0f
#define STEADY_TGL 0.08f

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

INLINE Real turn_chi2(Helix *difference) {
    const Real chi2 = clamp(helix_chi2(difference), 0.0f, MOST_PAIR_CHI2);
    return chi2 / vsqrt(mad(chi2, 1.0f / TURN_TAIL_CHI2, 1.0f));
}

/* `descent` is the tgl with which the particle would near the electrode. */
INLINE Real cost_of_direction(Real descent) { return BACKWARD_COST * clamp(descent * (1.0f / STEADY_TGL), 0.0f, 1.0f); }

/* If the particle flew from the first leg to the second, the first turn lies further by its loss_shift, and the second,
 * which was propagated against the flight, by minus its own. The other way round, both signs change. The cheaper
 * direction counts. */
KERNEL judge_legs(const Context *ctx, const JudgeLegs *args, Int pair, Mask live) {
    const Int first = GATHER_INT(args->ends, pair, first, everywhere(true)),
              second = GATHER_INT(args->ends, pair, second, everywhere(true));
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
    Real rivals = REAL(0.0f), ascent = REAL(0.0f);
    EACH_LANE_OF (lane, live) {
        const Turn *a = &args->turns[LANE(first, lane)], *b = &args->turns[LANE(second, lane)];
        LANE(rivals, lane) = 0.5f * (rivals_of(args->beam_turns, a) + rivals_of(args->beam_turns, b));
        LANE(ascent, lane) = ascent_from(a, b);
    }
    const Real forward_chi2 = turn_chi2(&forward), backward_chi2 = turn_chi2(&backward);
    const Real forward_cost = cost_of_direction(-ascent), backward_cost = cost_of_direction(ascent);
    const Mask is_forward = forward_chi2 + forward_cost < backward_chi2 + backward_cost;
    const Mask sound = helix_is_sound(&unshifted) & helix_is_sound(&forward);
    Real vagueness = REAL(0.0f);
    UNROLL for (int i = 0; i < PARAMETERS; i++) {
        const Real residual = mad(pick(is_forward, -1.0f, 1.0f), shift[i], unshifted.p[i]);
        SCATTER(args->pairs, pair, residual[i], pick(sound, residual + 0.0f, 0.0f), live);
        SCATTER(args->pairs, pair, sigma[i], pick(sound, vsqrt(COV(&unshifted, i, i)), 0.0f), live);
        vagueness += rough_log(vmax(COV(&forward, i, i), LEAST_DIVISOR));
    }
    const Real chi2 = pick(sound, vmax(pick(is_forward, forward_chi2, backward_chi2), LEAST_PAIR_CHI2), 0.0f);
    const Real by_chance = mad(2.0f, rough_log(rivals + 1.0f), vagueness - SHARP_TURN_VAGUENESS);
    const Real penalty = pick(sound, vmax(by_chance + pick(is_forward, forward_cost, backward_cost), 0.0f), 0.0f);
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

#endif
