/* Eight lanes with AVX2 and FMA. Part of lanes_cpu.h. */
#ifndef TPC_LANES_AVX2_H
#define TPC_LANES_AVX2_H

#include <immintrin.h>

INLINE uint32_t bits_of(Mask mask) { return (uint32_t)_mm256_movemask_ps((Real)mask); }
INLINE bool any(Mask mask) { return bits_of(mask) != 0; }
INLINE Real pick_reals(Mask mask, Real yes, Real no) { return _mm256_blendv_ps(no, yes, (Real)mask); }
INLINE Real min_of_reals(Real a, Real b) { return _mm256_min_ps(a, b); }
INLINE Real max_of_reals(Real a, Real b) { return _mm256_max_ps(a, b); }
INLINE Int min_of_ints(Int a, Int b) { return (Int)_mm256_min_epi32((__m256i)a, (__m256i)b); }
INLINE Int max_of_ints(Int a, Int b) { return (Int)_mm256_max_epi32((__m256i)a, (__m256i)b); }
INLINE Real fused_multiply_add(Real a, Real b, Real c) { return _mm256_fmadd_ps(a, b, c); }
INLINE Real vsqrt(Real a) { return _mm256_sqrt_ps(a); }

INLINE Int gather_words(const void *base, size_t stride, Int index, Mask mask) {
    const __m256i zero = _mm256_setzero_si256();
    if (stride == 4) return (Int)_mm256_mask_i32gather_epi32(zero, base, (__m256i)index, (__m256i)mask, 4);
    if (stride == 8) return (Int)_mm256_mask_i32gather_epi32(zero, base, (__m256i)index, (__m256i)mask, 8);
    return gather_each(base, stride, index, mask);
}

INLINE Int gather_bytes(const uint8_t *bytes, Int index, Mask mask) {
    return (Int)_mm256_mask_i32gather_epi32(_mm256_setzero_si256(), (const int *)bytes, (__m256i)index, (__m256i)mask,
                                            1) &
           UINT8_MAX;
}

INLINE void gather_pairs(const void *base, Int index, Mask mask, Int *first, Int *second) {
    *first = (*first & ~mask) | gather_words(base, 8, index, mask);
    *second = (*second & ~mask) | gather_words((const char *)base + 4, 8, index, mask);
}

INLINE void scatter_pairs(void *base, Int index, Int first, Int second, Mask mask) {
    scatter_each_pair(base, index, first, second, mask);
}

INLINE void scatter_words(void *base, size_t stride, Int index, Int value, Mask mask) {
    scatter_each(base, stride, index, value, mask);
}

#endif
