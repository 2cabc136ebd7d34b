/* What the sums come to: finished histograms, and figures with their uncertainties. */
#ifndef QA_RESULTS_H
#define QA_RESULTS_H

#include <jansson.h>

#include "qa/sums.h"

enum { QA_JSON_FORMAT = 1 };
/* The strict figure with whose root all errors grow. */
#define QA_COLLISION_USES "collision_uses"

/* In a derived histogram, a bin with too few entries has the value and the variance 0. */
typedef struct {
    Histogram *items;
    size_t count;
} QaHistograms;

/* After a failure there is nothing to free. */
bool qa_histograms(const QaSums *sums, QaHistograms *histograms, TpcError *error);
/* Likewise, with neighbouring bins joined where a plot would have too many. */
bool qa_histograms_to_plot(const QaSums *sums, QaHistograms *histograms, TpcError *error);
void qa_histograms_free(QaHistograms *histograms);
const Histogram *qa_find_histogram(const QaHistograms *histograms, const char *name); /* NULL if there is none */

/* The content of qa.json; NULL if memory is short. */
json_t *qa_figures_json(const QaSums *sums);

/* A figure of qa.json. Its strings belong to the JSON. */
typedef struct {
    const char *title, *unit;
    double value, error; /* NaN if it has no entries */
    int64_t entries;
    QaBetter better;
    QaScope scope;
    const char *reason; /* why it has no better direction */
    QaFigureKind kind;  /* files of the first release do not say, and seem to hold percentages */
    double median;      /* of the values behind a relative width */
} QaValue;

QaValue qa_value(const json_t *figure);
/* By its key, such as "strict.fake", in the whole of qa.json. */
QaValue qa_value_at(const json_t *figures, const char *key);
static inline bool qa_has_truth(const json_t *figures) {
    return qa_value_at(figures, "tracks.events_with_truth").value > 0;
}
/* The lower the better; NaN if no direction is. */
double qa_badness(QaBetter better, double value);
/* "99.52 ± 0.04 %", with the digits that the error warrants. */
String qa_value_text(QaValue value);
/* The decimals that show two digits of `error`. */
int qa_decimals(double error);

#endif
