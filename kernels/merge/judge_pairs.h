/* Moves the inner track of each candidate pair to where the outer one begins, and compares all five parameters. */
#ifndef TPC_JUDGE_PAIRS_H
#define TPC_JUDGE_PAIRS_H

#include "fit/slots.h"
#include "merge/find_partners.h"

/* Errors added to the difference, for what the two fits do not know: unmodelled distortion and wrong hits at the ends.
 */
#define MERGE_POSITION_ERROR 0.1f
#define MERGE_ANGLE_ERROR 0.004f

/* Across the electrode a later collision moves the two tracks' z in opposite directions, so z says when it was and
 * no more. What remains is that each must lie on its own side. Gives the residual in z and the ticks to add. */
INLINE Real meet_at_electrode(const Work *w, Real side, Real first_end_z, Real first_z, Real second_z, Int *ticks) {
    const Real moved = 0.5f * (second_z - first_z);
    *ticks = to_int(within(side * moved * w->ticks_per_cm, 1e8f));
    return 2.0f * greater(greater(-side * (first_end_z + moved), side * (first_z + moved)), 0.0f);
}

KERNEL judge_pairs(const Work *w, Int pair, Mask live) {
    const Int first = GATHER_INT(w->pairs, pair, first, live), second = GATHER_INT(w->pairs, pair, second, live);
    const Tracks inner = load_tracks(&w->tracks, first, live), outer = load_tracks(&w->tracks, second, live);
    Walker from, to;
    load_state(w, &w->fits->outer, sizeof *w->fits, first, live, &from);
    load_state(w, &w->fits->inner, sizeof *w->fits, second, live, &to);
    const Int first_sector = from.sector;
    const Real side = side_of(from.sector), first_end_z = from.helix.p[P_Z];
    Mask reached = walk_to(w, &from, to.helix.x, live);
    reached &= except(step_to(w, &from, to.helix.x, to.sector, WALK_FIT, reached));

    Helix *difference = &to.helix;
    difference->p[P_Z] =
        mad(side_of(to.sector) * w->drift_per_tick, to_real(inner.time0 - outer.time0), difference->p[P_Z]);
    Int ticks;
    const Mask untimed_crossing = (side != side_of(to.sector)) & everywhere(w->continuous);
    const Real beyond = meet_at_electrode(w, side, first_end_z, from.helix.p[P_Z], difference->p[P_Z], &ticks);
    UNROLL for (int i = 0; i < PARAMETERS; i++) difference->p[i] -= from.helix.p[i];
    UNROLL for (int i = 0; i < COVARIANCES; i++) difference->c[i] += from.helix.c[i];
    difference->p[P_Z] = pick(untimed_crossing, beyond, difference->p[P_Z]);
    const Real vagueness = COV(difference, P_Y, P_Y) * COV(difference, P_Z, P_Z) * COV(difference, P_SNP, P_SNP) *
                           COV(difference, P_TGL, P_TGL);
    COV(difference, P_Y, P_Y) += MERGE_POSITION_ERROR * MERGE_POSITION_ERROR;
    COV(difference, P_Z, P_Z) +=
        pick(untimed_crossing, COV(difference, P_Z, P_Z), 0.0f) + MERGE_POSITION_ERROR * MERGE_POSITION_ERROR;
    COV(difference, P_SNP, P_SNP) += MERGE_ANGLE_ERROR * MERGE_ANGLE_ERROR;
    COV(difference, P_TGL, P_TGL) += MERGE_ANGLE_ERROR * MERGE_ANGLE_ERROR;
    COV(difference, P_QPT, P_QPT) += square(0.02f * from.helix.p[P_QPT]);
    reached &= helix_is_sound(difference);
    UNROLL for (int i = 0; i < PARAMETERS; i++) {
        SCATTER(w->pairs, pair, residual[i], pick(reached, difference->p[i] + 0.0f, 0.0f), live);
        SCATTER(w->pairs, pair, sigma[i], pick(reached, root(COV(difference, i, i)), 0.0f), live);
    }
    const Real chi2 = pick(reached, clamp(helix_chi2(difference), 1e-6f, 1e9f), 0.0f);
    const Real cost = chi2 + clamp(rough_log(vagueness * 1e18f), 0.0f, 60.0f) + pick(untimed_crossing, 6.0f, 0.0f);
    SCATTER(w->pairs, pair, chi2, chi2, live);
    SCATTER(w->pairs, pair, cost, pick(reached, cost, 0.0f), live);
    SCATTER(w->pairs, pair, limit, SETTING(w, merge_chi2), live);
    store_ints(w->pair_time0, pair, inner.time0 + pick_int(untimed_crossing, ticks, 0), live);
    EACH_LANE (lane) {
        if (!LANE(live, lane)) continue;
        TpcMergePair *judged = &w->pairs[LANE(pair, lane)];
        judged->kind = (uint8_t)merge_kind(LANE(first_sector, lane), LANE(to.sector, lane));
        judged->gap = (int16_t)(LANE(outer.first_row, lane) - LANE(inner.last_row, lane) - 1);
        judged->verdict = !LANE(reached, lane)                        ? TPC_MERGE_UNREACHABLE
                          : LANE(chi2, lane) > SETTING(w, merge_chi2) ? TPC_MERGE_CUT_CHI2
                                                                      : TPC_MERGE_ACCEPTED;
    }
}

#endif
