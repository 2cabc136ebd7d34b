/* Wraps kernels in loops over a range of items. For each folder of kernels and each instruction set, the build writes a
 * source that defines CPU_ENTRY(name), the name of a wrapper, and applies DEFINE_CPU_ENTRY to the folder's list. */
#include "backend/cpu.h"
#include "math/lanes.h"

/* The plane that holds `hit`. */
INLINE int32_t cpu_plane_of(const Planes *planes, int32_t hit) {
    int32_t low = planes->first, high = planes->end;
    while (high - low > 1) {
        const int32_t middle = (low + high) / 2;
        *(planes->start[middle] <= hit ? &low : &high) = middle;
    }
    return low;
}

/* Unrolled, the lanes' numbers are a constant; otherwise gcc builds them in memory each time. */
INLINE Int cpu_lanes_from(int32_t first) {
    Int items = {0};
    UNROLL EACH_LANE (lane) LANE(items, lane) = lane;
    return items + first;
}

/* Code without AVX, such as the C library's, runs many times slower until the registers' upper halves are cleared. */
INLINE void leave_lanes(void) {
#ifdef __AVX__
    _mm256_zeroupper();
#endif
}

#define EACH_ITEM(begin, end, ...)                                                                                     \
    for (int32_t item = (begin), stop = (end); item < stop; item++) __VA_ARGS__;

#define EACH_BATCH(begin, end, ...)                                                                                    \
    for (int32_t first = (begin), stop = (end); first < stop; first += LANES) {                                        \
        const Mask live = cpu_lanes_from(first) < stop;                                                                \
        const Int item = vmin_int(cpu_lanes_from(first), stop - 1);                                                    \
        __VA_ARGS__;                                                                                                   \
    }

#define EACH_PLANE(...)                                                                                                \
    const int32_t *start = launch->planes.start;                                                                       \
    for (int32_t plane = cpu_plane_of(&launch->planes, begin); plane < launch->planes.end && start[plane] < end;       \
         plane++)                                                                                                      \
    __VA_ARGS__

#define RUN_ITEM(name) EACH_ITEM(begin, end, name(ctx, &args, item))
#define RUN_LANES(name) EACH_BATCH(begin, end, name(ctx, &args, item, live))
#define RUN_QUEUE(name)                                                                                                \
    if (begin < end) name(ctx, &args, everywhere(true));
#define RUN_TEAM(name) EACH_ITEM(begin, end, name(ctx, &args, item, 0))
#define RUN_BLOCK(name) RUN_TEAM(name)
/* A plane goes whole to the range in which it begins. */
#define RUN_PLANE_ITEM(name)                                                                                           \
    EACH_PLANE(if (start[plane] >= begin) EACH_ITEM(start[plane], start[plane + 1], name(ctx, &args, plane, item)))
#define RUN_PLANE_LANES(name)                                                                                          \
    EACH_PLANE(                                                                                                        \
        EACH_BATCH(max_int(start[plane], begin), min_int(start[plane + 1], end), name(ctx, &args, plane, item, live)))

/* The arguments are copied, so that the compiler knows that no store changes them. */
#define DEFINE_CPU_ENTRY(name, kind, Arguments)                                                                        \
    void CPU_ENTRY(name)(const Launch *launch, int32_t begin, int32_t end) {                                           \
        const Context *restrict ctx = launch->context;                                                                 \
        const Arguments args = *(const Arguments *)launch->arguments;                                                  \
        RUN_##kind(name) leave_lanes();                                                                                \
    }
