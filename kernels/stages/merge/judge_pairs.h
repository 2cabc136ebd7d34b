/* Propagates the inner track of each candidate pair to where the outer one begins, and compares all five parameters.
 *
 * The cost that decides between rivals is -2 ln of the Gaussian likelihood, chi2 + ln det C: a vague partner fits
 * anything, and so says little. */
#ifndef TPC_MERGE_JUDGE_PAIRS_H
#define TPC_MERGE_JUDGE_PAIRS_H

#include "stages/merge/cuts.h"
#include "track/state/propagation.h"

/* The product of the variances in y, z, snp and tgl stands for det C. The best pairs have about 1e-18 cm^4, and cost
 * nothing. */
#define PER_SHARPEST_VOLUME 1e18f
#define MOST_VAGUENESS_COST 60.0f
/* In triggered data, a pair across the electrode has the trigger's time if its z agree within this chi2 for it. */
#define TRIGGER_CHI2 16.0f

/* Across the electrode a later collision moves the two tracks' z in opposite directions, so z says when it was and
 * no more. What remains is that each must lie on its own side. Gives the residual in z and the ticks to add. */
INLINE Real meet_at_electrode(const Context *ctx, Real side, Real first_end_z, Real first_z, Real second_z,
                              Int *ticks) {
    const Real moved = 0.5f * (second_z - first_z);
    *ticks = to_int(clamp_abs(side * moved * ctx->ticks_per_cm, FARTHEST_TICK));
    return 2.0f * vmax(vmax(-side * (first_end_z + moved), side * (first_z + moved)), 0.0f);
}

KERNEL judge_pairs(const Context *ctx, const JudgePairs *args, Int pair, Mask live) {
    const Int first = GATHER_INT(args->pairs, pair, first, live), second = GATHER_INT(args->pairs, pair, second, live);
    const Tracks inner = load_tracks(&args->sector_tracks.tracks, first, live),
                 outer = load_tracks(&args->sector_tracks.tracks, second, live);
    TrackState from, to;
    load_state(ctx, &args->sector_tracks.fits->outer, sizeof *args->sector_tracks.fits, first, live, &from);
    load_state(ctx, &args->sector_tracks.fits->inner, sizeof *args->sector_tracks.fits, second, live, &to);
    const Int first_sector = from.sector;
    const Real side = side_of(from.sector), first_end_z = from.helix.p[P_Z];
    Mask reached = propagate_in_steps(ctx, &from, to.helix.x, live);
    reached &= except(propagate_to_x(ctx, &from, to.helix.x, to.sector, reached));

    Helix *difference = &to.helix;
    difference->p[P_Z] =
        mad(side_of(to.sector) * ctx->drift_per_tick, to_real(inner.time0 - outer.time0), difference->p[P_Z]);
    Int ticks;
    const float position_variance = SETTING(ctx, merge_position_error) * SETTING(ctx, merge_position_error);
    const Real beyond = meet_at_electrode(ctx, side, first_end_z, from.helix.p[P_Z], difference->p[P_Z], &ticks);
    const Real from_trigger = 2.0f * to_real(inner.time0 + ticks) * ctx->drift_per_tick;
    const Real tolerance2 = TRIGGER_CHI2 * (COV(difference, P_Z, P_Z) + COV(&from.helix, P_Z, P_Z) + position_variance);
    const Mask crosses = side != side_of(to.sector);
    const Mask at_trigger = crosses & everywhere(!ctx->continuous) & (square(from_trigger) < tolerance2);
    const Mask untimed_crossing = crosses & except(at_trigger);
    UNROLL for (int i = 0; i < PARAMETERS; i++) difference->p[i] -= from.helix.p[i];
    UNROLL for (int i = 0; i < COVARIANCES; i++) difference->c[i] += from.helix.c[i];
    difference->p[P_Z] = pick(untimed_crossing, beyond, pick(at_trigger, side * from_trigger, difference->p[P_Z]));
    const Real vagueness = COV(difference, P_Y, P_Y) * COV(difference, P_Z, P_Z) * COV(difference, P_SNP, P_SNP) *
                           COV(difference, P_TGL, P_TGL);
    const float angle_variance = SETTING(ctx, merge_angle_error) * SETTING(ctx, merge_angle_error);
    COV(difference, P_Y, P_Y) += position_variance;
    COV(difference, P_Z, P_Z) += pick(untimed_crossing, COV(difference, P_Z, P_Z), 0.0f) + position_variance;
    COV(difference, P_SNP, P_SNP) += angle_variance;
    COV(difference, P_TGL, P_TGL) += angle_variance;
    COV(difference, P_QPT, P_QPT) += square(SETTING(ctx, merge_momentum_error) * from.helix.p[P_QPT]);
    reached &= helix_is_sound(difference);
    UNROLL for (int i = 0; i < PARAMETERS; i++) {
        SCATTER(args->pairs, pair, residual[i], pick(reached, difference->p[i] + 0.0f, 0.0f), live);
        SCATTER(args->pairs, pair, sigma[i], pick(reached, vsqrt(COV(difference, i, i)), 0.0f), live);
    }
    const Real chi2 = pick(reached, clamp(helix_chi2(difference), LEAST_PAIR_CHI2, MOST_PAIR_CHI2), 0.0f);
    const Real cost = chi2 + clamp(rough_log(vagueness * PER_SHARPEST_VOLUME), 0.0f, MOST_VAGUENESS_COST) +
                      pick(untimed_crossing, SETTING(ctx, merge_electrode_cost), 0.0f);
    SCATTER(args->pairs, pair, chi2, chi2, live);
    SCATTER(args->pairs, pair, cost, pick(reached, cost, 0.0f), live);
    SCATTER(args->pairs, pair, limit, SETTING(ctx, merge_chi2), live);
    store_ints(args->pair_time0, pair, pick_int(at_trigger, 0, inner.time0 + pick_int(crosses, ticks, 0)), live);
    EACH_LANE (lane) {
        if (!LANE(live, lane)) continue;
        TpcMergePair *judged = &args->pairs[LANE(pair, lane)];
        judged->kind = (uint8_t)merge_kind(LANE(first_sector, lane), LANE(to.sector, lane));
        judged->gap = (int16_t)(LANE(outer.first_row, lane) - LANE(inner.last_row, lane) - 1);
        judged->verdict = !LANE(reached, lane)                          ? TPC_MERGE_UNREACHABLE
                          : LANE(chi2, lane) > SETTING(ctx, merge_chi2) ? TPC_MERGE_CUT_CHI2
                                                                        : TPC_MERGE_ACCEPTED;
    }
}

#endif
