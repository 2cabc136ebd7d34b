/* Lanes on the CPU: vectors of eight with AVX2 and FMA, of four otherwise. See lanes.h. */
#ifndef TPC_LANES_CPU_H
#define TPC_LANES_CPU_H

#include <string.h>

#if defined(__AVX2__) && defined(__FMA__)
#include <immintrin.h>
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

INLINE int32_t largest(Int value) {
    int32_t most = value[0];
    EACH_LANE (lane) most = value[lane] > most ? value[lane] : most;
    return most;
}

#if LANES == 8
INLINE bool any(Mask mask) { return _mm256_movemask_ps((Real)mask) != 0; }
INLINE Real pick_reals(Mask mask, Real yes, Real no) { return _mm256_blendv_ps(no, yes, (Real)mask); }
INLINE Real min_of_reals(Real a, Real b) { return _mm256_min_ps(a, b); }
INLINE Real max_of_reals(Real a, Real b) { return _mm256_max_ps(a, b); }
INLINE Real fused_multiply_add(Real a, Real b, Real c) { return _mm256_fmadd_ps(a, b, c); }
INLINE Real vsqrt(Real a) { return _mm256_sqrt_ps(a); }
#else
INLINE bool any(Mask mask) { return (mask[0] | mask[1] | mask[2] | mask[3]) != 0; }
INLINE Real pick_reals(Mask mask, Real yes, Real no) { return (Real)(((Int)yes & mask) | ((Int)no & ~mask)); }
INLINE Real min_of_reals(Real a, Real b) { return pick_reals(a < b, a, b); }
INLINE Real max_of_reals(Real a, Real b) { return pick_reals(a > b, a, b); }
INLINE Real fused_multiply_add(Real a, Real b, Real c) {
    EACH_LANE (lane) a[lane] = fmaf(a[lane], b[lane], c[lane]);
    return a;
}
INLINE Real vsqrt(Real a) {
    EACH_LANE (lane) a[lane] = sqrtf(a[lane]);
    return a;
}
#endif

INLINE Int pick_ints(Mask mask, Int yes, Int no) { return (Int)pick_reals(mask, (Real)yes, (Real)no); }

INLINE Int gather_words(const void *base, size_t stride, Int index, Mask mask) {
    Int words = {0};
#if LANES == 8
    if (stride == 4) return (Int)_mm256_mask_i32gather_epi32((__m256i)words, base, (__m256i)index, (__m256i)mask, 4);
    if (stride == 8) return (Int)_mm256_mask_i32gather_epi32((__m256i)words, base, (__m256i)index, (__m256i)mask, 8);
#endif
    EACH_LANE (lane) {
        int32_t word = 0;
        if (mask[lane]) memcpy(&word, (const char *)base + stride * (size_t)index[lane], sizeof word);
        words[lane] = word;
    }
    return words;
}

/* Both words of an array of 8-byte records. */
INLINE void gather_pairs(const void *base, Int index, Mask mask, Int *first, Int *second) {
    *first = gather_words(base, 8, index, mask);
    *second = gather_words((const char *)base + 4, 8, index, mask);
}

/* Bit i says whether low <= (words[2 * (begin + i)] & field) <= high, for i below count. Nine records beyond the
 * last must be readable. */
INLINE Int hits_between(const int32_t *words, Int begin, Int count, int32_t field, Int low, Int high) {
    Int found = {0};
    EACH_LANE (lane) {
        const int32_t *from = words + 2 * (int64_t)begin[lane];
        uint32_t bits = 0;
#if LANES == 8
        int i = 0;
        do {
            const __m256 mixed = _mm256_shuffle_ps(_mm256_loadu_ps((const float *)from + 2 * i),
                                                   _mm256_loadu_ps((const float *)from + 2 * i + 8), 0x88);
            const Int values = (Int)_mm256_permute4x64_pd((__m256d)mixed, 0xd8) & field;
            bits |= (uint32_t)_mm256_movemask_ps((Real)((values < low[lane]) | (values > high[lane]))) << i;
        } while ((i += 8) < count[lane]);
#else
        for (int i = 0; i < count[lane]; i++)
            bits |= (uint32_t)((from[2 * i] & field) < low[lane] || (from[2 * i] & field) > high[lane]) << i;
#endif
        found[lane] = count[lane] > 0 ? (int32_t)(~bits & ((1u << count[lane]) - 1)) : 0;
    }
    return found;
}

/* Asks for array[index] to be brought into the cache. */
INLINE void prefetch(const void *array, size_t size, Int index) {
    EACH_LANE (lane) __builtin_prefetch((const char *)array + size * (size_t)index[lane]);
}

INLINE void scatter_words(void *base, size_t stride, Int index, Int value, Mask mask) {
    EACH_LANE (lane) {
        const int32_t word = value[lane];
        if (mask[lane]) memcpy((char *)base + stride * (size_t)index[lane], &word, sizeof word);
    }
}

#endif
