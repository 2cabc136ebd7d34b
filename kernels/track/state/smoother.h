/* The smoother: a track's position in a row, from the hits on both sides and not from the row's own.
 *
 * The outward filter predicts a with the variance A from the inner hits, and the inward one b with B from the outer
 * hits. They are independent, so the best interpolation is their weighted mean
 *
 *     (B a + A b) / (A + B),   with the variance A B / (A + B).
 *
 * y and z are combined separately, which loses little: their correlation is small. */
#ifndef TPC_TRACK_SMOOTHER_H
#define TPC_TRACK_SMOOTHER_H

#include "math/kalman.h"

/* Beyond this chi2, the predictions from the two directions are not of one particle. */
#define AGREEMENT_CHI2 20.0f

/* What the outward pass expected in a row before it saw the row's hit. */
typedef struct {
    Real y, z, yy, zz;
} Prediction;

/* The same in half the memory, whose traffic bounds a GPU: the position counts from the row's hit, and each number
 * keeps the top half of its bits. That is good to 0.4%. */
typedef struct __attribute__((aligned(8))) {
    Int offsets, variances;
} PackedPrediction;

enum { HALF_BITS = 16, LOW_HALF = (1 << HALF_BITS) - 1, HALF_STEP = 1 << (HALF_BITS - 1) };

INLINE Int pack_halves(Real high, Real low) {
    return (Int)((((Word)as_int(high) + HALF_STEP) & ~(uint32_t)LOW_HALF) |
                 ((Word)as_int(low) + HALF_STEP) >> HALF_BITS);
}
INLINE Real high_half(Int word) { return as_real(word & ~LOW_HALF); }
INLINE Real low_half(Int word) { return as_real((Int)((Word)word << HALF_BITS)); }

INLINE PackedPrediction pack_prediction(const Position *at, const Position *hit) {
    const PackedPrediction packed = {pack_halves(at->y - hit->y, at->z - hit->z), pack_halves(at->yy, at->zz)};
    return packed;
}

INLINE Prediction unpack_prediction(PackedPrediction packed, const Position *hit) {
    const Prediction prediction = {hit->y + high_half(packed.offsets), hit->z + low_half(packed.offsets),
                                   high_half(packed.variances), low_half(packed.variances)};
    return prediction;
}

/* Combines a prediction with that from the other side, in the lanes of `mask` where the two agree. */
INLINE Position interpolate(const Position *own, const Prediction *other, Mask mask) {
    const Real dy = other->y - own->y, dz = other->z - own->z;
    const Real per_y = rough_inverse(own->yy + other->yy), per_z = rough_inverse(own->zz + other->zz);
    const Mask agree = mask & (mad(dy * dy, per_y, dz * dz * per_z) < AGREEMENT_CHI2);
    const Real keep_y = other->yy * per_y, keep_z = other->zz * per_z;
    const Position both = {pick(agree, mad(-keep_y, dy, other->y), own->y),
                           pick(agree, mad(-keep_z, dz, other->z), own->z), pick(agree, keep_y * own->yy, own->yy),
                           pick(agree, 0.0f, own->yz), pick(agree, keep_z * own->zz, own->zz)};
    return both;
}

#endif
