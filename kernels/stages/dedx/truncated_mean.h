/* The means of the lowest samples of two kinds, without sorting them. */
#ifndef TPC_DEDX_TRUNCATED_MEAN_H
#define TPC_DEDX_TRUNCATED_MEAN_H

#include "track/state/pass.h"

/* A row's two samples share a word, which halves what a GPU has to keep in memory. Each is a code of 16 bits: the low
 * five bits of a float's exponent and the top eleven of its fraction, from 2^-8 on. That is good to 1 in 4096. */
enum { SAMPLE_KINDS = 2, CODE_BITS = 16, NO_SAMPLE = 0xffff, CODE_ZERO = 119 << 23, DROPPED_BITS = 12 };
/* The range in which the cut may lie is divided so many times into so many parts. */
enum { CUT_ROUNDS = 3, CUT_PARTS = 5 };

typedef struct {
    Int rows[TPC_ROWS];
    Int least[SAMPLE_KINDS], most[SAMPLE_KINDS]; /* codes */
    Real sum[SAMPLE_KINDS];
    Int count;
} Samples;

INLINE Int code_of(Real sample) {
    return clamp_int((as_int(sample) - (CODE_ZERO - (1 << (DROPPED_BITS - 1)))) >> DROPPED_BITS, 0, NO_SAMPLE - 1);
}
INLINE Real sample_of(Int code) { return as_real((code << DROPPED_BITS) + CODE_ZERO); }

INLINE void clear_samples(Samples *samples) {
    samples->count = INT(0);
    UNROLL for (int kind = 0; kind < SAMPLE_KINDS; kind++) {
        samples->least[kind] = INT(NO_SAMPLE);
        samples->most[kind] = INT(0);
        samples->sum[kind] = REAL(0.0f);
    }
}

/* The values are positive. Every row of the pass must be noted, also one that gives no sample. */
INLINE void note_samples(Samples *samples, int32_t row, const Real values[SAMPLE_KINDS], Mask is_sample) {
    Int codes[SAMPLE_KINDS];
    UNROLL for (int kind = 0; kind < SAMPLE_KINDS; kind++) {
        codes[kind] = pick_int(is_sample, code_of(values[kind]), NO_SAMPLE);
        samples->least[kind] = vmin_int(samples->least[kind], codes[kind]);
        samples->most[kind] = vmax_int(samples->most[kind], pick_int(is_sample, codes[kind], 0));
        samples->sum[kind] += pick(is_sample, sample_of(codes[kind]), 0.0f);
    }
    samples->rows[row] = (Int)((Word)codes[1] << CODE_BITS) | codes[0];
    samples->count += one_if(is_sample);
}

INLINE Int code_in(Int word, int kind) { return kind ? (Int)((Word)word >> CODE_BITS) : word & NO_SAMPLE; }

/* The mean of the lowest `fraction` of the samples of each kind, which need not be a whole number of them.
 *
 * For a cut c, take the samples below it and make up the wanted number with c itself:
 *
 *     m(c) = (sum below c + (wanted - number below c) c) / wanted = c - sum of max(c - sample, 0) / wanted.
 *
 * That is concave in c, and its maximum, at the quantile, is the truncated mean. So the best of some cuts has an error
 * of second order only. The highest sample as the cut gives the plain mean exactly if all are wanted. */
ROUTINE void truncated_means(const Samples *samples, const Pass *rows, float fraction, Real means[SAMPLE_KINDS]) {
    const Real count = to_real(samples->count), wanted = fraction * count;
    Int low[SAMPLE_KINDS];
    Real width[SAMPLE_KINDS];
    UNROLL for (int kind = 0; kind < SAMPLE_KINDS; kind++) {
        low[kind] = samples->least[kind];
        width[kind] = to_real(samples->most[kind] - low[kind]);
        means[kind] = vmax(mad(wanted - count, sample_of(samples->most[kind]), samples->sum[kind]) / wanted,
                           sample_of(low[kind]));
    }
    NO_UNROLL for (int round = 0; round < CUT_ROUNDS; round++) {
        Real cut[SAMPLE_KINDS][CUT_PARTS - 1], below[SAMPLE_KINDS][CUT_PARTS - 1], lack[SAMPLE_KINDS][CUT_PARTS - 1];
#define EACH_CUT UNROLL for (int kind = 0; kind < SAMPLE_KINDS; kind++) UNROLL for (int k = 0; k < CUT_PARTS - 1; k++)
        UNROLL for (int kind = 0; kind < SAMPLE_KINDS; kind++) width[kind] *= 1.0f / CUT_PARTS;
        EACH_CUT {
            cut[kind][k] = sample_of(low[kind] + to_int(width[kind] * (float)(k + 1)));
            below[kind][k] = lack[kind][k] = REAL(0.0f);
        }
        EACH_ROW (row, *rows) {
            const Int word = samples->rows[row];
            EACH_CUT {
                const Real lacking = vmax(cut[kind][k] - sample_of(code_in(word, kind)), 0.0f);
                lack[kind][k] += lacking;
                below[kind][k] += pick(lacking > 0.0f, 1.0f, 0.0f);
            }
        }
        Real parts_below[SAMPLE_KINDS] = {REAL(0.0f), REAL(0.0f)};
        EACH_CUT {
            means[kind] = vmax(cut[kind][k] - lack[kind][k] / wanted, means[kind]);
            parts_below[kind] += pick(below[kind][k] < wanted, 1.0f, 0.0f);
        }
#undef EACH_CUT
        UNROLL for (int kind = 0; kind < SAMPLE_KINDS; kind++) low[kind] += to_int(width[kind] * parts_below[kind]);
    }
}

#endif
