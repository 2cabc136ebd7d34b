/* A hit's owner is the highest claim on it: the class first, then the lower track number. */
#ifndef TPC_ATTACH_OWNERS_H
#define TPC_ATTACH_OWNERS_H

#include "stages/attach/kernels.h"
#include "track/search/window.h"

enum { OWNER_TRACK_BITS = 28, OWNER_TRACKS = (1 << OWNER_TRACK_BITS) - 1 };

INLINE void claim_as(int32_t *owners, int32_t hit, TpcClusterClass kind, int32_t track) {
    atomic_max(&owners[hit], (int32_t)kind << OWNER_TRACK_BITS | (OWNER_TRACKS - track));
}

/* Claims every hit of a plane within `reach` (cm) of a pad and a time. */
ROUTINE void claim_around(const Context *ctx, const ClaimClusters *args, Int plane, Int pad, Int time, float reach,
                          Real steps_per_cm, TpcClusterClass kind, Int track, Mask mask) {
    const Int pads = to_int(reach * steps_per_cm), ticks = to_int(REAL(reach * ctx->ticks_per_cm));
    const HitIndex *hits = &args->source.hits;
    Window window = open_window(hits, plane, time - ticks, time + ticks, pad - pads, pad + pads, mask);
    while (any(has_more(&window)))
        for (Batch batch = next_batch(hits, &window, ALL_HITS); any(batch.bits != 0);) {
            const Mask has = batch.bits != 0;
            const Int hit = next_in_batch(&batch);
            const Hits read = load_hits(hits, hit, has);
            const Int later = (read.when & HIT_TIME) - time;
            const Mask near =
                has & (later >= -ticks) & (later <= ticks) & (vabs(pad_of(read.where) - to_real(pad)) <= to_real(pads));
            EACH_LANE (lane) {
                if (LANE(near, lane)) claim_as(args->owners, LANE(hit, lane), kind, LANE(track, lane));
            }
        }
}

#endif
