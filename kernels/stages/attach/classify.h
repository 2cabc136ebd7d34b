/* Finds the hits beside tracks, and tells each cluster what became of its hit. */
#ifndef TPC_ATTACH_CLASSIFY_H
#define TPC_ATTACH_CLASSIFY_H

#include "stages/attach/kernels.h"

/* A cluster within this distance (cm) of a track's hit is adjacent to it. */
#define ADJACENT_REACH 1.0f

/* The highest owner of the hits near one. Those near in time lie beside it in memory. */
INLINE int32_t best_owner_near(const Context *ctx, const FindAdjacent *args, int32_t plane, int32_t hit) {
    const int32_t pads = (int32_t)(ADJACENT_REACH * ctx->geometry->rows[plane % TPC_ROWS].steps_per_cm);
    const int32_t ticks = (int32_t)(ADJACENT_REACH * ctx->ticks_per_cm);
    const int32_t first = max_int(args->plane_start[plane], hit - WINDOW_HITS / 2);
    const int32_t end = min_int(args->plane_start[plane + 1], hit + WINDOW_HITS / 2);
    const Hit own = args->hits[hit];
    int32_t best = NO_OWNER;
    UNROLL for (int way = -1; way <= 1; way += 2) {
        for (int32_t at = hit + way; at >= first && at < end; at += way) {
            const Hit other = args->hits[at];
            if (way * ((other.when & HIT_TIME) - (own.when & HIT_TIME)) > ticks) break;
            const int32_t across = (other.where & HIT_PAD) - (own.where & HIT_PAD);
            if (across >= -pads && across <= pads) best = max_int(best, atomic_read(&args->owners[at]));
        }
    }
    return best;
}

/* Only owners on a track count, which this kernel never writes. */
KERNEL find_adjacent(const Context *ctx, const FindAdjacent *args, int32_t plane, int32_t hit) {
    bool taken = args->owners[hit] != NO_OWNER;
    if (!taken) {
        const int32_t best = best_owner_near(ctx, args, plane, hit);
        taken = owner_class(best) == TPC_CLASS_ON_TRACK;
        if (taken) atomic_max(&args->owners[hit], claim_of(TPC_CLASS_ADJACENT, owner_mark(best)));
    }
    args->tags[hit] = (uint8_t)((args->tags[hit] & TAG_PAD) | (taken ? TAG_TAKEN : 0));
}

KERNEL classify_clusters(const Context *ctx, const ClassifyClusters *args, int32_t hit) {
    (void)ctx;
    const int32_t owner = args->owners[hit], cluster = args->cluster_of[hit], kind = owner_class(owner);
    args->out.kind[cluster] = (uint8_t)kind;
    args->out.fate[cluster] = (uint8_t)owner_fate(owner);
    args->out.track[cluster] = kind == TPC_CLASS_UNATTACHED ? TPC_NONE : args->track_of[owner_leg(owner)];
}

#endif
