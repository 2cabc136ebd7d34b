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
typedef Int Mask; /* -1 or 0 */

/* Subtracting zero spreads a scalar over the lanes and leaves every value as it is, even -0. */
#define REAL(value) ((value) - (Real){0})
#define INT(value) ((value) - (Int){0})
/* Scalar code for each lane, which reaches its values through LANE. */
#define EACH_LANE(lane) for (int lane = 0; (lane) < LANES; (lane)++)
#define LANE(values, lane) ((values)[lane])

INLINE Mask except(Mask mask) { return ~mask; }
INLINE Real to_real(Int a) { return __builtin_convertvector(a, Real); }
INLINE Int truncate_in_range(Real a) { return __builtin_convertvector(a, Int); }
INLINE Real as_real(Int bits) { return (Real)bits; }
INLINE Int as_int(Real a) { return (Int)a; }

/* Lane by lane, for any stride. */
INLINE Int gather_each(const void *base, size_t stride, Int index, Mask mask) {
    Int words = {0};
    EACH_LANE (lane) {
        int32_t word = 0;
        if (mask[lane]) memcpy(&word, (const char *)base + stride * (size_t)index[lane], sizeof word);
        words[lane] = word;
    }
    return words;
}

INLINE void scatter_each(void *base, size_t stride, Int index, Int value, Mask mask) {
    EACH_LANE (lane) {
        const int32_t word = value[lane];
        if (mask[lane]) memcpy((char *)base + stride * (size_t)index[lane], &word, sizeof word);
    }
}

INLINE int32_t largest(Int value) {
    int32_t most = value[0];
    EACH_LANE (lane) most = value[lane] > most ? value[lane] : most;
    return most;
}

/* Each instruction set has any, pick_reals, min_of_ and max_of_ reals and ints, fused_multiply_add, vsqrt, and:
 *
 *   gather_words, scatter_words   a word at base + stride * index
 *   gather_pairs                  both words of an array of 8-byte records
 *   hits_between                  bit i says whether low <= (words[2 * (begin + i)] & field) <= high, for i below
 * count. Nine records beyond the last must be readable. */
#if LANES == 16
#include "math/lanes_avx512.h"
#elif LANES == 8
#include "math/lanes_avx2.h"
#else
#include "math/lanes_baseline.h"
#endif

INLINE Int pick_ints(Mask mask, Int yes, Int no) { return (Int)pick_reals(mask, (Real)yes, (Real)no); }

/* Asks for array[index] to be brought into the cache. */
INLINE void prefetch(const void *array, size_t size, Int index) {
    EACH_LANE (lane) __builtin_prefetch((const char *)array + size * (size_t)index[lane]);
}

#endif
