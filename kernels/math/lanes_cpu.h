/* Lanes on the CPU: vectors of sixteen with AVX-512, of eight with AVX2 and FMA, of four otherwise. See lanes.h. */
#ifndef TPC_LANES_CPU_H
#define TPC_LANES_CPU_H

#include <string.h>

#if defined(__AVX512F__)
#define LANES 16
#elif defined(__AVX2__) && defined(__FMA__)
#define LANES 8
#else
#define LANES 4
#endif

typedef float Real __attribute__((vector_size(4 * LANES)));
typedef int32_t Int __attribute__((vector_size(4 * LANES)));
typedef uint32_t Word __attribute__((vector_size(4 * LANES)));
typedef Int Mask; /* -1 or 0 */

/* Subtracting zero spreads a scalar over the lanes and leaves every value as it is, even -0. */
#define REAL(value) ((value) - (Real){0})
#define INT(value) ((value) - (Int){0})
/* Scalar code for each lane, which reaches its values through LANE. */
#define EACH_LANE(lane) for (int lane = 0; (lane) < LANES; (lane)++)
/* The same for those of a mask. */
#define EACH_LANE_OF(lane, mask)                                                                                       \
    for (uint32_t rest_ = bits_of(mask), lane; rest_ && ((lane) = (uint32_t)__builtin_ctz(rest_), true);               \
         rest_ &= rest_ - 1)
#define LANE(values, lane) ((values)[lane])

INLINE Mask except(Mask mask) { return ~mask; }
INLINE Real to_real(Int a) { return __builtin_convertvector(a, Real); }
INLINE Int truncate_in_range(Real a) { return __builtin_convertvector(a, Int); }
INLINE Real as_real(Int bits) { return (Real)bits; }
INLINE Int as_int(Real a) { return (Int)a; }

/* Lane by lane, for any stride. */
INLINE void scatter_each(void *base, size_t stride, Int index, Int value, Mask mask) {
    EACH_LANE (lane) {
        const int32_t word = value[lane];
        if (mask[lane]) memcpy((char *)base + stride * (size_t)index[lane], &word, sizeof word);
    }
}

INLINE void scatter_each_pair(void *base, Int index, Int first, Int second, Mask mask) {
    scatter_each(base, 8, index, first, mask);
    scatter_each((char *)base + 4, 8, index, second, mask);
}

INLINE int32_t largest(Int value) {
    int32_t most = value[0];
    EACH_LANE (lane) most = value[lane] > most ? value[lane] : most;
    return most;
}

/* Each instruction set has the operations that need its intrinsics. */
#if LANES == 16
#include "math/lanes_avx512.h"
#elif LANES == 8
#include "math/lanes_avx2.h"
#else
#include "math/lanes_baseline.h"
#endif

INLINE Real vabs(Real a) { return as_real(as_int(a) & 0x7fffffff); }

#if LANES > 4
/* One comparison of 32 bytes for each lane. `barred` is 0 or the top bit. */
INLINE Int bytes_between(const uint8_t *bytes, Int begin, Int count, Int low, Int span, uint8_t barred) {
    /* A byte times this fills a word, which the processor spreads over a register as it loads it. */
    const Int lows = (Int)((Word)(low & 127) * 0x01010101), spans = (Int)((Word)span * 0x01010101);
    Int outside;
    UNROLL EACH_LANE (lane) {
        const __m256i read = _mm256_loadu_si256((const __m256i *)(bytes + begin[lane]));
        const __m256i above = _mm256_sub_epi8(read, _mm256_set1_epi32(lows[lane])) & _mm256_set1_epi8(127);
        const __m256i beyond = _mm256_cmpgt_epi8(above, _mm256_set1_epi32(spans[lane]));
        outside[lane] = _mm256_movemask_epi8(barred ? _mm256_or_si256(beyond, read) : beyond);
    }
    return ~outside & (Int)(((Word)INT(1) << (Word)max_of_ints(count, INT(0))) - 1);
}
#endif

INLINE Int pick_ints(Mask mask, Int yes, Int no) { return (Int)pick_reals(mask, (Real)yes, (Real)no); }

INLINE void loads_issued(void) {}

INLINE Int load_own(const int32_t *array, Int item, Mask live) {
    Int own;
    if (!live[LANES - 1]) return gather_words(array, sizeof *array, item, live);
    memcpy(&own, array + item[0], sizeof own);
    return own;
}

INLINE void store_own(int32_t *array, Int item, Int value, Mask live) {
    if (live[LANES - 1])
        memcpy(array + item[0], &value, sizeof value);
    else
        scatter_words(array, sizeof *array, item, value, live);
}

INLINE bool any_own(Mask mask) { return any(mask); }
INLINE int32_t count_lanes(Mask mask) { return __builtin_popcount(bits_of(mask)); }

INLINE Int lanes_before(Mask mask) {
    Int before = {0};
    int32_t count = 0;
    EACH_LANE_OF (lane, mask) before[lane] = count++;
    return before;
}

INLINE int32_t add_for_all_lanes(uint64_t *to, int32_t value) { return (int32_t)atomic_add_wide(to, (uint64_t)value); }

/* Asks for array[index] to be brought into the cache. */
INLINE void prefetch(const void *array, size_t size, Int index) {
    UNROLL EACH_LANE (lane) __builtin_prefetch((const char *)array + (int64_t)size * index[lane]);
}
INLINE void end_fetching(void) {}

#endif
