/* A finished histogram of one or two dimensions, as plain data for files and plots.
 *
 * Cells are numbered as in ROOT: on each axis bin 0 is the underflow and bin `bins + 1` the overflow, and x runs
 * fastest. Titles use ROOT's markup: #eta, p_{T}, #chi^{2}. */
#ifndef IO_HISTOGRAM_H
#define IO_HISTOGRAM_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *title;
    int bins; /* 0: the histogram has no such axis */
    double low, high;
    bool logarithmic;
} HistogramAxis;

typedef struct {
    double value, variance;
    double shift;  /* of an asymmetric interval, which is value + shift +- sqrt(variance) */
    double weight; /* the entries behind a derived value */
} HistogramCell;

typedef struct {
    char name[64], title[128];
    HistogramAxis x, y; /* in one dimension, y has only a title */
    bool derived;       /* it holds ratios or widths, which are averaged by weight and not summed */
    double entries;
    HistogramCell *cells;
} Histogram;

/* The lower edge of a bin; `bin` may be a fraction. */
double histogram_edge(const HistogramAxis *axis, double bin);
/* The bin of a value. NaN goes to the overflow. */
int histogram_bin(const HistogramAxis *axis, double value);
size_t histogram_cell_count(const Histogram *histogram);

static inline HistogramCell *histogram_cell(const Histogram *histogram, int x, int y) {
    return &histogram->cells[(size_t)y * (size_t)(histogram->x.bins + 2) + (size_t)x];
}

#endif
