/* Works the recipes out. */
#include "qa/results.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/text/record.h"

enum { FEWEST_FOR_A_WIDTH = 10 };

/* The error of a 68.3% width of n normal values is this times sigma / sqrt(n). */
static const double WIDTH_ERROR = 0.96;

static const char *const BETTER_NAMES[QA_DIRECTIONS] = {"neither", "higher", "lower", "near 1"};

static double entries_at(const QaCounts *counts, int x, int y) {
    return (double)counts->cells[y * (counts->shape.x.bins + 2) + x] / QA_WHOLE_WEIGHT;
}

static HistogramCell share_at(const QaCounts *counts, int x) {
    double whole = 0;
    for (int i = 0; i < QA_WHOLES && counts->wholes[i]; i++) whole += entries_at(counts->wholes[i], x, 0);
    if (whole == 0) return (HistogramCell){0};
    const double part = fmin(entries_at(counts->source, x, 0), whole);
    const QaInterval interval = qa_binomial_interval(part, whole);
    return (HistogramCell){100 * part / whole, pow(100 * interval.half_width, 2),
                           100 * (interval.centre - part / whole), whole};
}

/* The y below which `rank` entries of a column lie; NaN outside the axis. */
static double column_quantile(const QaCounts *source, int x, double rank) {
    for (int y = 0; y <= source->shape.y.bins; y++) {
        const double entries = entries_at(source, x, y);
        if (rank < entries) return y ? histogram_edge(&source->shape.y, y + rank / entries) : NAN;
        rank -= entries;
    }
    return NAN;
}

static HistogramCell width_at(const QaCounts *source, int x) {
    double n = 0;
    for (int y = 0; y <= source->shape.y.bins + 1; y++) n += entries_at(source, x, y);
    const double tail = n * (1 - QA_ONE_SIGMA) / 2;
    const double width = (column_quantile(source, x, n - tail) - column_quantile(source, x, tail)) / 2;
    if (n < FEWEST_FOR_A_WIDTH || isnan(width)) return (HistogramCell){0};
    return (HistogramCell){.value = width, .variance = pow(WIDTH_ERROR * width, 2) / n, .weight = n};
}

/* The mean or the r.m.s. about it, of the entries inside the axis. */
static HistogramCell moment_at(const QaCounts *source, int x, QaRecipe recipe) {
    double n = 0, sum = 0, squares = 0;
    for (int y = 1; y <= source->shape.y.bins; y++) {
        const double entries = entries_at(source, x, y), centre = histogram_edge(&source->shape.y, y + 0.5);
        n += entries, sum += entries * centre, squares += entries * centre * centre;
    }
    if (n < FEWEST_FOR_A_WIDTH) return (HistogramCell){0};
    const double mean = sum / n, variance = fmax(squares / n - mean * mean, 0);
    return recipe == QA_MEAN ? (HistogramCell){.value = mean, .variance = variance / n, .weight = n}
                             : (HistogramCell){.value = sqrt(variance), .variance = variance / (2 * n), .weight = n};
}

static HistogramCell cell_at(const QaCounts *counts, size_t index) {
    switch (counts->recipe) {
    case QA_SHARE: return share_at(counts, (int)index);
    case QA_WIDTH: return width_at(counts->source, (int)index);
    case QA_MEAN:
    case QA_RMS: return moment_at(counts->source, (int)index, counts->recipe);
    default: break;
    }
    const double entries = (double)counts->cells[index] / QA_WHOLE_WEIGHT;
    return (HistogramCell){.value = entries, .variance = entries};
}

static bool finish_histogram(const QaCounts *counts, Histogram *histogram) {
    *histogram = counts->shape;
    const size_t cells = histogram_cell_count(histogram);
    histogram->cells = calloc(cells, sizeof *histogram->cells);
    for (size_t i = 0; histogram->cells && i < cells; i++) {
        const HistogramCell cell = histogram->cells[i] = cell_at(counts, i);
        histogram->entries += histogram->derived ? cell.weight : cell.value;
    }
    return histogram->cells;
}

bool qa_histograms(const QaSums *sums, QaHistograms *histograms, TpcError *error) {
    size_t count = 0;
    for (const QaCounts *counts = sums->counts; counts; counts = counts->next) count++;
    *histograms = (QaHistograms){.items = calloc(count + 1, sizeof(Histogram))};
    bool ok = histograms->items;
    for (const QaCounts *counts = sums->counts; ok && counts; counts = counts->next)
        ok = finish_histogram(counts, &histograms->items[histograms->count++]);
    if (ok) return true;
    qa_histograms_free(histograms);
    return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory for the QA histograms");
}

void qa_histograms_free(QaHistograms *histograms) {
    for (size_t i = 0; histograms->items && i < histograms->count; i++) free(histograms->items[i].cells);
    free(histograms->items);
    *histograms = (QaHistograms){0};
}

const Histogram *qa_find_histogram(const QaHistograms *histograms, const char *name) {
    for (size_t i = 0; i < histograms->count; i++)
        if (!strcmp(histograms->items[i].name, name)) return &histograms->items[i];
    return NULL;
}

/* The error comes from the entries two standard deviations of the rank to either side. Few entries can lie close by
 * chance, so it is never less than for a normal distribution. */
static QaValue quantile_value(const QaSpread *spread) {
    const int64_t entries = qa_spread_count(spread);
    const double value = qa_spread_quantile(spread, QA_ONE_SIGMA);
    const double n = (double)entries / (1 + 2 * (double)spread->alike / (double)entries); /* independent ones */
    const double error = entries ? qa_spread_quantile_error(spread, QA_ONE_SIGMA, n) : NAN;
    return (QaValue){.value = value, .error = fmax(error, WIDTH_ERROR * value / sqrt(n)), .entries = entries};
}

/* If most values are zero, the width counts as 100%. */
static QaValue relative_width_value(const QaSpread *spread) {
    const int64_t entries = qa_spread_count(spread);
    if (entries == 0) return (QaValue){.value = NAN, .error = NAN};
    const double n = (double)entries, low = (1 - QA_ONE_SIGMA) / 2, high = 1 - low;
    const double scale = 50 / qa_spread_quantile(spread, 0.5);
    const bool mostly_zero = 2 * spread->bins[0] > entries;
    const double value =
        mostly_zero ? 100 : scale * (qa_spread_quantile(spread, high) - qa_spread_quantile(spread, low));
    const double error = mostly_zero ? 0
                                     : scale * hypot(qa_spread_quantile_error(spread, low, n),
                                                     qa_spread_quantile_error(spread, high, n));
    return (QaValue){.value = value, .error = fmax(error, WIDTH_ERROR * value / sqrt(n)), .entries = entries};
}

static QaValue figure_value(const QaFigure *figure) {
    const QaRatio *ratio = &figure->ratio;
    if (figure->kind == QA_QUANTILE) return quantile_value(figure->spread);
    if (figure->kind == QA_RELATIVE_WIDTH) return relative_width_value(figure->spread);
    if (figure->kind == QA_TOTAL) return (QaValue){.value = (double)ratio->part, .entries = ratio->units};
    const double scale = figure->kind == QA_AVERAGE ? 1 : 100;
    return (QaValue){.value = scale * (double)ratio->part / (double)ratio->whole,
                     .error = scale * qa_ratio_error(ratio),
                     .entries = ratio->units};
}

static json_t *figure_json(const QaFigure *figure) {
    const QaValue value = figure_value(figure);
    const bool known = value.entries > 0 && isfinite(value.value) && isfinite(value.error);
    json_t *number = figure->kind == QA_TOTAL ? json_integer(figure->ratio.part) : json_real(value.value);
    json_t *json =
        json_pack("{s:O?, s:o, s:s, s:I, s:s, s:s}", "value", known ? number : NULL, "error",
                  known ? json_real(value.error) : json_null(), "unit", figure->unit, "entries",
                  (json_int_t)value.entries, "better", BETTER_NAMES[figure->better], "title", figure->title.text);
    json_decref(number);
    return json;
}

json_t *qa_figures_json(const QaSums *sums) {
    json_t *json = json_pack("{s:i, s:I}", "format", QA_JSON_FORMAT, "revision", (json_int_t)qa_revision(sums));
    int failed = 0;
    for (int block = 0; block < QA_BLOCKS; block++)
        failed |= json_object_set_new(json, qa_block_name(block), json_object());
    for (const QaFigure *figure = sums->figures; figure; figure = figure->next)
        failed |= json_object_set_new(json_object_get(json, qa_block_name(figure->block)), figure->name.text,
                                      figure_json(figure));
    if (!failed) return json;
    json_decref(json);
    return NULL;
}

static double number_of(const json_t *object, const char *key) {
    const json_t *number = json_object_get(object, key);
    return json_is_number(number) ? json_number_value(number) : NAN;
}

QaValue qa_value(const json_t *figure) {
    QaValue value = {.title = json_text_at(figure, "title"),
                     .unit = json_text_at(figure, "unit"),
                     .value = number_of(figure, "value"),
                     .error = number_of(figure, "error"),
                     .entries = json_integer_value(json_object_get(figure, "entries"))};
    for (int better = 0; better < QA_DIRECTIONS; better++)
        if (!strcmp(json_text_at(figure, "better"), BETTER_NAMES[better])) value.better = better;
    return value;
}

int qa_decimals(double error) { return error > 0 ? (int)fmin(fmax(1 - floor(log10(error)), 0), 6) : 0; }

String qa_value_text(QaValue value) {
    if (isnan(value.value)) return string_format("–");
    if (!(value.error > 0)) return string_format("%.15g", value.value);
    const int decimals = qa_decimals(value.error);
    return string_format("%.*f ± %.*f%s%s", decimals, value.value, decimals, value.error, *value.unit ? " " : "",
                         value.unit);
}
