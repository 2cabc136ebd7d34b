/* Books histograms and figures, and keeps them in a NumPy archive, one array each. */
#include "qa/sums.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"
#include "io/npz/npz.h"

enum { SUMS_FORMAT = 1 };

int64_t *qa_cell_2d(QaCounts *counts, double x, double y) {
    const Histogram *shape = &counts->shape;
    return &counts->cells[histogram_bin(&shape->y, y) * (shape->x.bins + 2) + histogram_bin(&shape->x, x)];
}

static void *allocate(QaSums *sums, size_t count, size_t size) {
    void *memory = sums->failed ? NULL : calloc(count, size);
    sums->failed = !memory;
    return memory;
}

static QaCounts *append_counts(QaSums *sums, const char *name, const char *title) {
    QaCounts *counts = allocate(sums, 1, sizeof *counts);
    if (!counts) return NULL;
    snprintf(counts->shape.name, sizeof counts->shape.name, "%s", name);
    snprintf(counts->shape.title, sizeof counts->shape.title, "%s", title);
    *(sums->counts ? &sums->last_counts->next : &sums->counts) = counts;
    return sums->last_counts = counts;
}

QaCounts *qa_book(QaSums *sums, const char *name, const char *title, HistogramAxis x, HistogramAxis y) {
    QaCounts *counts = append_counts(sums, name, title);
    if (!counts) return NULL;
    counts->shape.x = x, counts->shape.y = y;
    counts->cells = allocate(sums, histogram_cell_count(&counts->shape), sizeof *counts->cells);
    return counts;
}

void qa_book_derived(QaSums *sums, const char *name, const char *title, const char *y_title, QaRecipe recipe,
                     const QaCounts *source, QaCounts *const *wholes) {
    QaCounts *counts = append_counts(sums, name, title);
    if (!counts) return;
    counts->shape.x = source->shape.x, counts->shape.y.title = y_title, counts->shape.derived = true;
    counts->recipe = recipe, counts->source = source;
    for (int i = 0; wholes && i < QA_WHOLES && wholes[i]; i++) counts->wholes[i] = wholes[i];
}

QaFigure *qa_book_figure(QaSums *sums, QaBlock block, QaFigureInfo info) {
    QaFigure *figure = allocate(sums, 1, sizeof *figure);
    if (!figure) return NULL;
    const bool width = info.kind == QA_RELATIVE_WIDTH || info.kind == QA_BAND_WIDTH;
    const bool percent = info.kind == QA_PERCENT || info.kind == QA_EFFICIENCY || width;
    *figure = (QaFigure){.block = block, .kind = info.kind, .aim = info.aim, .unit = percent ? "%" : ""};
    figure->name = string_format("%s", info.name), figure->title = string_format("%s", info.title);
    if (info.unit) figure->unit = info.unit;
    if (info.kind == QA_QUANTILE || info.kind == QA_MEDIAN || info.kind == QA_REPEATS || width)
        figure->spread = allocate(sums, 1, sizeof *figure->spread);
    *(sums->figures ? &sums->last_figure->next : &sums->figures) = figure;
    return sums->last_figure = figure;
}

static bool make_room(QaEntries *entries) {
    if (entries->count < entries->capacity) return true;
    const size_t capacity = 2 * entries->capacity + 1024;
    uint32_t *objects = realloc(entries->objects, capacity * sizeof *objects);
    if (objects) entries->objects = objects;
    QaAmount *amounts = realloc(entries->amounts, capacity * sizeof *amounts);
    if (amounts) entries->amounts = amounts;
    if (objects && amounts) entries->capacity = capacity;
    return objects && amounts;
}

void qa_attribute(QaFigure *figure, uint32_t object, double part, double whole) {
    QaEntries *entries = &figure->entries;
    if (!qa_keeps_entries(figure) || entries->incomplete) return;
    entries->incomplete = !make_room(entries);
    if (entries->incomplete) return;
    entries->objects[entries->count] = object;
    entries->amounts[entries->count++] = (QaAmount){(float)part, (float)whole};
}

void qa_count(QaFigure *figure, uint32_t object, int64_t part, int64_t whole) {
    if (whole == 0) return;
    qa_ratio_add(&figure->ratio, part, whole);
    qa_attribute(figure, object, (double)part, (double)whole);
}

void qa_measure(QaFigure *figure, uint32_t object, double value) {
    qa_spread_add(figure->spread, value);
    qa_attribute(figure, object, value, 1);
}

void qa_count_pull(QaFigure *figure, uint32_t object, double pull) {
    const double limited = fmax(fmin(pull, QA_PULL_LIMIT), -QA_PULL_LIMIT);
    qa_ratio_add(&figure->ratio, lrint((limited + QA_PULL_LIMIT) * QA_PULL_STEPS), QA_PULL_STEPS);
    qa_attribute(figure, object, limited, 1);
}

void qa_sums_free(QaSums *sums) {
    for (QaCounts *counts = sums->counts, *next; counts; counts = next) {
        next = counts->next;
        free(counts->cells);
        free(counts);
    }
    for (QaFigure *figure = sums->figures, *next; figure; figure = next) {
        next = figure->next;
        free(figure->spread);
        free(figure->marks);
        free(figure->entries.objects);
        free(figure->entries.amounts);
        free(figure);
    }
    *sums = (QaSums){0};
}

const char *qa_block_name(QaBlock block) {
    static const char *const names[QA_BLOCKS] = {"field", "strict", "stages", "tracks"};
    return names[block];
}

String qa_figure_key(const QaFigure *figure) {
    return string_format("%s.%s", qa_block_name(figure->block), figure->name.text);
}

const QaFigure *qa_find_figure(const QaSums *sums, const char *key) {
    const QaFigure *figure = sums->figures;
    while (figure && strcmp(qa_figure_key(figure).text, key) != 0) figure = figure->next;
    return figure;
}

static NpzArray words(const char *name, const void *data, size_t bytes) {
    NpzArray array = NPZ_ARRAY("", int64_t, bytes / sizeof(int64_t), 1, data);
    snprintf(array.name, sizeof array.name, "%.63s", name);
    return array;
}

enum { FORMAT_ARRAY, REVISION_ARRAY, FIRST_SUM };

/* The format and the revision, then views of all the numbers in `sums`. The caller frees the list. */
static NpzArray *list_arrays(const QaSums *sums, const int64_t *revision, int *count, TpcError *error) {
    static const int64_t format = SUMS_FORMAT;
    size_t most = FIRST_SUM;
    for (const QaCounts *counts = sums->counts; counts; counts = counts->next) most++;
    for (const QaFigure *figure = sums->figures; figure; figure = figure->next) most++;
    NpzArray *arrays = allocate_array(most, sizeof *arrays, "the list of QA sums", error), *next = arrays;
    if (!arrays) return NULL;
    *next++ = words("format", &format, sizeof format);
    *next++ = words("revision", revision, sizeof *revision);
    for (const QaCounts *counts = sums->counts; counts; counts = counts->next)
        if (counts->cells)
            *next++ = words(counts->shape.name, counts->cells, histogram_cell_count(&counts->shape) * sizeof(int64_t));
    for (const QaFigure *figure = sums->figures; figure; figure = figure->next)
        *next++ = figure->spread ? words(qa_figure_key(figure).text, figure->spread, sizeof *figure->spread)
                                 : words(qa_figure_key(figure).text, &figure->ratio, sizeof figure->ratio);
    *count = (int)(next - arrays);
    return arrays;
}

bool qa_sums_write(const QaSums *sums, const char *path, TpcError *error) {
    int count = 0;
    const int64_t revision = qa_revision(sums);
    NpzArray *arrays = list_arrays(sums, &revision, &count, error);
    const bool ok = arrays && npz_write(path, arrays, count, error);
    free(arrays);
    return ok;
}

/* The numbers of the stored array that has the name and size of `own`, or NULL. */
static const int64_t *stored_words(const Npz *file, const NpzArray *own) {
    const NpzArray *stored = npz_find(file, own->name);
    const bool fits = stored && !strcmp(stored->type, own->type) && stored->width == 1 && stored->rows == own->rows;
    return fits ? stored->data : NULL;
}

static bool add_words(int64_t *sum, const int64_t *stored, uint64_t count) {
    /* Far above any real sum, and low enough that a whole array of them can be added up. */
    const int64_t most = INT64_MAX / 2;
    int64_t room = most;
    for (uint64_t i = 0; i < count; i++) {
        if (stored[i] < 0 || stored[i] > room - sum[i]) return false;
        room -= sum[i] += stored[i];
    }
    return true;
}

static bool add_arrays(QaSums *sums, const NpzArray *own, int count, const Npz *file, const char *path, bool complete,
                       TpcError *error) {
    const int64_t *format = stored_words(file, &own[FORMAT_ARRAY]);
    if (!format || *format != SUMS_FORMAT)
        return !complete || tpc_fail(error, TPC_BAD_INPUT, "%s does not hold QA sums of format %d", path, SUMS_FORMAT);
    const int64_t *stored_revision = stored_words(file, &own[REVISION_ARRAY]);
    const int64_t revision = stored_revision ? *stored_revision : 1;
    if (complete && (revision < 1 || revision > QA_REVISION || (sums->revision && revision != sums->revision)))
        return tpc_fail(error, TPC_BAD_INPUT, "%s is from another version: its figures are defined differently", path);
    sums->revision = revision;
    for (int i = FIRST_SUM; i < count; i++) {
        const int64_t *stored = stored_words(file, &own[i]);
        const bool booked_since = revision < QA_REVISION && !npz_find(file, own[i].name);
        if (!stored && complete && !booked_since)
            return tpc_fail(error, TPC_BAD_INPUT, "%s is from another version: %s is missing or has other bins", path,
                            own[i].name);
        if (stored && !add_words((int64_t *)own[i].data, stored, own[i].rows))
            return tpc_fail(error, TPC_BAD_INPUT, "%s is damaged: %s has an impossible count", path, own[i].name);
    }
    return true;
}

bool qa_sums_add_file(QaSums *sums, const char *path, bool complete, TpcError *error) {
    Npz file;
    if (!npz_read(path, &file, error)) return false;
    int count = 0;
    NpzArray *own = list_arrays(sums, &sums->revision, &count, error);
    const bool ok = own && add_arrays(sums, own, count, &file, path, complete, error);
    free(own);
    npz_free(&file);
    return ok;
}

/* ---- sparse files: a place counts the words of all arrays, one after the other ---- */

static uint64_t list_filled(const NpzArray *own, int count, uint32_t *places, int64_t *values) {
    uint64_t filled = 0;
    uint32_t place = 0;
    for (const NpzArray *array = own + FIRST_SUM; array < own + count; array++) {
        const int64_t *sum = array->data, *end = sum + array->rows;
        for (; sum < end; sum++, place++) {
            if (!*sum) continue;
            places[filled] = place;
            values[filled++] = *sum;
        }
    }
    return filled;
}

bool qa_sums_write_sparse(const QaSums *sums, const char *path, TpcError *error) {
    int count = 0;
    NpzArray *own = list_arrays(sums, &sums->revision, &count, error);
    if (!own) return false;
    size_t most = 1;
    for (int i = FIRST_SUM; i < count; i++) most += own[i].rows;
    uint32_t *places = malloc(most * sizeof *places); /* not cleared: most of it is never touched */
    int64_t *values = malloc(most * sizeof *values);
    bool ok = places && values;
    if (ok) {
        const uint64_t filled = list_filled(own, count, places, values);
        const NpzArray arrays[] = {NPZ_ARRAY("place", uint32_t, filled, 1, places),
                                   NPZ_ARRAY("value", int64_t, filled, 1, values)};
        ok = npz_write(path, arrays, 2, error);
    } else {
        tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to write %s", path);
    }
    free(values);
    free(places);
    free(own);
    return ok;
}

static bool add_filled(const NpzArray *own, int count, const NpzArray *places, const NpzArray *values) {
    if (!places || !values || places->rows != values->rows || npz_row_bytes(places) != sizeof(uint32_t) ||
        npz_row_bytes(values) != sizeof(int64_t))
        return false;
    const uint32_t *place = places->data;
    const int64_t *value = values->data;
    uint64_t next = 0, first = 0;
    for (int i = FIRST_SUM; i < count; first += own[i++].rows)
        for (; next < places->rows && place[next] - first < own[i].rows; next++)
            if (!add_words((int64_t *)own[i].data + (place[next] - first), &value[next], 1)) return false;
    return next == places->rows;
}

bool qa_sums_add_sparse(QaSums *sums, const char *path, TpcError *error) {
    Npz file;
    if (!npz_read(path, &file, error)) return false;
    int count = 0;
    NpzArray *own = list_arrays(sums, &sums->revision, &count, error);
    const bool ok = own && (add_filled(own, count, npz_find(&file, "place"), npz_find(&file, "value")) ||
                            tpc_fail(error, TPC_BAD_INPUT, "%s does not hold this build's QA sums", path));
    free(own);
    npz_free(&file);
    return ok;
}
