/* A helix with its covariance, and the steps of a Kalman filter on it.
 *
 * The parameters hold on a plane of constant x: y, z, snp = sin(phi), tgl = tan(lambda) and q/pT.
 *
 * A lane sits out a step through values that make it the identity (no distance, no angle, a Kalman gain of 0), which is
 * cheaper than selecting twenty results. That is exact as long as the lane is finite and |snp| within its limit. */
#ifndef TPC_KALMAN_H
#define TPC_KALMAN_H

#include "math/functions.h"

enum { P_Y, P_Z, P_SNP, P_TGL, P_QPT, PARAMETERS, COVARIANCES = 15 };

/* The series for an arc holds up to a turn of this many rad^2 in one step. */
#define MOST_SQUARED_TURN 2.0f
/* Keeps a division by a variance or a determinant finite. */
#define LEAST_DIVISOR 1e-12f

typedef struct {
    Real x, p[PARAMETERS], c[COVARIANCES];
} Helix;

/* A position on a pad row with its covariance: a measurement or a prediction. */
typedef struct {
    Real y, z, yy, yz, zz;
} Position;

INLINE int triangle(int i, int j) { return i > j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i; }
#define COV(helix, i, j) ((helix)->c[triangle(i, j)])

/* The covariance after parameter i has gained `factor` times parameter j. */
INLINE void shear(Helix *h, int i, int j, Real factor) {
    const Real before = COV(h, i, j);
    UNROLL for (int k = 0; k < PARAMETERS; k++) {
        if (k != i) COV(h, i, k) = mad(factor, COV(h, j, k), COV(h, i, k));
    }
    COV(h, i, i) = mad(factor, before + COV(h, i, j), COV(h, i, i));
}

/* The covariance after parameter i has been multiplied by `factor`. */
INLINE void rescale(Helix *h, int i, Real factor) {
    UNROLL for (int k = 0; k < PARAMETERS; k++) COV(h, i, k) *= k == i ? factor * factor : factor;
}

/* Propagates by dx, and gives the signed arc in the transverse plane. Where the helix turns too far, snp is held at its
 * limit and the lane is marked in `turned`.
 *
 * On a circle of curvature k = bend * q/pT, the sine of the direction is linear in x. With s0, c0 the sine and cosine
 * at the start and s1, c1 at the end, and since a chord halves the angle between the two directions,
 *
 *     s1 = s0 + k dx        dy = dx (s0 + s1) / (c0 + c1)        dz = tgl * arc
 *
 * The two tangents, up to where they meet, have the length t = 2 dx / (c0 + c1), and arc = t (1 - (k t)^2 / 12 + ...).
 * Differentiating gives the Jacobian J, which is the unit matrix but for
 *
 *     dy/dsnp = dx (1 + s0 s1 + c0 c1) / ((c0 + c1) c0 c1)      dy/dqpt = dy/dsnp * bend dx * c0 / (c0 + c1)
 *     dz/dsnp = tgl dy / (c0 c1)      dz/dtgl = arc             dz/dqpt = dz/dsnp * bend dx / 2   (to first order)
 *     dsnp/dqpt = bend dx
 *
 * J is a product of six shears, one for each of those elements, if the one of snp comes last. So C -> J C J^T takes 36
 * multiply-adds. */
INLINE Real helix_propagate(Helix *h, Real dx, Real bend, float max_snp, Mask *turned) {
    const Real curvature = bend * h->p[P_QPT], s0 = h->p[P_SNP], unlimited = mad(curvature, dx, s0);
    const Real s1 = clamp_abs(unlimited, max_snp), c0 = cosine_from(s0), c1 = cosine_from(s1);
    const Real c_sum = c0 + c1, c_product = c0 * c1, inverse = 1.0f / (c_sum * c_product);
    const Real per_sum = inverse * c_product, dy = (s0 + s1) * per_sum * dx;
    const Real tangents = 2.0f * dx * per_sum;
    const Real arc = tangents * mad(vmin(square(curvature * tangents), MOST_SQUARED_TURN), -1.0f / 12, 1.0f);
    const Real y_by_snp = dx * mad(s0, s1, 1.0f + c_product) * inverse;
    const Real z_by_snp = h->p[P_TGL] * dy * inverse * c_sum, snp_by_qpt = bend * dx;

    shear(h, P_Y, P_SNP, y_by_snp);
    shear(h, P_Y, P_QPT, y_by_snp * snp_by_qpt * c0 * per_sum);
    shear(h, P_Z, P_SNP, z_by_snp);
    shear(h, P_Z, P_TGL, arc);
    shear(h, P_Z, P_QPT, 0.5f * z_by_snp * snp_by_qpt);
    shear(h, P_SNP, P_QPT, snp_by_qpt);
    h->p[P_Y] += dy;
    h->p[P_Z] = mad(h->p[P_TGL], arc, h->p[P_Z]);
    h->p[P_SNP] = s1;
    *turned = s1 != unlimited;
    return arc;
}

/* Changes to a frame rotated by the given angle. Returns the lanes that would head too far sideways or back in it. */
INLINE Mask helix_rotate(Helix *h, Real cosine, Real sine, Real bend, float max_snp) {
    const Real x = h->x, y = h->p[P_Y], s0 = h->p[P_SNP], c0 = cosine_from(s0);
    const Real unlimited = mad(s0, cosine, -c0 * sine), s1 = clamp_abs(unlimited, max_snp), c1 = cosine_from(s1);
    const Real widening = c0 / c1;
    /* An error in y now has a part along x, which the track must travel back to its plane. */
    shear(h, P_Z, P_Y, -h->p[P_TGL] * sine / c1);
    rescale(h, P_SNP, c1 / c0);
    shear(h, P_SNP, P_Y, -bend * h->p[P_QPT] * sine);
    rescale(h, P_Y, widening);
    h->x = mad(x, cosine, y * sine);
    h->p[P_Y] = mad(y, cosine, -x * sine);
    h->p[P_SNP] = s1;
    return (s1 != unlimited) | (mad(c0, cosine, s0 * sine) < 0.0f);
}

/* The same curve, run the other way, in the frame turned by half a circle. snp stays; y, tgl and q/pT change sign. */
INLINE void helix_reverse(Helix *h, Mask mask) {
    const Real sign = pick(mask, -1.0f, 1.0f);
    h->x *= sign;
    UNROLL for (int i = 0; i < PARAMETERS; i++) {
        if (i == P_Z || i == P_SNP) continue;
        h->p[i] *= sign;
        rescale(h, i, sign);
    }
}

/* Multiple scattering by an angle of the given variance in each of the two directions across the track. A kick in the
 * transverse plane changes phi by angle / cos(lambda). One in lambda changes tgl by (1 + tgl^2) angle and, as the
 * momentum stays, q/pT by tgl q/pT angle. */
INLINE void helix_scatter(Helix *h, Real variance) {
    const Real snp = h->p[P_SNP], tgl = h->p[P_TGL], secant2 = mad(tgl, tgl, 1.0f), tgl_qpt = tgl * h->p[P_QPT];
    const Real projected = variance * secant2;
    COV(h, P_SNP, P_SNP) = mad(projected, mad(-snp, snp, 1.0f), COV(h, P_SNP, P_SNP));
    COV(h, P_TGL, P_TGL) = mad(projected, secant2, COV(h, P_TGL, P_TGL));
    COV(h, P_TGL, P_QPT) = mad(projected, tgl_qpt, COV(h, P_TGL, P_QPT));
    COV(h, P_QPT, P_QPT) = mad(variance * tgl_qpt, tgl_qpt, COV(h, P_QPT, P_QPT));
}

INLINE Position helix_position(const Helix *h) {
    const Position position = {h->p[P_Y], h->p[P_Z], COV(h, P_Y, P_Y), COV(h, P_Y, P_Z), COV(h, P_Z, P_Z)};
    return position;
}

/* The chi2 between two independent positions, and the determinant of their summed covariance. */
INLINE Real position_chi2(const Position *a, const Position *b, Real *determinant) {
    const Real dy = a->y - b->y, dz = a->z - b->z, yy = a->yy + b->yy, yz = a->yz + b->yz, zz = a->zz + b->zz;
    *determinant = vmax(mad(yy, zz, -yz * yz), LEAST_DIVISOR);
    return mad(dy, mad(dy, zz, -2.0f * dz * yz), dz * dz * yy) * rough_inverse(*determinant);
}

/* The Kalman update of the lanes of `mask` with a measurement m of covariance V. Gives their chi2.
 *
 * H picks y and z out of the parameters p, so C H^T is the first two columns of the covariance C:
 *
 *     residual r = m - H p        weight W = (H C H^T + V)^-1        gain K = C H^T W
 *     p -> p + K r                C -> C - K H C                     chi2 = r^T W r */
INLINE Real helix_update(Helix *h, const Position *measured, Mask mask, float max_snp) {
    const Real yy = COV(h, P_Y, P_Y) + measured->yy, yz = COV(h, P_Y, P_Z) + measured->yz;
    const Real zz = COV(h, P_Z, P_Z) + measured->zz, inverse = 1.0f / vmax(mad(yy, zz, -yz * yz), LEAST_DIVISOR);
    const Real w_yy = pick(mask, zz * inverse, 0.0f), w_yz = pick(mask, -yz * inverse, 0.0f);
    const Real w_zz = pick(mask, yy * inverse, 0.0f);
    const Real dy = pick(mask, measured->y - h->p[P_Y], 0.0f), dz = pick(mask, measured->z - h->p[P_Z], 0.0f);
    Real with_y[PARAMETERS], with_z[PARAMETERS];
    UNROLL for (int i = 0; i < PARAMETERS; i++) with_y[i] = COV(h, i, P_Y), with_z[i] = COV(h, i, P_Z);
    UNROLL for (int i = 0; i < PARAMETERS; i++) {
        const Real gain_y = mad(with_y[i], w_yy, with_z[i] * w_yz), gain_z = mad(with_y[i], w_yz, with_z[i] * w_zz);
        h->p[i] = mad(gain_y, dy, mad(gain_z, dz, h->p[i]));
        UNROLL for (int j = 0; j <= i; j++) COV(h, i, j) =
            mad(-gain_y, with_y[j], mad(-gain_z, with_z[j], COV(h, i, j)));
    }
    h->p[P_SNP] = clamp_abs(h->p[P_SNP], max_snp);
    return mad(dy, mad(dy, w_yy, 2.0f * dz * w_yz), dz * dz * w_zz);
}

/* The chi2 of the parameters against zero, by eliminating one at a time. It uses up the helix, and leaves variances
 * whose product is the determinant. */
INLINE Real helix_chi2(Helix *h) {
    Real chi2 = REAL(0.0f);
    UNROLL for (int k = 0; k < PARAMETERS; k++) {
        const Real weight = 1.0f / vmax(COV(h, k, k), LEAST_DIVISOR);
        chi2 = mad(square(h->p[k]), weight, chi2);
        UNROLL for (int i = k + 1; i < PARAMETERS; i++) {
            const Real share = COV(h, i, k) * weight;
            h->p[i] = mad(-share, h->p[k], h->p[i]);
            UNROLL for (int j = k + 1; j <= i; j++) COV(h, i, j) = mad(-share, COV(h, j, k), COV(h, i, j));
        }
    }
    return chi2;
}

/* Whether every number is finite and every variance positive. */
INLINE Mask helix_is_sound(const Helix *h) {
    Mask sound = is_finite(h->x);
    UNROLL for (int i = 0; i < PARAMETERS; i++) sound &= is_finite(h->p[i]) & (COV(h, i, i) > 0.0f);
    UNROLL for (int i = 0; i < COVARIANCES; i++) sound &= is_finite(h->c[i]);
    return sound;
}

#endif
