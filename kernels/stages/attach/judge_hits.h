/* Judges each hit by its neighbours in its row. Those near in time lie beside it in memory. */
#ifndef TPC_ATTACH_JUDGE_HITS_H
#define TPC_ATTACH_JUDGE_HITS_H

#include "stages/attach/kernels.h"
#include "track/search/window.h"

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

/* For lanes and scalars. */
#define IS_WITHIN_PROTECTION(along_row, in_z)                                                                          \
    ((along_row) * (along_row) + (in_z) * (in_z) < PROTECTED_RADIUS * PROTECTED_RADIUS)

typedef struct {
    Int adjacent; /* the highest owner of the hits that it is adjacent to */
    Mask in_crowd, near_kept_leg;
} Surroundings;

/* Looks as far as `width` along the row and `length` in z (cm). */
INLINE Surroundings surroundings_of(const Context *ctx, const JudgeHits *args, int32_t plane, Int hit, Real width,
                                    Real length, Mask mask) {
    const RowGeometry *row = &ctx->geometry->rows[plane % TPC_ROWS];
    const Hits own = load_hits(&args->hits, hit, mask);
    const Int time = own.when & HIT_TIME, ticks = to_int(length * ctx->ticks_per_cm) + 1;
    const Int pad = own.where & HIT_PAD, pads = to_int(width * row->steps_per_cm) + 1;
    Surroundings found = {INT(NO_OWNER), everywhere(false), everywhere(false)};
    Window window = open_window(&args->hits, INT(plane), time - ticks, time + ticks, pad - pads, pad + pads, mask);
    while (any(has_more(&window))) {
        Batch batch = next_batch(&args->hits, &window, ALL_HITS);
        drop_from_batch(&batch, hit);
        while (any(batch.bits != 0)) {
            Mask near = batch.bits != 0;
            const Int at = next_in_batch(&batch), owner = load_ints(args->owners.of_hit, at, near);
            const Hits other = load_hits(&args->hits, at, near);
            const Real in_z = vabs(to_real((other.when & HIT_TIME) - time)) * ctx->drift_per_tick;
            const Real along_row =
                vabs(to_real((other.where & HIT_PAD) - pad)) * (row->pad_width * (1.0f / STEPS_PER_PAD));
            near &= (in_z <= length) & (along_row <= width);
            const Mask on_kept_leg = owner >= claim_of(TPC_CLASS_ON_TRACK, OWNER_KEPT);
            found.adjacent =
                vmax_int(found.adjacent, pick_int(near & (vmax(along_row, in_z) <= ADJACENT_REACH), owner, NO_OWNER));
            found.in_crowd |= near & except(on_kept_leg);
            found.near_kept_leg |= near & on_kept_leg & IS_WITHIN_PROTECTION(along_row, in_z);
        }
    }
    return found;
}

/* Of the neighbours' owners only those on a track count, and of their tags only the pads. This kernel changes neither.
 */
KERNEL judge_hits(const Context *ctx, const JudgeHits *args, int32_t plane, Int hit, Mask live) {
    const Int listed = load_own(args->owners.of_hit, hit, live);
    const Mask in_doubt = live & ((listed & OWNER_KEPT) == 0), unlisted = listed == NO_OWNER;
    const Mask crowds_count = unlisted & everywhere(plane % TPC_ROWS >= FIRST_UNCROWDED_ROW);
    const Surroundings near = surroundings_of(ctx, args, plane, hit, pick(crowds_count, CROWD_WIDTH, PROTECTED_RADIUS),
                                              pick(crowds_count, CROWD_LENGTH, PROTECTED_RADIUS), in_doubt);
    const Mask adjoins = in_doubt & unlisted & (owner_class(near.adjacent) == TPC_CLASS_ON_TRACK);
    store_ints(args->owners.of_hit, hit, owner_mark(near.adjacent) | claim_of(TPC_CLASS_ADJACENT, 0), adjoins);
    const Mask owned = adjoins | except(unlisted), useless = owned | (near.in_crowd & crowds_count);
    const Int fate = pick_int(except(in_doubt) | near.near_kept_leg, TPC_FATE_PROTECTED,
                              pick_int(useless, TPC_FATE_USELESS, TPC_FATE_UNATTACHED));
    store_bytes(args->owners.fate, hit, fate, live);
    store_bytes(args->tags, hit, (gather_bytes(args->tags, hit, live) & TAG_PAD) | pick_int(owned, TAG_TAKEN, 0), live);
}

#endif
