/* The statistics behind the figures and the verdicts. */
#ifndef QA_STATISTICS_H
#define QA_STATISTICS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The share of a normal distribution within one standard deviation. */
#define QA_ONE_SIGMA 0.6827

typedef struct {
    double centre, half_width;
} QaInterval;

/* Wilson's 68.3% interval for a binomial share. Unlike sqrt(p q / n) it does not vanish at 0 and 1. */
QaInterval qa_binomial_interval(double passed, double total);

/* Sums over independent units (particles, tracks, merges) that each bring a part and a whole, such as a track's wrong
 * hits and all its hits. The second moments give the ratio an error that allows for hits going wrong together. */
typedef struct {
    int64_t units, part, whole, part_part, part_whole, whole_whole;
} QaRatio;

void qa_ratio_add(QaRatio *ratio, int64_t part, int64_t whole);
double qa_ratio_error(const QaRatio *ratio);

/* The distribution of a magnitude, in bins 0.3% wide, so that its quantiles survive summing. */
enum {
    QA_SPREAD_BINS_PER_OCTAVE = 256,
    QA_SPREAD_OCTAVES = 24,
    QA_SPREAD_BINS = QA_SPREAD_BINS_PER_OCTAVE * QA_SPREAD_OCTAVES
};
typedef struct {
    int64_t bins[QA_SPREAD_BINS];
    int64_t alike; /* the pairs of entries that share their fluctuation; they make the sample worth less */
} QaSpread;

int qa_spread_bin(double value); /* NaN counts as huge */
void qa_spread_add(QaSpread *spread, double value);
int64_t qa_spread_count(const QaSpread *spread);
double qa_spread_quantile(const QaSpread *spread, double share); /* interpolates between neighbouring entries */
/* The error of that quantile, in a sample that is worth so many independent entries. */
double qa_spread_quantile_error(const QaSpread *spread, double share, double independent);

/* For bins that were filled by hashes: how many entries have the hash of an entry, itself included, on average. */
double qa_spread_repeats(const QaSpread *spread);

/* The median; it sorts `values`. */
double qa_median(double *values, size_t count);

/* The z above which a normal distribution has the share `tail`. */
double qa_normal_limit(double tail);

/* The Mann-Whitney test: the chance that `second` ranks this far above `first` or further, if both come from one
 * distribution. Exact for up to 40 values in all, ties included. */
double qa_rank_test(const double *first, size_t first_count, const double *second, size_t second_count);

#endif
