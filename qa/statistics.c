/* Intervals, quantiles and the rank test. */
#include "qa/statistics.h"

#include <math.h>
#include <stdlib.h>

QaInterval qa_binomial_interval(double passed, double total) {
    return (QaInterval){(passed + 0.5) / (total + 1), sqrt(passed * (total - passed) / total + 0.25) / (total + 1)};
}

void qa_ratio_add(QaRatio *ratio, int64_t part, int64_t whole) {
    if (whole == 0) return;
    ratio->units++;
    ratio->part += part, ratio->whole += whole;
    ratio->part_part += part * part, ratio->part_whole += part * whole, ratio->whole_whole += whole * whole;
}

/* Wilson's half width, with the units' own scatter in place of n p q, and a typical unit in place of 1. */
double qa_ratio_error(const QaRatio *ratio) {
    const double whole = (double)ratio->whole, share = (double)ratio->part / whole, unit = whole / (double)ratio->units;
    const double scatter =
        (double)ratio->part_part - 2 * share * (double)ratio->part_whole + share * share * (double)ratio->whole_whole;
    return sqrt(fmax(scatter, 0) + 0.25 * unit * unit) / (whole + unit);
}

enum { SPREAD_FIRST_OCTAVE = -12 };

int qa_spread_bin(double value) {
    const double place = (log2(fabs(value)) - SPREAD_FIRST_OCTAVE) * QA_SPREAD_BINS_PER_OCTAVE;
    return place < 0 ? 0 : place < QA_SPREAD_BINS ? (int)place : QA_SPREAD_BINS - 1;
}

void qa_spread_add(QaSpread *spread, double value) { spread->bins[qa_spread_bin(value)]++; }

int64_t qa_spread_count(const QaSpread *spread) {
    int64_t count = 0;
    for (int bin = 0; bin < QA_SPREAD_BINS; bin++) count += spread->bins[bin];
    return count;
}

/* The entry with `rank` smaller ones, taking those of a bin as evenly spaced. */
static double spread_entry(const QaSpread *spread, int64_t rank) {
    for (int bin = 0; bin < QA_SPREAD_BINS; rank -= spread->bins[bin++])
        if (rank < spread->bins[bin]) {
            const double place = bin + ((double)rank + 0.5) / (double)spread->bins[bin];
            return exp2(SPREAD_FIRST_OCTAVE + place / QA_SPREAD_BINS_PER_OCTAVE);
        }
    return NAN;
}

double qa_spread_quantile(const QaSpread *spread, double share) {
    const double rank = fmin(fmax(share, 0), 1) * (double)(qa_spread_count(spread) - 1);
    if (rank < 0) return NAN;
    const double below = spread_entry(spread, (int64_t)floor(rank)), above = spread_entry(spread, (int64_t)ceil(rank));
    return below + (above - below) * (rank - floor(rank));
}

/* The share's own error times the slope of the quantiles around it. The slope is taken over two errors to each side,
 * but at most halfway to the ends, where a single outlier would set it. */
double qa_spread_quantile_error(const QaSpread *spread, double share, double independent) {
    const double sigma = sqrt(share * (1 - share) / independent), step = fmin(2 * sigma, fmin(share, 1 - share) / 2);
    return sigma * (qa_spread_quantile(spread, share + step) - qa_spread_quantile(spread, share - step)) / (2 * step);
}

/* Different hashes share bins by chance. Their expected number is taken off, and what is left of it, 0.02 r.m.s., is
 * rounded away. */
double qa_spread_repeats(const QaSpread *spread) {
    const double count = (double)qa_spread_count(spread), least = 1.1;
    double pairs = -count * (count - 1) / QA_SPREAD_BINS;
    for (int bin = 0; bin < QA_SPREAD_BINS; bin++) pairs += (double)spread->bins[bin] * (double)(spread->bins[bin] - 1);
    const double repeats = 1 + pairs / (count * (1 - 1.0 / QA_SPREAD_BINS));
    return repeats > least ? repeats : 1;
}

static int by_value(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double qa_median(double *values, size_t count) {
    if (count == 0) return NAN;
    qsort(values, count, sizeof *values, by_value);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static double normal_tail(double z) { return erfc(z / sqrt(2)) / 2; }

double qa_normal_limit(double tail) {
    double low = -10, high = 10;
    for (int i = 0; i < 50; i++) {
        const double middle = (low + high) / 2;
        *(normal_tail(middle) > tail ? &low : &high) = middle;
    }
    return low;
}

enum { EXACT_VALUES = 40, MAX_RANK_SUM = EXACT_VALUES * EXACT_VALUES };

/* Twice the number of values below `value`, and once those equal to it: twice its mid-rank, less one. */
static size_t doubled_rank(const double *values, size_t count, double value) {
    size_t rank = 0;
    for (size_t i = 0; i < count; i++) rank += (size_t)(values[i] < value) + (size_t)(values[i] <= value);
    return rank;
}

/* The share of all ways to pick `picks` of the ranks whose sum is at least `observed`. */
static double exact_tail(const size_t *ranks, size_t count, size_t picks, size_t observed) {
    double(*ways)[MAX_RANK_SUM + 1] = calloc(picks + 1, sizeof *ways);
    if (!ways) return NAN;
    ways[0][0] = 1;
    for (size_t i = 0; i < count; i++)
        for (size_t picked = picks; picked > 0; picked--)
            for (size_t sum = ranks[i]; sum <= count * count; sum++)
                ways[picked][sum] += ways[picked - 1][sum - ranks[i]];
    double all = 0, tail = 0;
    for (size_t sum = 0; sum <= count * count; sum++)
        all += ways[picks][sum], tail += sum >= observed ? ways[picks][sum] : 0;
    free(ways);
    return tail / all;
}

double qa_rank_test(const double *first, size_t first_count, const double *second, size_t second_count) {
    if (first_count == 0 || second_count == 0) return 1;
    const size_t count = first_count + second_count;
    const double n = (double)count;
    size_t ranks[EXACT_VALUES], observed = 0;
    double scatter = 0; /* of the doubled ranks about their mean, which is n */
    for (size_t i = 0; i < count; i++) {
        const double value = i < first_count ? first[i] : second[i - first_count];
        const size_t rank = doubled_rank(first, first_count, value) + doubled_rank(second, second_count, value);
        if (i < EXACT_VALUES) ranks[i] = rank;
        if (i >= first_count) observed += rank;
        scatter += ((double)rank - n) * ((double)rank - n);
    }
    if (scatter == 0) return 1;
    const double exact = count <= EXACT_VALUES ? exact_tail(ranks, count, second_count, observed) : NAN;
    if (!isnan(exact)) return exact;
    const double variance = (double)first_count * (double)second_count * scatter / (n * (n - 1));
    return normal_tail(((double)observed - 1 - (double)second_count * n) / sqrt(variance));
}
