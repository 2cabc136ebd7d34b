/* Two legs are one particle's if they have the same turn, and head against each other there. That holds for a looper's
 * outer and inner turns, within the gas or beyond its walls, and for a stiff track that passes through the TPC. */
#ifndef TPC_LOOPERS_MATCH_TURNS_H
#define TPC_LOOPERS_MATCH_TURNS_H

#include "math/bits.h"
#include "stages/loopers/cuts.h"
#include "track/pairing/shortlist.h"

/* The energy loss on the way is known to this share. */
#define LOSS_ERROR 0.4f
/* ln det C of the sharpest pairs: those errors alone, at 1 GeV/c. */
#define SHARPEST_TURN_VAGUENESS (-38.0f)

/* Legs beyond this |q/pT| (67 MeV/c) are mostly electrons', and so many that they meet by chance. Others may cost more;
 * but not much more near the beam line, where all primaries of a collision meet. */
#define CROWDED_QPT 15.0f
#define RARE_LEG_ALLOWANCE 12.0f
#define BEAM_ALLOWANCE 5.0f

KERNEL key_turns(const Context *ctx, const KeyTurns *args, int32_t index) {
    (void)ctx;
    const Turn *turn = &args->turns[index];
    args->out.keys[index] = time_key(turn->group == NONE ? NO_GROUP : turn->group, turn->time);
    args->out.order[index] = index;
}

KERNEL outline_turns(const Context *ctx, const OutlineTurns *args, int32_t place) {
    (void)ctx;
    if (args->sorted.keys[place] >= time_key(NO_GROUP, INT32_MIN / 2)) return;
    args->outlines[place] = outline_of_turn(&args->turns[args->sorted.order[place]]);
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
            likely |= (uint32_t)(outline_cut(ctx, &own, &outline).failed == NO_CUT) << k;
        }
        float mismatches[32 / TEAM_SIZE];
        mismatches[0] = 0.0f;
        for (; likely; likely &= likely - 1) {
            const int32_t k = trailing_zeros(likely), other = args->sorted.order[begin + k];
            if (other == index || other == opposite_end(index) || looks_first(args->turns, other, index)) continue;
            const Cut cut = first_failed_looper_cut(ctx, &args->turns[index], &args->turns[other]);
            mismatches[TPC_GPU ? 0 : k] = cut.value;
            better |= (uint32_t)(cut.failed == NO_CUT && cut.value < list->mismatch[PARTNERS - 1]) << k;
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
    const Mask rare = vabs(GATHER(args->turns, first, qpt, live)) < CROWDED_QPT;
    const Mask at_beam = vabs(GATHER(args->turns, first, y, live)) < SETTING(ctx, looper_inner_radius);
    const Real allowance = pick(rare, pick(at_beam, BEAM_ALLOWANCE, RARE_LEG_ALLOWANCE), 0.0f);
    const Real limit = vmin(SETTING(ctx, looper_cost) + allowance - penalty, SETTING(ctx, looper_chi2));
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
