/* Exact: a float in lanes whose every operation is rounded as written, whatever the compiler's flags.
 *
 * The tracker's Real is exact only as long as the user does not ask for fast math. The filter of the compressed format
 * must be so always: a prediction that rounds the other way moves every later cluster of its strand. The CPU has no
 * fast math. On a GPU, Exact is a type of its own that turns into a float only through `inexact`, so that no ordinary
 * operation can slip in. */
#ifndef TPC_COMPRESSION_EXACT_H
#define TPC_COMPRESSION_EXACT_H

#include "math/lanes.h"

#if TPC_GPU
struct Exact {
    float value;
    Exact() = default;
    __device__ __forceinline__ Exact(float from) : value(from) {}
};

#define EXACT(value) Exact(value)
INLINE Real inexact(Exact a) { return a.value; }

#ifdef __HIPCC__
/* The optimiser cannot see through this, so it neither fuses nor narrows. A quotient or root of floats that is taken in
 * double precision rounds to the right float. */
template <class Number> INLINE Number opaque(Number value) {
    asm("" : "+v"(value));
    return value;
}
INLINE Exact operator+(Exact a, Exact b) { return a.value + b.value; }
INLINE Exact operator-(Exact a, Exact b) { return a.value - b.value; }
INLINE Exact operator*(Exact a, Exact b) { return opaque(a.value * b.value); }
INLINE Exact operator/(Exact a, Exact b) { return (float)(opaque((double)a.value) / (double)b.value); }
INLINE Exact exact_sqrt(Exact a) { return (float)sqrt(opaque((double)a.value)); }
#else
/* An instruction that names its rounding is never fused, and keeps denormals. */
#define EXACT_OPERATOR(symbol, instruction)                                                                            \
    INLINE Exact operator symbol(Exact a, Exact b) {                                                                   \
        asm(instruction " %0, %1, %2;" : "=f"(a.value) : "f"(a.value), "f"(b.value));                                  \
        return a;                                                                                                      \
    }
EXACT_OPERATOR(+, "add.rn.f32")
EXACT_OPERATOR(-, "sub.rn.f32")
EXACT_OPERATOR(*, "mul.rn.f32")
EXACT_OPERATOR(/, "div.rn.f32")
INLINE Exact exact_sqrt(Exact a) {
    asm("sqrt.rn.f32 %0, %1;" : "=f"(a.value) : "f"(a.value));
    return a;
}
#endif

INLINE Exact operator-(Exact a) { return as_real(as_int(a.value) ^ (-INT32_MAX - 1)); }
INLINE Mask operator<(Exact a, Exact b) { return a.value < b.value; }
INLINE Mask operator>(Exact a, Exact b) { return a.value > b.value; }
INLINE Mask operator>=(Exact a, Exact b) { return a.value >= b.value; }
INLINE Mask operator!=(Exact a, Exact b) { return a.value != b.value; }

#else
typedef Real Exact;

#define EXACT(value) REAL(value)
INLINE Real inexact(Exact a) { return a; }
INLINE Exact exact_sqrt(Exact a) { return vsqrt(a); }
#endif

INLINE Exact exact_of(Int a) { return to_real(a); }
INLINE Exact exact_abs(Exact a) { return vabs(inexact(a)); }
INLINE Exact exact_load(const float *table, Int index) { return load_reals(table, index, everywhere(true)); }
#define exact_pick(mask, yes, no) EXACT(pick_reals(mask, inexact(EXACT(yes)), inexact(EXACT(no))))
/* A NaN becomes `low`. */
INLINE Exact exact_clamp(Exact a, float low, float high) { return clamp(inexact(a), low, high); }

#endif
