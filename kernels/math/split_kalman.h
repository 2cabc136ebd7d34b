/* The Kalman filter of kalman.h as two smaller ones: y, snp and q/pT in the transverse plane, and z and tgl along the
 * arc. It ignores the correlations between them, and leaves those six covariances alone. That is a third of the work,
 * and good enough to pick hits, whose own errors are far larger than the prediction's. */
#ifndef TPC_SPLIT_KALMAN_H
#define TPC_SPLIT_KALMAN_H

#include "math/kalman.h"

INLINE bool is_transverse(int i) { return i != P_Z && i != P_TGL; }
INLINE bool in_one_filter(int i, int j) { return is_transverse(i) == is_transverse(j); }

/* Every i >= j of a covariance that these filters keep. */
#define EACH_SPLIT_COVARIANCE(i, j)                                                                                    \
    UNROLL for (int i = 0; (i) < PARAMETERS; (i)++) UNROLL for (int j = 0; (j) <= (i); (j)++) if (in_one_filter(i, j))

/* shear and rescale of kalman.h, within one of the two. */
INLINE void split_shear(Helix *h, int i, int j, Real factor) {
    const Real before = COV(h, i, j);
    UNROLL for (int k = 0; k < PARAMETERS; k++) {
        if (k != i && in_one_filter(i, k)) COV(h, i, k) = mad(factor, COV(h, j, k), COV(h, i, k));
    }
    COV(h, i, i) = mad(factor, before + COV(h, i, j), COV(h, i, i));
}

INLINE void split_rescale(Helix *h, int i, Real factor) {
    UNROLL for (int k = 0; k < PARAMETERS; k++) {
        if (in_one_filter(i, k)) COV(h, i, k) *= k == i ? factor * factor : factor;
    }
}

/* Like helix_propagate, but along the direction at the middle of the step, whose secant is c:
 *
 *     dy = snp c dx        arc = c dx        dy/dsnp = c^3 dx        dy/dqpt = dy/dsnp * bend dx / 2
 *
 * The relative error is about an eighth of the squared turn. */
INLINE Real split_propagate(Helix *h, Real x, float bend, float max_snp, Mask *turned) {
    const Real dx = x - h->x, snp_by_qpt = bend * dx, unlimited = mad(snp_by_qpt, h->p[P_QPT], h->p[P_SNP]);
    const Real end = clamp_abs(unlimited, max_snp), middle = 0.5f * (h->p[P_SNP] + end);
    const Real secant = fine_rsqrt(mad(-middle, middle, 1.0f)), arc = dx * secant, y_by_snp = arc * square(secant);
    split_shear(h, P_Y, P_SNP, y_by_snp);
    split_shear(h, P_Y, P_QPT, 0.5f * y_by_snp * snp_by_qpt);
    split_shear(h, P_SNP, P_QPT, snp_by_qpt);
    split_shear(h, P_Z, P_TGL, arc);
    h->x = x;
    h->p[P_Y] = mad(middle, arc, h->p[P_Y]);
    h->p[P_Z] = mad(h->p[P_TGL], arc, h->p[P_Z]);
    h->p[P_SNP] = end;
    *turned = end != unlimited;
    return arc;
}

/* Like helix_rotate. */
INLINE Mask split_rotate(Helix *h, Real cosine, Real sine, float bend, float max_snp, Mask mask) {
    const Real x = h->x, y = h->p[P_Y], s0 = h->p[P_SNP], per_c0 = fine_rsqrt(mad(-s0, s0, 1.0f));
    const Real c0 = mad(-s0, s0, 1.0f) * per_c0, unlimited = mad(s0, cosine, -c0 * sine);
    const Real s1 = clamp_abs(unlimited, max_snp), per_c1 = rough_rsqrt(mad(-s1, s1, 1.0f));
    split_rescale(h, P_SNP, pick(mask, mad(-s1, s1, 1.0f) * per_c1 * per_c0, 1.0f));
    split_shear(h, P_SNP, P_Y, -bend * h->p[P_QPT] * sine);
    split_rescale(h, P_Y, pick(mask, c0 * per_c1, 1.0f));
    h->x = mad(x, cosine, y * sine);
    h->p[P_Y] = mad(y, cosine, -x * sine);
    h->p[P_SNP] = s1;
    return mask & ((s1 != unlimited) | (mad(c0, cosine, s0 * sine) < 0.0f));
}

/* Like helix_scatter. */
INLINE void split_scatter(Helix *h, Real variance) {
    const Real snp = h->p[P_SNP], tgl = h->p[P_TGL], secant2 = mad(tgl, tgl, 1.0f), projected = variance * secant2;
    COV(h, P_SNP, P_SNP) = mad(projected, mad(-snp, snp, 1.0f), COV(h, P_SNP, P_SNP));
    COV(h, P_TGL, P_TGL) = mad(projected, secant2, COV(h, P_TGL, P_TGL));
    COV(h, P_QPT, P_QPT) = mad(variance, square(tgl * h->p[P_QPT]), COV(h, P_QPT, P_QPT));
}

/* Updates the filter that holds the parameter k with a measurement of it. */
INLINE void split_update_with(Helix *h, int k, Real measured, Real variance, Mask mask) {
    const Real weight = pick(mask, fine_inverse(COV(h, k, k) + variance), 0.0f);
    const Real residual = pick(mask, measured - h->p[k], 0.0f);
    Real with[PARAMETERS];
    UNROLL for (int i = 0; i < PARAMETERS; i++) with[i] = in_one_filter(i, k) ? COV(h, i, k) : REAL(0.0f);
    UNROLL for (int i = 0; i < PARAMETERS; i++) {
        if (in_one_filter(i, k)) h->p[i] = mad(with[i] * weight, residual, h->p[i]);
    }
    EACH_SPLIT_COVARIANCE (i, j) {
        if (in_one_filter(i, k)) COV(h, i, j) = mad(-(with[i] * weight), with[j], COV(h, i, j));
    }
}

INLINE void split_update(Helix *h, const Position *measured, Mask mask, float max_snp) {
    split_update_with(h, P_Y, measured->y, measured->yy, mask);
    split_update_with(h, P_Z, measured->z, measured->zz, mask);
    h->p[P_SNP] = clamp_abs(h->p[P_SNP], max_snp);
}

#endif
