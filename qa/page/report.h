/* report.html: the figures, the plots and the kernel times of one run. */
#ifndef QA_PAGE_REPORT_H
#define QA_PAGE_REPORT_H

#include "qa/page/document.h"
#include "qa/results.h"

/* `record` and `figures` are the contents of run.json and qa.json. */
bool report_write(const char *path, const json_t *record, const json_t *figures, const QaHistograms *histograms,
                  TpcError *error);
void report_print_headlines(const json_t *figures, FILE *file);

/* The start of the commit's hash, with "-dirty" if the tree was; empty if the record has none. */
String report_commit(const json_t *record);
/* One sentence on a run: its data, its device, its version and its origin. */
void report_describe_run(Document *document, const char *label, const json_t *record);
/* A setting's value in run.json as text; "–" for NULL. */
String report_setting_text(const json_t *value);

/* Suggests `calibrate` if the cluster pulls are clearly too wide or too narrow; otherwise it is empty. */
String report_calibration_advice(const json_t *figures);

#endif
