/* A square root that is rounded correctly, from one that may be off by a unit in the last place, as that of AMD's
 * instruction is. */
#ifndef TPC_ROOT_H
#define TPC_ROOT_H

#include "math/prelude.h"

/* Below this the residuals would underflow. */
#define SMALLEST_CORRECTABLE_SQUARE 0x1p-96f

/* A root is nearer to the guess than to its neighbour if the square lies on the guess's side of their product, and a
 * fused multiply-add has the sign of that difference exactly. For 0, infinity and NaN both comparisons are false. */
INLINE float corrected_root(float square, float guess) {
    const float below = bits_float((int32_t)((uint32_t)float_bits(guess) - 1));
    const float above = bits_float((int32_t)((uint32_t)float_bits(guess) + 1));
    return fmaf(-above, guess, square) > 0.0f ? above : fmaf(-below, guess, square) <= 0.0f ? below : guess;
}

/* hipRTC 5.2 compiles sqrtf to the bare instruction, whatever the flags. */
#if defined(__HIPCC__) && defined(TPC_RTC) && !defined(TPC_FAST_MATH)
INLINE float rounded_root(float square) {
    const bool tiny = square < SMALLEST_CORRECTABLE_SQUARE;
    const float scaled = tiny ? square * 0x1p64f : square;
    const float root = corrected_root(scaled, __builtin_amdgcn_sqrtf(scaled));
    return tiny ? root * 0x1p-32f : root;
}
#define sqrtf rounded_root
#endif

#endif
