/* Hands a kernel's items to lanes as they become free, for items that differ much and unforeseeably in length.
 *
 * A kernel of the kind QUEUE is launched with a number of lanes. Each call works until none are left, so most calls
 * find nothing to do. Which lane gets which item varies from run to run, and nothing may depend on it. */
#ifndef TPC_TRACK_QUEUE_H
#define TPC_TRACK_QUEUE_H

#include "math/lanes.h"
#include "track/search/search_start.h"

/* Declares `name` as a pointer to a struct of lanes, all zero, for what a kernel seldom touches. A GPU keeps it in
 * shared memory, which leaves its registers to more warps. */
#if TPC_GPU
#define LANE_MEMORY(Type, name)                                                                                        \
    static_assert(sizeof(Type) <= LANE_MEMORY_WORDS * sizeof(int32_t) && alignof(Type) == sizeof(int32_t),             \
                  "it must fit");                                                                                      \
    extern __shared__ int32_t lane_memory[];                                                                           \
    Type *const name = (Type *)(lane_memory + threadIdx.x * LANE_MEMORY_WORDS);                                        \
    *(name) = Type()
#else
#define LANE_MEMORY(Type, name)                                                                                        \
    Type *const name = &(Type) { 0 }
#endif

/* The items that one batch of lanes has reserved. */
typedef struct {
    int32_t next, end;
} Reserved;

/* A warp reserves just what it needs. A core reserves a share of the queue, within bounds, since neighbours there use
 * the same lines of its cache. */
enum { SHARES = 192, FEWEST_RESERVED = 32, MOST_RESERVED = 512 };

INLINE bool is_used_up(const WorkQueue *queue, const Reserved *reserved) { return reserved->next >= queue->count; }

/* Gives items to some or all of the lanes that are `idle`, and returns those. */
INLINE Mask take_items(const WorkQueue *queue, Reserved *reserved, Mask idle, Int *item) {
    const int32_t wanted = count_lanes(idle);
    if (reserved->next == reserved->end) {
        const int32_t more = TPC_GPU ? wanted : min_int(max_int(queue->count / SHARES, FEWEST_RESERVED), MOST_RESERVED);
        reserved->next = add_for_all_lanes(queue->handed_out, more);
        reserved->end = reserved->next + more;
    }
    *item = reserved->next + lanes_before(idle);
    reserved->next = min_int(reserved->next + wanted, reserved->end);
    return idle & (*item < min_int(reserved->next, queue->count));
}

#endif
