/* The plots of report.html and of compare's page. */
#ifndef QA_PAGE_GALLERY_H
#define QA_PAGE_GALLERY_H

#include "qa/page/document.h"
#include "qa/results.h"
#include "qa/timings.h"

typedef struct {
    const QaHistograms *histograms;
    const json_t *record;
} PlottedRun;

/* In all of these, `base` may be NULL. A plot's name is the prefix and the suffix of its histograms' names. */

/* Every section that has something to show. */
void gallery_write(Document *page, const PlottedRun *now, const PlottedRun *base);
/* The few plots that say most, of those that have entries. */
void gallery_main_plots(Document *page, const PlottedRun *now, const PlottedRun *base);
/* Whether there is such a plot, with entries. */
bool gallery_has(const char *name, const PlottedRun *now, const PlottedRun *base);
void gallery_plot(Document *page, const char *name, const PlottedRun *now, const PlottedRun *base);
/* Bars for the slowest kernels. */
void gallery_kernels(Document *page, const Timings *now, const Timings *base);

#endif
