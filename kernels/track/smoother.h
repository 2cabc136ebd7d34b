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
typedef struct __attribute__((aligned(16))) {
    Real y, z, yy, zz;
} Prediction;

INLINE Prediction prediction_of(const Position *at) {
    const Prediction prediction = {at->y, at->z, at->yy, at->zz};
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
