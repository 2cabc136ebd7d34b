/* Stands in for kernels.h in the tests of the launchers: every kernel tallies how it was called. The tallies lie
 * behind the plane starts, the one member of Work that launchers know. */
#ifndef TPC_KERNELS_H
#define TPC_KERNELS_H

#include "kernel_list.h"
#include "math/lanes.h"
#include "work.h"

/* A call adds 1 and PER_PLANE times its plane; FLAW if the lanes of a batch are not as kernel_list.h promises. */
enum { TALLIES = TPC_PLANES + 1, PER_PLANE = 16, FLAW = 4 };

INLINE void tally(const Work *w, int32_t plane, int32_t item, int32_t flaw) {
    atomic_add((int32_t *)w->plane_start + TALLIES + item, 1 + PER_PLANE * plane + flaw);
}

INLINE void tally_lanes(const Work *w, int32_t plane, Int item, Mask live) {
    const int32_t first = -largest(-item), last = largest(pick_int(live, item, -1));
    const bool flawed = !any(live) || any(except(live) & (item != last)) || last - first >= 64;
    EACH_LANE (lane)
        if (LANE(live, lane) || flawed) tally(w, plane, LANE(item, lane), flawed ? FLAW : 0);
}

#define PROBE_ITEM(name)                                                                                               \
    KERNEL name(const Work *w, int32_t item) { tally(w, 0, item, 0); }
#define PROBE_TEAM(name)                                                                                               \
    KERNEL name(const Work *w, int32_t item, int32_t member) {                                                         \
        int32_t all;                                                                                                   \
        if (team_prefix(1, member, &all) == TEAM_SIZE - 1 && all == TEAM_SIZE) tally(w, 0, item, 0);                   \
    }
#define PROBE_LANES(name)                                                                                              \
    KERNEL name(const Work *w, Int item, Mask live) { tally_lanes(w, 0, item, live); }
#define PROBE_PLANE_ITEM(name)                                                                                         \
    KERNEL name(const Work *w, int32_t plane, int32_t hit) { tally(w, plane, hit, 0); }
#define PROBE_PLANE_LANES(name)                                                                                        \
    KERNEL name(const Work *w, int32_t plane, Int hit, Mask live) { tally_lanes(w, plane, hit, live); }
#define DEFINE_PROBE(name, kind) PROBE_##kind(name)
TPC_KERNELS(DEFINE_PROBE)

#endif
