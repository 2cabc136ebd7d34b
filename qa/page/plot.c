#include "qa/page/plot.h"

#include <math.h>
#include <string.h>

#include "io/string_value.h"
#include "qa/page/svg.h"

enum { WIDTH = 480, LEFT = 68, RIGHT = 462, TOP = 28, LEGEND_LINE = 17, BOTTOM = 316, FOOT = 44, RATIO_HEIGHT = 110 };
enum { LONG_BAR = 70 };

typedef struct {
    double value, low, high; /* value is NaN where there is nothing to draw */
} Point;

/* Series `series` in the upper panel, its base there, or their ratio in the lower one. */
typedef Point PointSource(const PlotSeries *series, int bin);

static Point point_of(const Histogram *histogram, int bin) {
    const HistogramCell *cell = histogram ? histogram_cell(histogram, bin, 0) : NULL;
    if (!cell || !(cell->variance > 0)) return (Point){NAN, NAN, NAN};
    const double centre = cell->value + cell->shift, error = sqrt(cell->variance);
    return (Point){cell->value, centre - error, centre + error};
}

static Point now_point(const PlotSeries *series, int bin) { return point_of(series->now, bin); }
static Point base_point(const PlotSeries *series, int bin) { return point_of(series->base, bin); }

/* The two errors are taken as independent. On the same data they are not, and the bars are an upper limit. */
static Point ratio_point(const PlotSeries *series, int bin) {
    const Point base = base_point(series, bin), now = now_point(series, bin);
    const double ratio = base.value > 0 ? now.value / base.value : NAN;
    const double error = hypot(now.high - now.low, ratio * (base.high - base.low)) / (2 * base.value);
    return (Point){ratio, ratio - error, ratio + error};
}

/* The half length of the plot's typical bar: the geometric mean. */
static double typical_ratio_error(const Plot *plot) {
    double logarithms = 0;
    int count = 0;
    for (const PlotSeries *series = plot->series; series < plot->series + plot->count; series++)
        for (int bin = 1; bin <= series->now->x.bins; bin++) {
            const Point point = ratio_point(series, bin);
            if (!(point.high > point.value)) continue;
            logarithms += log(point.high - point.value);
            count++;
        }
    return count ? exp(logarithms / count) : 0;
}

typedef struct {
    double low, high;
    int first_bin, last_bin;
} Extent;

static const Extent NO_EXTENT = {INFINITY, -INFINITY, 1 << 30, 0};

static Extent extend(Extent extent, const Plot *plot, PointSource *source) {
    for (const PlotSeries *series = plot->series; series < plot->series + plot->count; series++)
        for (int bin = 1; bin <= series->now->x.bins; bin++) {
            const double value = source(series, bin).value;
            if (isnan(value) || (plot->logarithmic && value <= 0)) continue;
            extent.low = fmin(extent.low, value), extent.high = fmax(extent.high, value);
            if (bin < extent.first_bin) extent.first_bin = bin;
            if (bin > extent.last_bin) extent.last_bin = bin;
        }
    return extent;
}

static Scale y_scale(const Plot *plot, Extent extent, double top) {
    if (plot->logarithmic) return (Scale){extent.low / 2, fmax(extent.high * 2, extent.low * 6), BOTTOM, top, true};
    const double margin = fmax(0.08 * (extent.high - extent.low), fmax(0.005 * fabs(extent.high), 0.01));
    const bool from_zero = extent.low >= 0 && (!plot->series[0].now->derived || extent.low < extent.high / 2);
    const double high = extent.high > 0 || !from_zero ? extent.high + margin : 1;
    return (Scale){from_zero ? 0 : extent.low - margin, high, BOTTOM, top, false};
}

/* Long bars are faint, so that bins with few entries do not hide the others. */
static void draw_bars(FILE *file, const Panel *panel, const PlotSeries *series, PointSource *source, bool faint) {
    const HistogramAxis *axis = &series->now->x;
    fprintf(file, "<path stroke=\"%s\" opacity=\"%s\" d=\"", svg_colour(series->colour), faint ? ".3" : ".6");
    for (int bin = 1; bin <= axis->bins; bin++) {
        const Point point = source(series, bin);
        if (!(point.low < point.high)) continue;
        const double low = scale_at(&panel->y, point.low), high = scale_at(&panel->y, point.high);
        if (faint == (low - high > LONG_BAR))
            fprintf(file, "M%.1f %.1fV%.1f", scale_at(&panel->x, histogram_edge(axis, bin + 0.5)), low, high);
    }
    fputs("\"/>", file);
}

static void draw_points(FILE *file, const Panel *panel, const PlotSeries *series, PointSource *source) {
    const HistogramAxis *axis = &series->now->x;
    draw_bars(file, panel, series, source, true);
    draw_bars(file, panel, series, source, false);
    fprintf(file, "<path stroke=\"%s\" stroke-width=\"5\" stroke-linecap=\"round\" d=\"", svg_colour(series->colour));
    for (int bin = 1; bin <= axis->bins; bin++) {
        const double x = histogram_edge(axis, bin + 0.5), y = source(series, bin).value;
        if (!isnan(y)) fprintf(file, "M%.1f %.1fh.01", scale_at(&panel->x, x), scale_at(&panel->y, y));
    }
    fputs("\"/>", file);
}

/* An empty bin is a count of zero, but a gap in derived values. */
static void draw_steps(FILE *file, const Panel *panel, const PlotSeries *series, PointSource *source) {
    const HistogramAxis *axis = &series->now->x;
    fprintf(file, "<path fill=\"none\" stroke=\"%s\" %s d=\"", svg_colour(series->colour),
            source == base_point ? "stroke-dasharray=\"4 2\"" : "stroke-width=\"1.6\"");
    bool drawing = false;
    for (int bin = 1; bin <= axis->bins; bin++) {
        const double value = source(series, bin).value;
        const bool gap = isnan(value) && series->now->derived;
        if (!gap)
            fprintf(file, "%c%.1f %.1fH%.1f", drawing ? 'L' : 'M', scale_at(&panel->x, histogram_edge(axis, bin)),
                    scale_at(&panel->y, isnan(value) ? 0 : value), scale_at(&panel->x, histogram_edge(axis, bin + 1)));
        drawing = !gap;
    }
    fputs("\"/>", file);
}

/* Returns the y below it. */
static double draw_legend(FILE *file, const Plot *plot, bool compared) {
    const double character = 6.4, key = 26;
    double x = RIGHT, y = TOP - LEGEND_LINE;
    for (int i = 0; i < plot->count + compared; i++) {
        const char *label = i < plot->count ? plot->series[i].label : "dashed: base";
        if (!label) continue;
        const double width = key + character * (double)strcspn(label, "_{");
        if (x + width > RIGHT + key / 2) x = LEFT, y += LEGEND_LINE;
        if (i < plot->count) svg_box(file, x, y + 3, 10, 10, svg_colour(plot->series[i].colour));
        svg_label(file, i < plot->count ? x + 14 : x, y + 12.5, "start", label);
        x += width;
    }
    return y + LEGEND_LINE + 3;
}

static void draw_ratios(FILE *file, const Plot *plot, Scale x) {
    const Extent extent = extend(NO_EXTENT, plot, ratio_point);
    const double reach = 1.15 * fmin(fmax(fmax(extent.high - 1, 1 - extent.low) + typical_ratio_error(plot), 0.01), 1);
    const Panel panel = {x, {1 - reach, 1 + reach, BOTTOM + RATIO_HEIGHT, BOTTOM + 10, false}};
    svg_x_axis(file, &panel, plot->series[0].now->x.title);
    svg_y_axis(file, &panel, "new / base");
    svg_box(file, x.start, scale_at(&panel.y, 1) - 0.4, x.end - x.start, 0.8, "#57606a");
    for (int i = plot->count - 1; i >= 0; i--) draw_points(file, &panel, &plot->series[i], ratio_point);
    svg_frame(file, &panel);
}

static void draw_cut(FILE *file, const Panel *panel, double cut, const char *style) {
    if (cut > fmax(panel->x.low, 0) && cut <= panel->x.high)
        fprintf(file, "<path stroke=\"#333\" %s d=\"M%.1f %gV%g\"/>", style, scale_at(&panel->x, cut), panel->y.start,
                panel->y.end);
}

static void draw_cuts(FILE *file, const Plot *plot, const Panel *panel) {
    if (plot->base_cut != plot->cut) draw_cut(file, panel, plot->base_cut, "stroke-dasharray=\"4 2\"");
    draw_cut(file, panel, plot->cut, "");
    if (!(plot->cut > 0)) return;
    const double x = scale_at(&panel->x, plot->cut);
    const bool on_left = x < (LEFT + RIGHT) / 2.0;
    svg_text(file, on_left ? x + 5 : x - 5, panel->y.end + 15, on_left ? "start" : "end",
             string_format("%s = %g", plot->cut_name, plot->cut).text);
}

void plot_series(FILE *file, const Plot *plot) {
    const Extent extent = extend(extend(NO_EXTENT, plot, now_point), plot, base_point);
    if (extent.last_bin == 0) return;
    const Histogram *first = plot->series[0].now;
    const bool compared = plot->series[0].base;
    svg_begin(file, first->name, plot->title, WIDTH, BOTTOM + FOOT + (compared ? RATIO_HEIGHT : 0));
    const double top = draw_legend(file, plot, compared);
    const bool trim = first->x.logarithmic && !plot->cut_name && extent.last_bin - extent.first_bin > first->x.bins / 3;
    const Scale x = {histogram_edge(&first->x, trim ? extent.first_bin : 1),
                     histogram_edge(&first->x, 1 + (trim ? extent.last_bin : first->x.bins)), LEFT, RIGHT,
                     first->x.logarithmic};
    const Panel panel = {x, y_scale(plot, extent, top)};
    svg_x_axis(file, &panel, compared ? NULL : first->x.title);
    svg_y_axis(file, &panel, first->y.title);
    for (int i = plot->count - 1; i >= 0; i--) {
        if (compared) draw_steps(file, &panel, &plot->series[i], base_point);
        (first->derived ? draw_points : draw_steps)(file, &panel, &plot->series[i], now_point);
    }
    draw_cuts(file, plot, &panel);
    svg_frame(file, &panel);
    if (compared) draw_ratios(file, plot, x);
    svg_end(file);
}

/* ---- maps ---- */

enum { LEVELS = 24, MAP_RIGHT = 408, BAR_LEFT = 418, BAR_WIDTH = 12 };

typedef struct {
    char text[8];
} Colour;

/* From dark blue through green to yellow, growing lighter throughout. */
static Colour level_colour(int level) {
    static const double stops[][3] = {{60, 20, 100}, {55, 85, 145}, {35, 145, 140}, {95, 200, 100}, {250, 230, 40}};
    const double place = 4 * (level + 0.5) / LEVELS, rest = place - floor(place);
    int parts[3];
    for (int i = 0; i < 3; i++) parts[i] = (int)(stops[(int)place][i] * (1 - rest) + stops[(int)place + 1][i] * rest);
    Colour colour;
    snprintf(colour.text, sizeof colour.text, "#%02x%02x%02x", parts[0] & 255, parts[1] & 255, parts[2] & 255);
    return colour;
}

static int level_of(const Histogram *histogram, int x, int y, const Scale *levels) {
    const double value = x <= histogram->x.bins ? histogram_cell(histogram, x, y)->value : 0;
    return value > 0 ? (int)scale_at(levels, value) : -1;
}

/* One path for each colour, in units of cells, with a stroke for each run of cells. */
static void draw_level(FILE *file, const Histogram *histogram, const Scale *levels, int level) {
    fprintf(file, "<path stroke=\"%s\" d=\"", level_colour(level).text);
    for (int y = 1; y <= histogram->y.bins; y++)
        for (int x = 1, run = 0; x <= histogram->x.bins + 1; x++) {
            const bool inside = level_of(histogram, x, y, levels) == level;
            if (run && !inside) fprintf(file, "M%d %dh%d", x - run, y, run);
            run = inside ? run + 1 : 0;
        }
    fputs("\"/>", file);
}

static void draw_colour_bar(FILE *file, double most) {
    const Scale bar = {1, most, BOTTOM, TOP, true};
    const double step = (double)(BOTTOM - TOP) / LEVELS;
    for (int level = 0; level < LEVELS; level++)
        svg_box(file, BAR_LEFT, BOTTOM - (level + 1) * step, BAR_WIDTH, step + 0.3, level_colour(level).text);
    for (int power = 0; pow(10, power) <= most; power++)
        svg_number(file, BAR_LEFT + BAR_WIDTH + 4, scale_at(&bar, pow(10, power)) + 4, "start", pow(10, power));
    svg_label(file, WIDTH - 8, BOTTOM + 35, "end", "entries");
}

void plot_map(FILE *file, const Histogram *histogram, const char *title) {
    const HistogramAxis *x = &histogram->x, *y = &histogram->y;
    if (histogram->entries == 0) return;
    double most = 10;
    for (int j = 1; j <= y->bins; j++)
        for (int i = 1; i <= x->bins; i++) most = fmax(most, histogram_cell(histogram, i, j)->value);
    const bool square = x->low == y->low && x->high == y->high;
    const double left = square ? MAP_RIGHT - (BOTTOM - TOP) : LEFT;
    const Panel panel = {{x->low, x->high, left, MAP_RIGHT, x->logarithmic},
                         {y->low, y->high, BOTTOM, TOP, y->logarithmic}};
    const double cell_width = (MAP_RIGHT - left) / x->bins, cell_height = (double)(BOTTOM - TOP) / y->bins;
    svg_begin(file, histogram->name, title, WIDTH, BOTTOM + FOOT);
    svg_x_axis(file, &panel, x->title);
    svg_y_axis(file, &panel, y->title);
    fprintf(file, "<g shape-rendering=\"crispEdges\" transform=\"matrix(%g 0 0 %g %g %g)\">", cell_width, -cell_height,
            left - cell_width, BOTTOM + cell_height / 2);
    for (int level = 0; level < LEVELS; level++)
        draw_level(file, histogram, &(Scale){1, most, 0, LEVELS - 0.001, true}, level);
    fputs("</g>", file);
    svg_frame(file, &panel);
    draw_colour_bar(file, most);
    svg_end(file);
}
