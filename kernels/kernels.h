/* The bodies of all kernels. */
#ifndef TPC_KERNELS_H
#define TPC_KERNELS_H

#include "math/lanes.h"
#include "work.h"

KERNEL find_time_range(const Work *w, int32_t plane, int32_t hit) {
    (void)plane;
    atomic_max(w->last_time, (int32_t)(w->clusters[hit].time_flags & 0xffffff));
}

#endif
