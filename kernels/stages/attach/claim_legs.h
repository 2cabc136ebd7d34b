/* Judges the legs, and gives them the hits that they list. */
#ifndef TPC_ATTACH_CLAIM_LEGS_H
#define TPC_ATTACH_CLAIM_LEGS_H

#include "math/kalman.h"
#include "stages/attach/kernels.h"
#include "track/sets/row_hits.h"

/* Radii in cm. No analysis takes a track that curls tighter than the first: 50 MeV/c in the full field. A particle
 * beyond the second, 190 MeV/c, hardly loops, so its flight is kept whole. The third, 145 MeV/c, holds for a flight
 * that begins inward: it may be such a particle, slowed down beyond the outer wall. */
#define LEAST_USEFUL_RADIUS 33.3f
#define STIFF_RADIUS 127.0f
#define RETURNING_RADIUS 97.0f

INLINE float curvature_of(const Context *ctx, const MarkLegs *args, int32_t leg) {
    return fabsf(ctx->bend * args->fits[leg].inner.param[P_QPT]);
}

/* The first leg of each flight marks them all. Of a looper only that leg is worth keeping, unless it flies inward: few
 * particles start so, and if the flight would start outward from its other end, that leg stays too. */
KERNEL mark_legs(const Context *ctx, const MarkLegs *args, int32_t first) {
    const Flights *flights = &args->flights;
    if (flights->paths.previous[first] != NONE) return;
    const float stiff_radius = flights->inward[first] ? RETURNING_RADIUS : STIFF_RADIUS;
    bool stiff = false;
    for (int32_t leg = first; leg != NONE; leg = flights->paths.next[leg])
        stiff |= curvature_of(ctx, args, leg) * stiff_radius < 1.0f;
    for (int32_t leg = first; leg != NONE; leg = flights->paths.next[leg]) {
        const bool may_start =
            leg == first || (flights->paths.next[leg] == NONE && flights->inward[first] && flights->inward[leg]);
        const bool kept = stiff || (may_start && curvature_of(ctx, args, leg) < 1 / LEAST_USEFUL_RADIUS);
        args->owners.mark[leg] = (kept ? OWNER_KEPT : 0) | (OWNER_LEGS - leg);
    }
}

/* A leg counts a hit as won when its claim is the highest so far, and takes it off the count of the leg that it outbid.
 * So the counts come out the same in any order. */
KERNEL claim_leg_hits(const Context *ctx, const ClaimLegHits *args, int32_t index, int32_t member) {
    (void)ctx;
    const Owners *owners = &args->owners;
    const Track leg = args->legs.at[index];
    const int32_t mark = owners->mark[index];
    int32_t won = 0, all;
    EACH_MEMBER_ROW (row, leg, member) {
        const RowHit row_hit = row_hit_at(&args->legs, &leg, row);
        const bool accepted = IS_ACCEPTED(row_hit.info);
        const int32_t claim = claim_of(accepted ? TPC_CLASS_ON_TRACK : TPC_CLASS_REJECTED, mark);
        UNROLL for (int k = 0; k <= ROW_HIT_OTHERS; k++) {
            const int32_t hit = row_hit_part(row_hit, k);
            if (hit == NONE) continue;
            const int32_t outbid = atomic_max(&owners->of_hit[hit], claim);
            if (!accepted || outbid > claim) continue;
            won++;
            if (outbid < claim && owner_class(outbid) == TPC_CLASS_ON_TRACK)
                atomic_add(&owners->won[owner_leg(outbid)], -1);
        }
    }
    team_prefix(won, member, &all);
    if (member == 0) atomic_add(&owners->won[index], all);
}

#endif
