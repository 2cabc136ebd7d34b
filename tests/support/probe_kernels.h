/* Stands in for kernels.h in the tests of the launchers: every kernel tallies how it was called. The tallies take
 * the place of the context's geometry, and a queue's counter and count the debug stream's index and capacity. */
#ifndef TPC_KERNELS_H
#define TPC_KERNELS_H

#include "backend/kernel_list.h"
#include "track/search/queue.h"

/* A call adds 1 and PER_PLANE times its plane; FLAW if the lanes of a batch are not as kernel_list.h promises. */
enum { PER_PLANE = 16, FLAW = 4 };

INLINE void tally(const Context *ctx, int32_t plane, int32_t item, int32_t flaw) {
    atomic_add((int32_t *)ctx->geometry + item, 1 + PER_PLANE * plane + flaw);
}

INLINE void tally_lanes(const Context *ctx, int32_t plane, Int item, Mask live) {
    const int32_t first = -largest(-item), last = largest(pick_int(live, item, -1));
    const bool flawed = !any(live) || any(except(live) & (item != last)) || last - first >= 64;
    EACH_LANE (lane)
        if (LANE(live, lane) || flawed) tally(ctx, plane, LANE(item, lane), flawed ? FLAW : 0);
}

/* Each lane keeps its item in its own memory for some turns, so that they become free at different times. */
typedef struct {
    Int item, turns_left;
} ProbeNotes;

INLINE void tally_queue(const Context *ctx, Mask live) {
    const WorkQueue queue = {(Counter *)ctx->debug.index, ctx->debug.capacity};
    Reserved reserved = {0, 0};
    LANE_MEMORY(ProbeNotes, notes);
    while (!is_used_up(&queue, &reserved) || any(notes->turns_left > 0)) {
        if (!is_used_up(&queue, &reserved) && any(live & (notes->turns_left == 0))) {
            Int item;
            const Mask given = take_items(&queue, &reserved, live & (notes->turns_left == 0), &item);
            notes->item = pick_int(given, item, notes->item);
            notes->turns_left = pick_int(given, 1 + item % 3, notes->turns_left);
        }
        EACH_LANE_OF (lane, notes->turns_left == 1) tally(ctx, 0, LANE(notes->item, lane), 0);
        notes->turns_left = vmax_int(notes->turns_left - 1, 0);
    }
}

#define PROBE_QUEUE(name)                                                                                              \
    KERNEL name(const Context *ctx, const void *args, Mask live) {                                                     \
        (void)args;                                                                                                    \
        tally_queue(ctx, live);                                                                                        \
    }
#define PROBE_ITEM(name)                                                                                               \
    KERNEL name(const Context *ctx, const void *args, int32_t item) {                                                  \
        (void)args;                                                                                                    \
        tally(ctx, 0, item, 0);                                                                                        \
    }
#define PROBE_TEAM(name)                                                                                               \
    KERNEL name(const Context *ctx, const void *args, int32_t item, int32_t member) {                                  \
        (void)args;                                                                                                    \
        int32_t all;                                                                                                   \
        if (team_prefix(1, member, &all) == TEAM_SIZE - 1 && all == TEAM_SIZE) tally(ctx, 0, item, 0);                 \
    }
#define PROBE_BLOCK(name)                                                                                              \
    KERNEL name(const Context *ctx, const void *args, int32_t item, int32_t member) {                                  \
        (void)args;                                                                                                    \
        BLOCK_SHARED int32_t members;                                                                                  \
        if (member == 0) members = 0;                                                                                  \
        block_sync();                                                                                                  \
        shared_add(&members, 1);                                                                                       \
        block_sync();                                                                                                  \
        if (member == members - 1 && members == block_size()) tally(ctx, 0, item, 0);                                  \
    }
#define PROBE_LANES(name)                                                                                              \
    KERNEL name(const Context *ctx, const void *args, Int item, Mask live) {                                           \
        (void)args;                                                                                                    \
        tally_lanes(ctx, 0, item, live);                                                                               \
    }
#define PROBE_PLANE_ITEM(name)                                                                                         \
    KERNEL name(const Context *ctx, const void *args, int32_t plane, int32_t hit) {                                    \
        (void)args;                                                                                                    \
        tally(ctx, plane, hit, 0);                                                                                     \
    }
#define PROBE_PLANE_LANES(name)                                                                                        \
    KERNEL name(const Context *ctx, const void *args, int32_t plane, Int hit, Mask live) {                             \
        (void)args;                                                                                                    \
        tally_lanes(ctx, plane, hit, live);                                                                            \
    }
#define DEFINE_PROBE(name, kind, Arguments) PROBE_##kind(name)
TPC_KERNELS(DEFINE_PROBE)

#endif
