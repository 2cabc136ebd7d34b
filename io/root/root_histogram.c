/* A histogram as ROOT's TH1D, TH2D or TProfile, member by member in the order that root_schema.c declares. */
#include "io/root/root_file.h"

enum { BLACK = 1, HELVETICA = 42, TICK_DIVISIONS = 510, UNSET_LIMIT = -1111 };
enum { NO_STATISTICS_BOX = 1 << 9, OVERFLOWS_NEUTRAL = 2 };

/* What ROOT keeps for a cell. In a profile these are the sums of the weights, and of the values and their squares, from
 * which it gets the mean and its error back. */
typedef enum { CONTENT, SQUARES, WEIGHT } Sum;

static double sum_of(const Histogram *histogram, const HistogramCell *cell, Sum sum) {
    if (!histogram->derived) return sum == SQUARES ? cell->variance : cell->value;
    const double square = cell->value * cell->value + cell->weight * cell->variance;
    return cell->weight * (sum == CONTENT ? cell->value : sum == SQUARES ? square : 1);
}

static void put_cells(RootBuffer *buffer, const Histogram *histogram, Sum sum) {
    const size_t cells = histogram_cell_count(histogram);
    root_put_integer(buffer, 4, cells);
    for (size_t i = 0; i < cells; i++) root_put_double(buffer, sum_of(histogram, &histogram->cells[i], sum));
}

/* The sums behind ROOT's mean and r.m.s., over the cells inside the axes. */
typedef struct {
    double w, w2, wx, wx2, wy, wy2, wxy;
} Moments;

static Moments moments_of(const Histogram *histogram) {
    Moments sum = {0};
    for (int j = histogram->y.bins ? 1 : 0; j <= histogram->y.bins; j++) {
        const double y = j ? histogram_edge(&histogram->y, j + 0.5) : 0;
        for (int i = 1; i <= histogram->x.bins; i++) {
            const HistogramCell *cell = histogram_cell(histogram, i, j);
            const double w = sum_of(histogram, cell, WEIGHT), x = histogram_edge(&histogram->x, i + 0.5);
            sum.w += w, sum.w2 += histogram->derived ? w : cell->variance;
            sum.wx += w * x, sum.wx2 += w * x * x;
            sum.wy += w * y, sum.wy2 += w * y * y, sum.wxy += w * x * y;
            if (histogram->derived)
                sum.wy += sum_of(histogram, cell, CONTENT), sum.wy2 += sum_of(histogram, cell, SQUARES);
        }
    }
    return sum;
}

static void put_shorts(RootBuffer *buffer, const int *values, int count) {
    for (int i = 0; i < count; i++) root_put_integer(buffer, 2, (uint64_t)values[i]);
}

static void put_doubles(RootBuffer *buffer, const double *values, int count) {
    for (int i = 0; i < count; i++) root_put_double(buffer, values[i]);
}

static void put_axis_style(RootBuffer *buffer, float title_offset) {
    const float label_offset = 0.005F, text_size = 0.035F, tick_length = 0.03F;
    const size_t start = root_begin(buffer, 4);
    root_put_integer(buffer, 4, TICK_DIVISIONS);
    put_shorts(buffer, (int[]){BLACK, BLACK, HELVETICA}, 3);
    const float sizes[] = {label_offset, text_size, tick_length, title_offset, text_size};
    for (int i = 0; i < 5; i++) root_put_float(buffer, sizes[i]);
    put_shorts(buffer, (int[]){BLACK, HELVETICA}, 2);
    root_end(buffer, start);
}

static void put_axis(RootBuffer *buffer, const char *name, const HistogramAxis *axis) {
    const size_t start = root_begin(buffer, 10);
    root_put_named(buffer, name, axis->title ? axis->title : "", 0);
    put_axis_style(buffer, name[0] == 'y' ? 0 : 1.2F); /* 0: ROOT makes room for the labels itself */
    root_put_integer(buffer, 4, axis->bins ? (uint64_t)axis->bins : 1);
    put_doubles(buffer, axis->bins ? (double[]){axis->low, axis->high} : (double[]){0, 1}, 2);
    const int edges = axis->logarithmic ? axis->bins + 1 : 0;
    root_put_integer(buffer, 4, (uint64_t)edges);
    for (int bin = 1; bin <= edges; bin++) root_put_double(buffer, histogram_edge(axis, bin));
    root_put_integer(buffer, 8, 0); /* first and last bin shown: all */
    root_put_integer(buffer, 3, 0); /* further bits; not a time axis */
    root_put_string(buffer, "");    /* time format */
    root_put_integer(buffer, 8, 0); /* two null pointers to labels */
    root_end(buffer, start);
}

static void put_th1(RootBuffer *buffer, const Histogram *histogram, const Moments *sum) {
    const size_t start = root_begin(buffer, 8), cells = histogram_cell_count(histogram);
    root_put_named(buffer, histogram->name, histogram->title, histogram->derived ? NO_STATISTICS_BOX : 0);
    root_put_style(buffer);
    root_put_integer(buffer, 4, cells);
    put_axis(buffer, "xaxis", &histogram->x);
    put_axis(buffer, "yaxis", &histogram->y);
    put_axis(buffer, "zaxis", &(HistogramAxis){0});
    put_shorts(buffer, (int[]){0, 1000}, 2); /* offset and width of bars, in thousandths */
    put_doubles(buffer, (double[]){histogram->entries, sum->w, sum->w2, sum->wx, sum->wx2}, 5);
    put_doubles(buffer, (double[]){UNSET_LIMIT, UNSET_LIMIT, 0}, 3); /* maximum, minimum, normalisation */
    root_put_integer(buffer, 4, 0);                                  /* no contours */
    put_cells(buffer, histogram, SQUARES);
    root_put_string(buffer, histogram->y.bins ? "COLZ" : "");
    root_end(buffer, root_begin_list(buffer, 0)); /* no fitted functions */
    root_put_integer(buffer, 5, 0);               /* an empty fill buffer, and that it is absent */
    root_put_integer(buffer, 4, 0);               /* symmetric errors */
    root_put_integer(buffer, 4, OVERFLOWS_NEUTRAL);
    root_end(buffer, start);
}

static void put_plain(RootBuffer *buffer, const Histogram *histogram, const Moments *sum) {
    const size_t start = root_begin(buffer, histogram->y.bins ? 4 : 3);
    if (histogram->y.bins) {
        const size_t th2 = root_begin(buffer, 5);
        put_th1(buffer, histogram, sum);
        put_doubles(buffer, (double[]){1, sum->wy, sum->wy2, sum->wxy}, 4);
        root_end(buffer, th2);
    } else {
        put_th1(buffer, histogram, sum);
    }
    put_cells(buffer, histogram, CONTENT);
    root_end(buffer, start);
}

static void put_profile(RootBuffer *buffer, const Histogram *histogram, const Moments *sum) {
    const size_t start = root_begin(buffer, 7);
    put_plain(buffer, histogram, sum);
    put_cells(buffer, histogram, WEIGHT);
    root_put_integer(buffer, 4, 0);                              /* errors are those of the mean */
    put_doubles(buffer, (double[]){0, 0, sum->wy, sum->wy2}, 4); /* no limits on y */
    put_cells(buffer, histogram, WEIGHT);                        /* the squares of the entries' weights, which are 1 */
    root_end(buffer, start);
}

static void put_histogram(RootBuffer *buffer, const Histogram *histogram) {
    const Moments sum = moments_of(histogram);
    (histogram->derived ? put_profile : put_plain)(buffer, histogram, &sum);
}

typedef struct {
    const Histogram *items;
    size_t count;
} Histograms;

static void put_records(RootFile *file, RootBuffer *keys, const void *content) {
    const Histograms *all = content;
    root_put_integer(keys, 4, all->count);
    for (const Histogram *histogram = all->items; histogram < all->items + all->count; histogram++) {
        const char *class_name = histogram->derived ? "TProfile" : histogram->y.bins ? "TH2D" : "TH1D";
        RootKey key = {.class_name = class_name, .name = histogram->name, .title = histogram->title};
        RootBuffer object = {0};
        put_histogram(&object, histogram);
        root_put_record(file, &key, &object, true);
        root_put_key(keys, &key);
    }
}

bool root_write(FILE *file, const char *file_name, const Histogram *histograms, size_t count, TpcError *error) {
    const Histograms all = {histograms, count};
    return root_write_file(file, file_name, (RootContent){put_records, &all, ROOT_HISTOGRAMS}, error);
}
