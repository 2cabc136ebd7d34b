/* Four lanes on any processor. Part of lanes_cpu.h. */
#ifndef TPC_LANES_BASELINE_H
#define TPC_LANES_BASELINE_H

INLINE uint32_t bits_of(Mask mask) { return (uint32_t)((mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8)); }
INLINE bool any(Mask mask) { return (mask[0] | mask[1] | mask[2] | mask[3]) != 0; }
INLINE Real pick_reals(Mask mask, Real yes, Real no) { return (Real)(((Int)yes & mask) | ((Int)no & ~mask)); }
INLINE Real min_of_reals(Real a, Real b) { return pick_reals(a < b, a, b); }
INLINE Real max_of_reals(Real a, Real b) { return pick_reals(a > b, a, b); }
INLINE Int min_of_ints(Int a, Int b) { return (Int)pick_reals(a < b, (Real)a, (Real)b); }
INLINE Int max_of_ints(Int a, Int b) { return (Int)pick_reals(a > b, (Real)a, (Real)b); }
INLINE Real fused_multiply_add(Real a, Real b, Real c) {
    EACH_LANE (lane) a[lane] = fmaf(a[lane], b[lane], c[lane]);
    return a;
}
INLINE Real vsqrt(Real a) {
    EACH_LANE (lane) a[lane] = sqrtf(a[lane]);
    return a;
}

INLINE Int gather_words(const void *base, size_t stride, Int index, Mask mask) {
    Int words = {0};
    EACH_LANE (lane) {
        int32_t word = 0;
        if (mask[lane]) memcpy(&word, (const char *)base + stride * (size_t)index[lane], sizeof word);
        words[lane] = word;
    }
    return words;
}

INLINE void gather_quads(const void *base, size_t stride, Int index, Real words[4]) {
    UNROLL for (int k = 0; k < 4; k++) words[k] =
        as_real(gather_words((const float *)base + k, 4, index * (int32_t)(stride / 4), INT(-1)));
}

INLINE Int gather_bytes(const uint8_t *bytes, Int index, Mask mask) {
    Int read = {0};
    EACH_LANE (lane) read[lane] = mask[lane] ? bytes[index[lane]] : 0;
    return read;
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

INLINE Int bytes_between(const uint8_t *bytes, Int begin, Int count, Int low, Int span, uint8_t barred) {
    Int found = {0};
    EACH_LANE (lane) {
        const uint8_t *from = bytes + begin[lane];
        for (int i = 0; i < count[lane]; i++)
            found[lane] |= (((from[i] - low[lane]) & 127) <= span[lane] && !(from[i] & barred)) << i;
    }
    return found;
}

#endif
