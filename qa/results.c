/* Works the recipes out. */
#include "qa/results.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/text/record.h"

enum { FEWEST_FOR_A_WIDTH = 10 };

/* The error of a 68.3% width of n normal values is this times sigma / sqrt(n). */
static const double WIDTH_ERROR = 0.96;

static const double QUARTILES_APART = 1.349; /* in standard deviations of a normal distribution */

static const char *const BETTER_NAMES[QA_DIRECTIONS] = {"neither", "higher", "lower", "near 1", "near 0", "steady"};
static const char *const SCOPE_NAMES[QA_SCOPES] = {"any data", "same data", "same data without truth"};
static const char *const KIND_NAMES[QA_FIGURE_KINDS] = {"share",  "efficiency", "average",    "total", "quantile",
                                                        "median", "width",      "band width", "bias",  "repeats"};

/* The bins of the sums that make one bin of a histogram. */
typedef struct {
    int first, count;
} Bins;

static double entries_at(const QaCounts *counts, Bins x, int y) {
    int64_t weight = 0;
    for (int i = 0; i < x.count; i++) weight += counts->cells[y * (counts->shape.x.bins + 2) + x.first + i];
    return (double)weight / QA_WHOLE_WEIGHT;
}

static HistogramCell share_at(const QaCounts *counts, Bins x) {
    double whole = 0;
    for (int i = 0; i < QA_WHOLES && counts->wholes[i]; i++) whole += entries_at(counts->wholes[i], x, 0);
    if (whole == 0) return (HistogramCell){0};
    const double part = fmin(entries_at(counts->source, x, 0), whole);
    const QaInterval interval = qa_binomial_interval(part, whole);
    return (HistogramCell){100 * part / whole, pow(100 * interval.half_width, 2),
                           100 * (interval.centre - part / whole), whole};
}

/* The y below which `rank` entries of a column lie; NaN outside the axis. */
static double column_quantile(const QaCounts *source, Bins x, double rank) {
    for (int y = 0; y <= source->shape.y.bins; y++) {
        const double entries = entries_at(source, x, y);
        if (rank < entries) return y ? histogram_edge(&source->shape.y, y + rank / entries) : NAN;
        rank -= entries;
    }
    return NAN;
}

static HistogramCell width_at(const QaCounts *source, Bins x) {
    double n = 0;
    for (int y = 0; y <= source->shape.y.bins + 1; y++) n += entries_at(source, x, y);
    const double tail = n * (1 - QA_ONE_SIGMA) / 2;
    const double width = (column_quantile(source, x, n - tail) - column_quantile(source, x, tail)) / 2;
    if (n < FEWEST_FOR_A_WIDTH || isnan(width)) return (HistogramCell){0};
    return (HistogramCell){.value = width, .variance = pow(WIDTH_ERROR * width, 2) / n, .weight = n};
}

/* The mean or the r.m.s. about it, of the entries inside the axis. */
static HistogramCell moment_at(const QaCounts *source, Bins x, QaRecipe recipe) {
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

static HistogramCell cell_at(const QaCounts *counts, Bins x, int y) {
    switch (counts->recipe) {
    case QA_SHARE: return share_at(counts, x);
    case QA_WIDTH: return width_at(counts->source, x);
    case QA_MEAN:
    case QA_RMS: return moment_at(counts->source, x, counts->recipe);
    default: break;
    }
    const double entries = entries_at(counts, x, y);
    return (HistogramCell){.value = entries, .variance = entries};
}

/* Points with error bars can be told apart up to about this many on a plot; maps keep all their cells. */
static int bins_to_join(const Histogram *shape) {
    enum { MOST_PLOTTED_BINS = 40, AZIMUTH_BINS = 144, AZIMUTH_BINS_PER_SECTOR = 8 };
    if (shape->y.bins) return 1;
    if (shape->x.bins == AZIMUTH_BINS) return AZIMUTH_BINS_PER_SECTOR;
    int joined = 1;
    while (shape->x.bins % joined || shape->x.bins / joined > MOST_PLOTTED_BINS) joined++;
    return joined;
}

static bool finish_histogram(const QaCounts *counts, int joined, Histogram *histogram) {
    *histogram = counts->shape;
    histogram->x.bins /= joined;
    const size_t cells = histogram_cell_count(histogram), columns = (size_t)histogram->x.bins + 2;
    histogram->cells = calloc(cells, sizeof *histogram->cells);
    for (size_t i = 0; histogram->cells && i < cells; i++) {
        const int x = (int)(i % columns);
        const Bins bins = {x ? 1 + (x - 1) * joined : 0, x >= 1 && x <= histogram->x.bins ? joined : 1};
        const HistogramCell cell = histogram->cells[i] = cell_at(counts, bins, (int)(i / columns));
        histogram->entries += histogram->derived ? cell.weight : cell.value;
    }
    return histogram->cells;
}

static bool finish_all(const QaSums *sums, bool to_plot, QaHistograms *histograms, TpcError *error) {
    size_t count = 0;
    for (const QaCounts *counts = sums->counts; counts; counts = counts->next) count++;
    *histograms = (QaHistograms){.items = calloc(count + 1, sizeof(Histogram))};
    bool ok = histograms->items;
    for (const QaCounts *counts = sums->counts; ok && counts; counts = counts->next)
        ok = finish_histogram(counts, to_plot ? bins_to_join(&counts->shape) : 1,
                              &histograms->items[histograms->count++]);
    if (ok) return true;
    qa_histograms_free(histograms);
    return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory for the QA histograms");
}

bool qa_histograms(const QaSums *sums, QaHistograms *histograms, TpcError *error) {
    return finish_all(sums, false, histograms, error);
}

bool qa_histograms_to_plot(const QaSums *sums, QaHistograms *histograms, TpcError *error) {
    return finish_all(sums, true, histograms, error);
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

static QaValue median_value(const QaSpread *spread) {
    const int64_t entries = qa_spread_count(spread);
    const double error = entries ? qa_spread_quantile_error(spread, 0.5, (double)entries) : NAN;
    return (QaValue){.value = qa_spread_quantile(spread, 0.5), .error = error, .entries = entries};
}

/* From the interval that holds the `central` share of the values, scaled to the standard deviation of a normal
 * distribution. If most values are zero, the width counts as 100%. */
static QaValue relative_width_value(const QaSpread *spread, double central, double deviations) {
    const int64_t entries = qa_spread_count(spread);
    if (entries == 0) return (QaValue){.value = NAN, .error = NAN};
    const double n = (double)entries, low = (1 - central) / 2, high = 1 - low;
    const double median = qa_spread_quantile(spread, 0.5), scale = 100 / (deviations * median);
    const bool mostly_zero = 2 * spread->bins[0] > entries;
    const double value =
        mostly_zero ? 100 : scale * (qa_spread_quantile(spread, high) - qa_spread_quantile(spread, low));
    const double error = mostly_zero ? 0
                                     : scale * hypot(qa_spread_quantile_error(spread, low, n),
                                                     qa_spread_quantile_error(spread, high, n));
    return (QaValue){
        .value = value, .error = fmax(error, WIDTH_ERROR * value / sqrt(n)), .entries = entries, .median = median};
}

static QaValue figure_value(const QaFigure *figure) {
    const QaRatio *ratio = &figure->ratio;
    if (figure->kind == QA_QUANTILE) return quantile_value(figure->spread);
    if (figure->kind == QA_MEDIAN) return median_value(figure->spread);
    if (figure->kind == QA_RELATIVE_WIDTH) return relative_width_value(figure->spread, QA_ONE_SIGMA, 2);
    if (figure->kind == QA_BAND_WIDTH) return relative_width_value(figure->spread, 0.5, QUARTILES_APART);
    if (figure->kind == QA_TOTAL) return (QaValue){.value = (double)ratio->part, .entries = ratio->units};
    if (figure->kind == QA_REPEATS)
        return (QaValue){.value = qa_spread_repeats(figure->spread), .entries = qa_spread_count(figure->spread)};
    const double scale = figure->kind == QA_AVERAGE || figure->kind == QA_BIAS ? 1 : 100;
    const double offset = figure->kind == QA_BIAS ? QA_PULL_LIMIT : 0;
    return (QaValue){.value = scale * (double)ratio->part / (double)ratio->whole - offset,
                     .error = scale * qa_ratio_error(ratio),
                     .entries = ratio->units};
}

/* A collision that is used again has the same particles, so a sample is sure to be worth only its different ones. */
static double collision_uses(const QaSums *sums) {
    const QaFigure *uses = qa_find_figure(sums, "strict." QA_COLLISION_USES);
    return uses ? qa_spread_repeats(uses->spread) : 1;
}

static json_t *figure_json(const QaFigure *figure, double uses) {
    QaValue value = figure_value(figure);
    value.error *= sqrt(uses);
    const bool known = value.entries > 0 && isfinite(value.value) && isfinite(value.error);
    json_t *number = figure->kind == QA_TOTAL ? json_integer(figure->ratio.part) : json_real(value.value);
    const QaAim *aim = &figure->aim;
    json_t *json = json_pack("{s:O?, s:o, s:s, s:I, s:s, s:o*, s:s, s:s*, s:s*, s:s}", "value", known ? number : NULL,
                             "error", known ? json_real(value.error) : json_null(), "unit", figure->unit, "entries",
                             (json_int_t)value.entries, "kind", KIND_NAMES[figure->kind], "median",
                             value.median > 0 ? json_real(value.median) : NULL, "better", BETTER_NAMES[aim->better],
                             "judged_on", aim->better == QA_NEITHER ? NULL : SCOPE_NAMES[aim->scope], "reason",
                             aim->reason, "title", figure->title.text);
    json_decref(number);
    return json;
}

json_t *qa_figures_json(const QaSums *sums) {
    json_t *json = json_pack("{s:i, s:I}", "format", QA_JSON_FORMAT, "revision", (json_int_t)qa_revision(sums));
    const double uses = collision_uses(sums);
    int failed = 0;
    for (int block = 0; block < QA_BLOCKS; block++)
        failed |= json_object_set_new(json, qa_block_name(block), json_object());
    for (const QaFigure *figure = sums->figures; figure; figure = figure->next)
        failed |= json_object_set_new(json_object_get(json, qa_block_name(figure->block)), figure->name.text,
                                      figure_json(figure, uses));
    if (!failed) return json;
    json_decref(json);
    return NULL;
}

QaValue qa_value_at(const json_t *figures, const char *key) {
    const int length = (int)strcspn(key, ".");
    const json_t *block = json_object_get(figures, string_format("%.*s", length, key).text);
    return qa_value(json_object_get(block, key + length + (key[length] != 0)));
}

double qa_badness(QaBetter better, double value) {
    switch (better) {
    case QA_HIGHER: return -value;
    case QA_LOWER: return value;
    case QA_NEAR_ONE: return fabs(value - 1);
    case QA_NEAR_ZERO: return fabs(value);
    default: return NAN;
    }
}

static double number_of(const json_t *object, const char *key) {
    const json_t *number = json_object_get(object, key);
    return json_is_number(number) ? json_number_value(number) : NAN;
}

/* The place of the member's text among the names; 0 if it is none of them. */
static int choice_of(const json_t *object, const char *key, const char *const *names, int count) {
    while (--count > 0 && strcmp(json_text_at(object, key), names[count]) != 0) continue;
    return count;
}

QaValue qa_value(const json_t *figure) {
    return (QaValue){.title = json_text_at(figure, "title"),
                     .unit = json_text_at(figure, "unit"),
                     .value = number_of(figure, "value"),
                     .error = number_of(figure, "error"),
                     .entries = (int64_t)fmin(fmax(json_number_value(json_object_get(figure, "entries")), 0), 0x1p62),
                     .better = choice_of(figure, "better", BETTER_NAMES, QA_DIRECTIONS),
                     .scope = choice_of(figure, "judged_on", SCOPE_NAMES, QA_SCOPES),
                     .reason = json_text_at(figure, "reason"),
                     .kind = choice_of(figure, "kind", KIND_NAMES, QA_FIGURE_KINDS),
                     .median = number_of(figure, "median")};
}

int qa_decimals(double error) { return error > 0 ? (int)fmin(fmax(1 - floor(log10(error)), 0), 6) : 0; }

String qa_value_text(QaValue value) {
    if (isnan(value.value)) return string_format("–");
    if (!(value.error > 0)) return string_format("%.15g", value.value);
    const int decimals = qa_decimals(value.error);
    return string_format("%.*f ± %.*f%s%s", decimals, value.value, decimals, value.error, *value.unit ? " " : "",
                         value.unit);
}
