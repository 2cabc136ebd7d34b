/* Elementary functions over lanes, from exactly rounded operations alone. */
#ifndef TPC_FUNCTIONS_H
#define TPC_FUNCTIONS_H

#include "math/lanes.h"

#define PI_F 3.14159265f

/* The natural logarithm of a positive number to within 0.03, read off its bits: enough for likelihoods. */
INLINE Real rough_log(Real a) { return mad(to_real(as_int(a) - 0x3f800000), 0.69314718f / 8388608.0f, 0.03f); }

/* atan2 to within 2e-6, and as precise relatively near 0. The angle is halved twice, then a short series does. */
INLINE Real vatan2(Real y, Real x) {
    Real t = y / vmax(vabs(x) + vsqrt(mad(x, x, y * y)), 1e-30f);
    t = t / (1.0f + vsqrt(mad(t, t, 1.0f)));
    const Real u = t * t;
    Real series = mad(u, 1.0f / 13, -1.0f / 11);
    series = mad(u, mad(u, mad(u, series, 1.0f / 9), -1.0f / 7), 1.0f / 5);
    const Real angle = 4.0f * t * mad(u, mad(u, series, -1.0f / 3), 1.0f);
    return pick(x < 0.0f, sign_of(y) * PI_F - angle, angle);
}

/* 1 / a and 1 / sqrt(a) of a positive number, to within 0.3%: a guess from the bits, and one Newton step. A GPU
 * takes a dozen instructions and a branch for the exact ones, which the error model does not need. */
INLINE Real rough_inverse(Real a) {
    const Real guess = as_real(0x7ef311c7 - (as_int(a) & 0x7fffffff));
    return guess * mad(-a, guess, 2.0013f);
}

INLINE Real rough_rsqrt(Real a) {
    const Real guess = as_real(0x5f375a86 - ((as_int(a) & 0x7fffffff) >> 1));
    return guess * mad(-0.5f * a * guess, guess, 1.5009f);
}

/* With a second step, to within 2e-5. The inverse is never too large. */
INLINE Real fine_inverse(Real a) {
    const Real rough = rough_inverse(a);
    return rough * mad(-a, rough, 1.999998f);
}

INLINE Real fine_rsqrt(Real a) {
    const Real rough = rough_rsqrt(a);
    return rough * mad(-0.5f * a * rough, rough, 1.5f);
}

INLINE Real rough_sqrt(Real a) { return a * rough_rsqrt(a); }
INLINE Real cosine_from(Real sine) { return vsqrt(mad(-sine, sine, 1.0f)); }
INLINE Real clamp_abs(Real a, float limit) { return clamp(a, -limit, limit); }
INLINE Mask is_finite(Real a) { return vabs(a) < 1e30f; }
INLINE int32_t smallest(Int value) { return -largest(-value); }
/* The position of the lowest set bit, of the low 31. */
INLINE Int lowest_bit(Int bits) { return (as_int(to_real(bits & -bits)) >> 23) - 127; }

#endif
