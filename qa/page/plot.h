/* Histograms as SVG. */
#ifndef QA_PAGE_PLOT_H
#define QA_PAGE_PLOT_H

#include <stdio.h>

#include "io/histogram.h"

enum { PLOT_SERIES = 6 };

typedef struct {
    const Histogram *now;
    const Histogram *base; /* the same histogram of an earlier run, or NULL */
    const char *label;     /* NULL if it is the only one */
    int colour;
} PlotSeries;

/* The series share the first one's axes. */
typedef struct {
    const char *title;
    PlotSeries series[PLOT_SERIES];
    int count;
    bool logarithmic;     /* in y */
    const char *cut_name; /* of the setting that cuts on x */
    double cut, base_cut; /* its values; 0 is not drawn */
} Plot;

/* Counts are steps and derived values are points with error bars. A base is dashed, and adds a panel of ratios. */
void plot_series(FILE *file, const Plot *plot);
/* Two dimensions, with a logarithmic colour scale. */
void plot_map(FILE *file, const Histogram *histogram, const char *title);

#endif
