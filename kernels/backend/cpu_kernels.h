/* Wraps every kernel in a loop over a range of items. Included once per instruction set, with CPU_KERNELS defined as
 * the name of the table to make. */
#include "backend/cpu.h"
#include "kernels.h"

/* The plane that holds `hit`. */
INLINE int32_t cpu_plane_of(const Work *w, int32_t hit) {
    int32_t low = 0, high = TPC_PLANES;
    while (high - low > 1) {
        const int32_t middle = (low + high) / 2;
        *(w->plane_start[middle] <= hit ? &low : &high) = middle;
    }
    return low;
}

INLINE Int cpu_lanes_from(int32_t first) {
    Int items = {0};
    EACH_LANE (lane) LANE(items, lane) = lane;
    return items + first;
}

#define EACH_ITEM(begin, end, ...)                                                                                     \
    for (int32_t item = (begin); item < (end); item++) __VA_ARGS__;

#define EACH_BATCH(begin, end, ...)                                                                                    \
    for (int32_t first = (begin); first < (end); first += LANES) {                                                     \
        const Mask live = cpu_lanes_from(first) < (end);                                                               \
        const Int item = lesser_int(cpu_lanes_from(first), (end)-1);                                                   \
        __VA_ARGS__;                                                                                                   \
    }

#define EACH_PLANE(EACH, ...)                                                                                          \
    for (int32_t plane = cpu_plane_of(w, begin); begin < end && plane < TPC_PLANES; plane++) {                         \
        const int32_t stop = w->plane_start[plane + 1] < end ? w->plane_start[plane + 1] : end;                        \
        EACH(begin, stop, __VA_ARGS__)                                                                                 \
        begin = stop;                                                                                                  \
    }

#define RUN_ITEM(name) EACH_ITEM(begin, end, name(w, item))
#define RUN_LANES(name) EACH_BATCH(begin, end, name(w, item, live))
#define RUN_TEAM(name) EACH_ITEM(begin, end, name(w, item, 0))
#define RUN_PLANE_ITEM(name) EACH_PLANE(EACH_ITEM, name(w, plane, item))
#define RUN_PLANE_LANES(name) EACH_PLANE(EACH_BATCH, name(w, plane, item, live))

#define DEFINE_RANGE(name, kind)                                                                                       \
    static void name##_range(const Work *restrict w, int32_t begin, int32_t end) { RUN_##kind(name) }
TPC_KERNELS(DEFINE_RANGE)

#define LIST_RANGE(name, kind) name##_range,
const CpuKernel CPU_KERNELS[KERNEL_COUNT] = {TPC_KERNELS(LIST_RANGE)};
