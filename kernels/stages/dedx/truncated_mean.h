/* The mean of the lowest samples, without sorting them. */
#ifndef TPC_DEDX_TRUNCATED_MEAN_H
#define TPC_DEDX_TRUNCATED_MEAN_H

#include "track/pass.h"

/* Stands for a row that gives no sample. */
#define NO_SAMPLE 1e30f
/* Each halves the logarithm of the range in which the cut may lie. */
enum { CUT_HALVINGS = 7 };

/* The mean of the `wanted` lowest samples, which lie from `least` to `most` and are positive. `wanted` may have a
 * fraction.
 *
 * For a cut c, take the samples below it and make up the wanted number with c itself:
 *
 *     m(c) = (sum below c + (wanted - number below c) c) / wanted = c - sum of max(c - sample, 0) / wanted.
 *
 * That is concave in c, and its maximum, at the quantile, is the truncated mean. So bisection on the cut has an error
 * of second order only; and the first cut, the highest sample, gives the plain mean exactly if all are wanted. */
ROUTINE Real truncated_mean(const Real *samples, const Pass *rows, Real least, Real most, Real wanted) {
    Real low = least, high = most, cut = most, best = least;
    for (int turn = 0; turn <= CUT_HALVINGS; turn++) {
        Real below = REAL(0.0f), sum = REAL(0.0f);
        EACH_ROW (row, *rows) {
            below += pick(samples[row] < cut, 1.0f, 0.0f);
            sum += pick(samples[row] < cut, samples[row], 0.0f);
        }
        best = vmax(mad(wanted - below, cut, sum) / wanted, best);
        low = pick((below < wanted) & (cut < most), cut, low);
        high = pick(below < wanted, high, cut);
        cut = vsqrt(low * high);
    }
    return best;
}

#endif
