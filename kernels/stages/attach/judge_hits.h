/* Judges each hit by its neighbours in its row. Those near in time lie beside it in memory. */
#ifndef TPC_ATTACH_JUDGE_HITS_H
#define TPC_ATTACH_JUDGE_HITS_H

#include "stages/attach/kernels.h"

/* All in cm. A hit within this distance of a track's hit, both along the row and in z, is adjacent to it. */
#define ADJACENT_REACH 1.0f
/* Within this radius of a track, a hit may hold some of its charge. */
#define PROTECTED_RADIUS 1.6f
/* A track leaves one hit in a row. Slow electrons, which spiral along z, and the turns of loopers leave crowds:
 * other hits on no kept leg, within these distances along the row and in z. The innermost rows are crowded anyway, and
 * tracks lose most of their hits there. */
#define CROWD_WIDTH 3.0f
#define CROWD_LENGTH 4.0f
enum { FIRST_UNCROWDED_ROW = 11 };

INLINE bool is_within_protection(float along_row, float in_z) {
    return along_row * along_row + in_z * in_z < PROTECTED_RADIUS * PROTECTED_RADIUS;
}

INLINE bool is_on_kept_leg(int32_t owner) { return owner >= claim_of(TPC_CLASS_ON_TRACK, OWNER_KEPT); }

typedef struct {
    int32_t adjacent; /* the highest owner of the hits that it is adjacent to */
    bool in_crowd, near_kept_leg;
} Surroundings;

/* Looks as far as `length` (cm) in z, and less far once that could change nothing. */
INLINE Surroundings surroundings_of(const Context *ctx, const JudgeHits *args, int32_t plane, int32_t hit,
                                    float length) {
    const float cm_per_step = ctx->geometry->rows[plane % TPC_ROWS].pad_width * (1.0f / STEPS_PER_PAD);
    const int32_t first = max_int(args->plane_start[plane], hit - WINDOW_HITS / 2);
    const int32_t end = min_int(args->plane_start[plane + 1], hit + WINDOW_HITS / 2);
    const Hit own = args->hits[hit];
    Surroundings found = {NO_OWNER, false, false};
    UNROLL for (int way = -1; way <= 1; way += 2) {
        for (int32_t at = hit + way; at >= first && at < end; at += way) {
            const Hit other = args->hits[at];
            const float in_z = (float)(way * ((other.when & HIT_TIME) - (own.when & HIT_TIME))) * ctx->drift_per_tick;
            if (in_z > length) break;
            const float along_row = fabsf((float)((other.where & HIT_PAD) - (own.where & HIT_PAD))) * cm_per_step;
            if (along_row > CROWD_WIDTH) continue;
            const int32_t owner = atomic_read(&args->owners.of_hit[at]);
            if (along_row <= ADJACENT_REACH && in_z <= ADJACENT_REACH) found.adjacent = max_int(found.adjacent, owner);
            found.in_crowd |= !is_on_kept_leg(owner);
            found.near_kept_leg |= is_on_kept_leg(owner) && is_within_protection(along_row, in_z);
            if (found.in_crowd || found.near_kept_leg) length = found.near_kept_leg ? ADJACENT_REACH : PROTECTED_RADIUS;
        }
    }
    return found;
}

/* Of the neighbours' owners only those on a track count, which this kernel never writes. */
KERNEL judge_hits(const Context *ctx, const JudgeHits *args, int32_t plane, int32_t hit) {
    int32_t owner = args->owners.of_hit[hit], fate = TPC_FATE_PROTECTED;
    if (!(owner & OWNER_KEPT)) {
        const bool crowds_count = owner == NO_OWNER && plane % TPC_ROWS >= FIRST_UNCROWDED_ROW;
        const Surroundings near =
            surroundings_of(ctx, args, plane, hit, crowds_count ? CROWD_LENGTH : PROTECTED_RADIUS);
        if (owner == NO_OWNER && owner_class(near.adjacent) == TPC_CLASS_ON_TRACK) {
            owner = claim_of(TPC_CLASS_ADJACENT, owner_mark(near.adjacent));
            atomic_max(&args->owners.of_hit[hit], owner);
        }
        const bool useless = owner != NO_OWNER || (near.in_crowd && crowds_count);
        if (!near.near_kept_leg) fate = useless ? TPC_FATE_USELESS : TPC_FATE_UNATTACHED;
    }
    args->owners.fate[hit] = (uint8_t)fate;
    args->tags[hit] = (uint8_t)((args->tags[hit] & TAG_PAD) | (owner != NO_OWNER ? TAG_TAKEN : 0));
}

#endif
