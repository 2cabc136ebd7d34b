/* Tells each cluster what became of its hit. */
#ifndef TPC_ATTACH_CLASSIFY_H
#define TPC_ATTACH_CLASSIFY_H

#include "stages/attach/kernels.h"

KERNEL classify_clusters(const Context *ctx, const ClassifyClusters *args, int32_t hit) {
    (void)ctx;
    const int32_t owner = args->owners.of_hit[hit], cluster = args->cluster_of[hit], kind = owner_class(owner);
    args->out.kind[cluster] = (uint8_t)kind;
    args->out.fate[cluster] = args->owners.fate[hit];
    args->out.track[cluster] = kind == TPC_CLASS_UNATTACHED ? TPC_NONE : args->track_of[owner_leg(owner)];
}

#endif
