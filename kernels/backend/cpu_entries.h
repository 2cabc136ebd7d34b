/* Wraps kernels in loops over a range of items. For each folder of kernels and each instruction set, the build writes a
 * source that defines CPU_ENTRY(name), the name of a wrapper, and applies DEFINE_CPU_ENTRY to the folder's list. */
#include "backend/cpu.h"
#include "math/lanes.h"

/* The plane that holds `hit`. */
INLINE int32_t cpu_plane_of(const int32_t *plane_start, int32_t hit) {
    int32_t low = 0, high = TPC_PLANES;
    while (high - low > 1) {
        const int32_t middle = (low + high) / 2;
        *(plane_start[middle] <= hit ? &low : &high) = middle;
    }
    return low;
}

INLINE Int cpu_lanes_from(int32_t first) {
    Int items = {0};
    EACH_LANE (lane) LANE(items, lane) = lane;
    return items + first;
}

/* Code without AVX, such as the C library's, runs many times slower until the registers' upper halves are cleared. */
INLINE void leave_lanes(void) {
#ifdef __AVX__
    _mm256_zeroupper();
#endif
}

#define EACH_ITEM(begin, end, ...)                                                                                     \
    for (int32_t item = (begin); item < (end); item++) __VA_ARGS__;

#define EACH_BATCH(begin, end, ...)                                                                                    \
    for (int32_t first = (begin); first < (end); first += LANES) {                                                     \
        const Mask live = cpu_lanes_from(first) < (end);                                                               \
        const Int item = vmin_int(cpu_lanes_from(first), (end)-1);                                                     \
        __VA_ARGS__;                                                                                                   \
    }

#define EACH_PLANE(EACH, ...)                                                                                          \
    const int32_t *start = launch->planes.start;                                                                       \
    for (int32_t plane = cpu_plane_of(start, begin); begin < end && plane < TPC_PLANES; plane++) {                     \
        const int32_t stop = start[plane + 1] < end ? start[plane + 1] : end;                                          \
        EACH(begin, stop, __VA_ARGS__)                                                                                 \
        begin = stop;                                                                                                  \
    }

#define RUN_ITEM(name) EACH_ITEM(begin, end, name(ctx, &args, item))
#define RUN_LANES(name) EACH_BATCH(begin, end, name(ctx, &args, item, live))
#define RUN_QUEUE(name)                                                                                                \
    if (begin < end) name(ctx, &args);
#define RUN_TEAM(name) EACH_ITEM(begin, end, name(ctx, &args, item, 0))
#define RUN_BLOCK(name) RUN_TEAM(name)
#define RUN_PLANE_ITEM(name) EACH_PLANE(EACH_ITEM, name(ctx, &args, plane, item))
#define RUN_PLANE_LANES(name) EACH_PLANE(EACH_BATCH, name(ctx, &args, plane, item, live))

/* The arguments are copied, so that the compiler knows that no store changes them. */
#define DEFINE_CPU_ENTRY(name, kind, Arguments)                                                                        \
    void CPU_ENTRY(name)(const Launch *launch, int32_t begin, int32_t end) {                                           \
        const Context *restrict ctx = launch->context;                                                                 \
        const Arguments args = *(const Arguments *)launch->arguments;                                                  \
        RUN_##kind(name) leave_lanes();                                                                                \
    }
