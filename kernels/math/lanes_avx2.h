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
    if (!any(mask)) return (Int)zero;
    /* Without a branch for each lane. */
    index &= mask;
    Int words;
    UNROLL EACH_LANE (lane) {
        int32_t word;
        memcpy(&word, (const char *)base + stride * (uint32_t)index[lane], sizeof word);
        words[lane] = word;
    }
    return words & mask;
}

INLINE Int gather_bytes(const uint8_t *bytes, Int index, Mask mask) {
    return (Int)_mm256_mask_i32gather_epi32(_mm256_setzero_si256(), (const int *)bytes, (__m256i)index, (__m256i)mask,
                                            1) &
           UINT8_MAX;
}

/* Pairs and quads are loaded lane by lane and transposed, which is quicker than a gather for each word. */
INLINE void gather_pairs(const void *base, Int index, Mask mask, Int *first, Int *second) {
    if (!any(mask)) return;
    index &= mask;
#define PAIR(lane) ((const __m64 *)base + (uint32_t)index[lane])
#define TWO_PAIRS(lane) _mm_loadh_pi((__m128)_mm_loadl_epi64((const __m128i *)PAIR(lane)), PAIR((lane) + 1))
    const __m256 low = _mm256_set_m128(TWO_PAIRS(4), TWO_PAIRS(0)), high = _mm256_set_m128(TWO_PAIRS(6), TWO_PAIRS(2));
#undef TWO_PAIRS
#undef PAIR
    *first = (Int)pick_reals(mask, _mm256_shuffle_ps(low, high, _MM_SHUFFLE(2, 0, 2, 0)), (Real)*first);
    *second = (Int)pick_reals(mask, _mm256_shuffle_ps(low, high, _MM_SHUFFLE(3, 1, 3, 1)), (Real)*second);
}

INLINE void gather_quads(const void *base, size_t stride, Int index, Real words[4]) {
    __m256 rows[4];
#define QUAD(lane) ((const float *)((const char *)base + stride * (uint32_t)index[lane]))
    UNROLL for (int k = 0; k < 4; k++) rows[k] = _mm256_loadu2_m128(QUAD(k + 4), QUAD(k));
#undef QUAD
    const __m256d low[2] = {(__m256d)_mm256_unpacklo_ps(rows[0], rows[1]),
                            (__m256d)_mm256_unpacklo_ps(rows[2], rows[3])};
    const __m256d high[2] = {(__m256d)_mm256_unpackhi_ps(rows[0], rows[1]),
                             (__m256d)_mm256_unpackhi_ps(rows[2], rows[3])};
    words[0] = (Real)_mm256_unpacklo_pd(low[0], low[1]);
    words[1] = (Real)_mm256_unpackhi_pd(low[0], low[1]);
    words[2] = (Real)_mm256_unpacklo_pd(high[0], high[1]);
    words[3] = (Real)_mm256_unpackhi_pd(high[0], high[1]);
}

INLINE void scatter_pairs(void *base, Int index, Int first, Int second, Mask mask) {
    scatter_each_pair(base, index, first, second, mask);
}

INLINE void scatter_words(void *base, size_t stride, Int index, Int value, Mask mask) {
    scatter_each(base, stride, index, value, mask);
}

#endif
