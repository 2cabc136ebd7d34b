/* Sixteen lanes with AVX-512. Part of lanes_cpu.h. */
#ifndef TPC_LANES_AVX512_H
#define TPC_LANES_AVX512_H

#include <immintrin.h>

INLINE __mmask16 bits_of(Mask mask) { return _mm512_movepi32_mask((__m512i)mask); }
INLINE bool any(Mask mask) { return bits_of(mask) != 0; }
/* The truth table of a bitwise "mask ? yes : no". */
enum { BITWISE_SELECT = 0xca };
INLINE Real pick_reals(Mask mask, Real yes, Real no) {
    return (Real)_mm512_ternarylogic_epi32((__m512i)mask, (__m512i)yes, (__m512i)no, BITWISE_SELECT);
}
INLINE Real min_of_reals(Real a, Real b) { return _mm512_min_ps(a, b); }
INLINE Real max_of_reals(Real a, Real b) { return _mm512_max_ps(a, b); }
INLINE Int min_of_ints(Int a, Int b) { return (Int)_mm512_min_epi32((__m512i)a, (__m512i)b); }
INLINE Int max_of_ints(Int a, Int b) { return (Int)_mm512_max_epi32((__m512i)a, (__m512i)b); }
INLINE Real fused_multiply_add(Real a, Real b, Real c) { return _mm512_fmadd_ps(a, b, c); }
INLINE Real vsqrt(Real a) { return _mm512_sqrt_ps(a); }

/* The byte offsets of the lower or upper eight lanes. They may need more than 32 bits. */
INLINE __m512i offsets_of_half(Int index, size_t stride, bool upper) {
    const __m256i half = upper ? _mm512_extracti64x4_epi64((__m512i)index, 1) : _mm512_castsi512_si256((__m512i)index);
    return _mm512_mul_epi32(_mm512_cvtepi32_epi64(half), _mm512_set1_epi64((int64_t)stride));
}

INLINE Int gather_words(const void *base, size_t stride, Int index, Mask mask) {
    const __m512i zero = _mm512_setzero_si512();
    if (stride == 4) return (Int)_mm512_mask_i32gather_epi32(zero, bits_of(mask), (__m512i)index, base, 4);
    if (stride == 8) return (Int)_mm512_mask_i32gather_epi32(zero, bits_of(mask), (__m512i)index, base, 8);
    const __mmask16 bits = bits_of(mask);
    const __m256i none = _mm256_setzero_si256();
    const __m256i low =
        _mm512_mask_i64gather_epi32(none, (__mmask8)bits, offsets_of_half(index, stride, false), base, 1);
    const __m256i high =
        _mm512_mask_i64gather_epi32(none, (__mmask8)(bits >> 8), offsets_of_half(index, stride, true), base, 1);
    return (Int)_mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
}

INLINE Int gather_bytes(const uint8_t *bytes, Int index, Mask mask) {
    return (Int)_mm512_mask_i32gather_epi32(_mm512_setzero_si512(), bits_of(mask), (__m512i)index, bytes, 1) &
           UINT8_MAX;
}

/* Loading each lane's four words together and transposing is quicker than four gathers. */
INLINE void gather_quads(const void *base, size_t stride, Int index, Real words[4]) {
    __m512 rows[4];
#define QUAD(lane) _mm_loadu_ps((const float *)((const char *)base + stride * (uint32_t)index[lane]))
    UNROLL for (int k = 0; k < 4; k++) {
        rows[k] = _mm512_insertf32x4(_mm512_castps128_ps512(QUAD(k)), QUAD(k + 4), 1);
        rows[k] = _mm512_insertf32x4(_mm512_insertf32x4(rows[k], QUAD(k + 8), 2), QUAD(k + 12), 3);
    }
#undef QUAD
    const __m512d low[2] = {(__m512d)_mm512_unpacklo_ps(rows[0], rows[1]),
                            (__m512d)_mm512_unpacklo_ps(rows[2], rows[3])};
    const __m512d high[2] = {(__m512d)_mm512_unpackhi_ps(rows[0], rows[1]),
                             (__m512d)_mm512_unpackhi_ps(rows[2], rows[3])};
    words[0] = (Real)_mm512_unpacklo_pd(low[0], low[1]);
    words[1] = (Real)_mm512_unpackhi_pd(low[0], low[1]);
    words[2] = (Real)_mm512_unpacklo_pd(high[0], high[1]);
    words[3] = (Real)_mm512_unpackhi_pd(high[0], high[1]);
}

#define EVEN_WORDS _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30)
#define INTERLEAVED_WORDS _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23)

INLINE void gather_pairs(const void *base, Int index, Mask mask, Int *first, Int *second) {
    const __m512i zero = _mm512_setzero_si512();
    const __mmask16 bits = bits_of(mask);
    const __m512i low =
        _mm512_mask_i32gather_epi64(zero, (__mmask8)bits, _mm512_castsi512_si256((__m512i)index), base, 8);
    const __m512i high =
        _mm512_mask_i32gather_epi64(zero, (__mmask8)(bits >> 8), _mm512_extracti64x4_epi64((__m512i)index, 1), base, 8);
    *first = (Int)_mm512_mask_mov_epi32((__m512i)*first, bits, _mm512_permutex2var_epi32(low, EVEN_WORDS, high));
    *second = (Int)_mm512_mask_mov_epi32((__m512i)*second, bits,
                                         _mm512_permutex2var_epi32(low, (__m512i)((Int)EVEN_WORDS + 1), high));
}

INLINE void scatter_pairs(void *base, Int index, Int first, Int second, Mask mask) {
    const __mmask16 bits = bits_of(mask);
    const __m512i low = _mm512_permutex2var_epi32((__m512i)first, INTERLEAVED_WORDS, (__m512i)second);
    const __m512i high =
        _mm512_permutex2var_epi32((__m512i)first, (__m512i)((Int)INTERLEAVED_WORDS + LANES / 2), (__m512i)second);
    _mm512_mask_i32scatter_epi64(base, (__mmask8)bits, _mm512_castsi512_si256((__m512i)index), low, 8);
    _mm512_mask_i32scatter_epi64(base, (__mmask8)(bits >> 8), _mm512_extracti64x4_epi64((__m512i)index, 1), high, 8);
}

INLINE void scatter_words(void *base, size_t stride, Int index, Int value, Mask mask) {
    if (stride == 4)
        _mm512_mask_i32scatter_epi32(base, bits_of(mask), (__m512i)index, (__m512i)value, 4);
    else if (stride == 8)
        _mm512_mask_i32scatter_epi32(base, bits_of(mask), (__m512i)index, (__m512i)value, 8);
    else {
        _mm512_mask_i64scatter_epi32(base, (__mmask8)bits_of(mask), offsets_of_half(index, stride, false),
                                     _mm512_castsi512_si256((__m512i)value), 1);
        _mm512_mask_i64scatter_epi32(base, (__mmask8)(bits_of(mask) >> 8), offsets_of_half(index, stride, true),
                                     _mm512_extracti64x4_epi64((__m512i)value, 1), 1);
    }
}

#endif
