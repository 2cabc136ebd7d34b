/* The plots of report.html and of compare's page. */
#ifndef QA_PAGE_GALLERY_H
#define QA_PAGE_GALLERY_H

#include "qa/page/document.h"
#include "qa/results.h"
#include "qa/timings.h"

/* Every section that has something to show. `base` may be NULL. */
void gallery_write(Document *page, const QaHistograms *now, const QaHistograms *base);
/* Bars for the slowest kernels. `base` may be NULL. */
void gallery_kernels(Document *page, const Timings *now, const Timings *base);

#endif
