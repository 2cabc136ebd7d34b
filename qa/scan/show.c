/* A scan as text, as a page and as a table. */
#include "qa/scan/scan.h"

#include <math.h>
#include <string.h>

#include "io/output.h"
#include "io/text/config.h"
#include "io/text/csv.h"
#include "qa/page/document.h"
#include "qa/page/svg.h"

static const char *key_at(const Scan *scan, size_t i) { return json_string_value(json_array_get(scan->keys, i)); }

/* "merge_chi2=20 merge_gap=50", of the axes from `first` on. */
static String point_text(const Scan *scan, int point, int first) {
    String text = {""};
    for (const ScanAxis *axis = scan->axes + first; axis < scan->axes + scan->axis_count; axis++)
        text = string_format("%s%s%s=%s", text.text, *text.text ? " " : "", axis->setting->name,
                             scan_text(scan, axis, point));
    return text;
}

enum { MOST_HEADLINES = 6 };

static int choose_headlines(const Scan *scan, const char *keys[MOST_HEADLINES]) {
    static const char *const WITH_TRUTH[] = {"strict.eff_findable", "strict.clone_all", "strict.fake", SCAN_TIME};
    static const char *const WITHOUT[] = {"tracks.tracks", "tracks.hits_per_track", "tracks.chi2_per_ndf", SCAN_TIME};
    const bool has_truth = qa_has_truth(scan->points[scan->in_force].figures);
    const char *const *usual = has_truth ? WITH_TRUTH : WITHOUT;
    int count = 0;
    if (has_truth || strcmp(scan->goal, SCAN_FAULTS) != 0) keys[count++] = scan->goal;
    for (size_t i = 0; i < sizeof WITHOUT / sizeof *WITHOUT; i++)
        if (strcmp(usual[i], scan->goal) != 0) keys[count++] = usual[i];
    return count;
}

static void write_verdict(const Scan *scan, Document *document) {
    const QaValue goal = scan_value(scan, scan->in_force, scan->goal);
    const bool has_truth = qa_has_truth(scan->points[scan->in_force].figures);
    if (scan->best >= 0)
        document_paragraph(document, TONE_GOOD, "Best by %s (%s): %s.%s", scan->goal, goal.title,
                           point_text(scan, scan->best, 0).text,
                           scan->best == scan->in_force ? " These are the settings in force." : "");
    else if (isnan(goal.value))
        document_paragraph(document, TONE_BAD, "No point is best: %s has no value on these data.", scan->goal);
    else
        document_paragraph(
            document, TONE_BAD,
            "No point is best: none is surely better by %s than the settings in force, and does no harm.", scan->goal);
    for (const ScanAxis *axis = scan->axes; axis < scan->axes + scan->axis_count; axis++)
        if (scan_best_is_at_edge(scan, axis))
            document_paragraph(document, TONE_PLAIN,
                               "That is at the edge of the grid in %s; a better value may lie beyond.",
                               axis->setting->name);
    if (!has_truth)
        document_paragraph(document, TONE_PLAIN,
                           "Without truth, fakes look like gains. --best FIGURE chooses all the same; check that on "
                           "simulated data.");
}

static void write_harms(const Scan *scan, Document *document) {
    static const Column columns[] = {{"point", -28}, {"regressions", -1}, {0}};
    for (int point = 0; point < scan->point_count; point++) {
        if (!scan_is_harmful(scan, point)) continue;
        if (!document->columns) {
            document_heading(document, "Points that compare would fail, unless --accept names the loss");
            document_table(document, columns);
        }
        document_row(document, TONE_PLAIN,
                     (const char *[]){point_text(scan, point, 0).text,
                                      name_checks(scan->points[point].checks, "regression").text});
    }
    if (document->columns) document_table_end(document);
}

static const char *mark_of(const Scan *scan, int point) {
    if (point == scan->in_force) return point == scan->best ? "best, in force" : "in force";
    return point == scan->best              ? "best"
           : scan_is_harmful(scan, point)   ? "harm"
           : scan_is_near_best(scan, point) ? "near"
                                            : "";
}

static void write_points(const Scan *scan, Document *document) {
    enum { FIGURE_WIDTH = 19, VALUE_WIDTH = 8 };
    const char *keys[MOST_HEADLINES];
    const int count = choose_headlines(scan, keys), axes = scan->axis_count;
    Column columns[MOST_AXES + MOST_HEADLINES + 2] = {{0}};
    for (int i = 0; i < axes + count; i++) {
        const char *title = i < axes ? scan->axes[i].setting->name : keys[i - axes];
        columns[i] = (Column){title, (int)fmax((double)strlen(title), i < axes ? VALUE_WIDTH : FIGURE_WIDTH)};
    }
    columns[axes + count] = (Column){"", -1};
    document_table(document, columns);
    for (int point = 0; point < scan_tracked_points(scan); point++) {
        String figures[MOST_HEADLINES];
        const char *cells[MOST_AXES + MOST_HEADLINES + 1];
        for (int i = 0; i < axes; i++) cells[i] = scan_text(scan, &scan->axes[i], point);
        for (int i = 0; i < count; i++) {
            const QaValue value = scan_value(scan, point, keys[i]);
            const bool single_run = !strcmp(keys[i], SCAN_TIME) && scan->runs == 1;
            figures[i] = single_run ? string_format("%.1f %s", value.value, value.unit) : qa_value_text(value);
            cells[axes + i] = figures[i].text;
        }
        cells[axes + count] = mark_of(scan, point);
        document_row(document, point == scan->best ? TONE_GOOD : TONE_PLAIN, cells);
    }
    document_table_end(document);
    write_harms(scan, document);
}

void scan_print(const Scan *scan, FILE *file) {
    Document text = {.file = file};
    write_points(scan, &text);
    fputc('\n', file);
    write_verdict(scan, &text);
}

/* ---- the page: the first setting runs along x, and each combination of the others is a line ---- */

enum { WIDTH = 480, HEIGHT = 280, LEFT = 68, RIGHT = 462, TOP = 46, BOTTOM = 236 };

static Scale scale_around(double low, double high, double start, double end) {
    const double margin = fmax(0.08 * (high - low), fmax(0.001 * fabs(high), 1e-9));
    return (Scale){low - margin, high + margin, start, end, false};
}

static Panel panel_of(const Scan *scan, const char *key) {
    double left = INFINITY, right = -INFINITY, low = INFINITY, high = -INFINITY;
    for (int point = 0; point < scan->point_count; point++) {
        const QaValue value = scan_value(scan, point, key);
        const double x = scan->axes->values[scan_place(scan->axes, point)];
        left = fmin(left, x);
        right = fmax(right, x);
        low = fmin(low, value.value - fmax(value.error, 0));
        high = fmax(high, value.value + fmax(value.error, 0));
    }
    return (Panel){scale_around(left, right, LEFT, RIGHT), scale_around(low, high, BOTTOM, TOP)};
}

/* The point of the same line with the next lower value along x; the point itself if there is none. */
static int point_before(const ScanAxis *axis, int point) {
    const int place = scan_place(axis, point);
    int before = place;
    for (int i = 0; i < axis->count; i++)
        if (axis->values[i] < axis->values[place] && (before == place || axis->values[i] > axis->values[before]))
            before = i;
    return point - place + before;
}

static void draw_point(FILE *file, const Scan *scan, const char *key, const Panel *panel, int point) {
    const ScanAxis *axis = scan->axes;
    const int before = point_before(axis, point);
    const QaValue value = scan_value(scan, point, key), earlier = scan_value(scan, before, key);
    if (isnan(value.value)) return;
    const char *colour = svg_colour(point / axis->count);
    const double x = scale_at(&panel->x, axis->values[scan_place(axis, point)]), y = scale_at(&panel->y, value.value);
    const double bar = fmax(value.error, 0);
    fprintf(file, "<path fill=\"none\" opacity=\".6\" stroke=\"%s\" d=\"M%.1f %.1fV%.1f", colour, x,
            scale_at(&panel->y, value.value - bar), scale_at(&panel->y, value.value + bar));
    if (!isnan(earlier.value))
        fprintf(file, "M%.1f %.1fL%.1f %.1f", x, y, scale_at(&panel->x, axis->values[scan_place(axis, before)]),
                scale_at(&panel->y, earlier.value));
    fprintf(file, "\"/><circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\" fill=\"%s\"><title>%s: %.6g</title></circle>", x, y,
            colour, point_text(scan, point, 0).text, value.value);
    if (scan_is_harmful(scan, point))
        fprintf(file, "<path stroke=\"#b3261e\" d=\"M%.1f %.1fl12 12m0-12l-12 12\"/>", x - 6, y - 6);
    if (point == scan->best)
        fprintf(file, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"7\" fill=\"none\" stroke=\"#222\"/>", x, y);
}

static void draw_figure(FILE *file, const Scan *scan, const char *key) {
    int valued = 0;
    while (valued < scan->point_count && isnan(scan_value(scan, valued, key).value)) valued++;
    if (valued == scan->point_count) return;
    const QaValue value = scan_value(scan, valued, key);
    const Panel panel = panel_of(scan, key);
    svg_begin(file, key, key, WIDTH, HEIGHT);
    svg_text(file, WIDTH / 2.0, TOP - 9, "middle", value.title);
    (scan->axes->setting->type == TPC_SETTING_REAL ? svg_x_axis : svg_counting_axis)(file, &panel,
                                                                                     scan->axes->setting->name);
    svg_y_axis(file, &panel, value.unit);
    for (int point = 0; point < scan->point_count; point++) draw_point(file, scan, key, &panel, point);
    svg_frame(file, &panel);
    svg_end(file);
}

static bool varies(const Scan *scan, const char *key) {
    for (int point = 1; point < scan->point_count; point++)
        if (scan_value(scan, point, key).value != scan_value(scan, 0, key).value) return true;
    return false;
}

static void write_page(FILE *file, const Scan *scan) {
    Document page = page_begin(file, "TPC tracking: scan");
    write_verdict(scan, &page);
    document_paragraph(&page, TONE_PLAIN,
                       "The ring is the best point, and a cross one that does harm. Bars are 68%% intervals. All "
                       "points share the same events, so "
                       "their differences are more certain than the bars suggest.");
    for (int point = 0; scan->axis_count > 1 && point < scan->point_count; point += scan->axes->count)
        fprintf(file, "<span style=\"color:%s;margin-right:1em\">● %s</span>\n", svg_colour(point / scan->axes->count),
                point_text(scan, point, 1).text);
    const char *keys[MOST_HEADLINES];
    fputs("<div class=\"plots first\">\n", file);
    for (int i = 0, count = choose_headlines(scan, keys); i < count; i++) draw_figure(file, scan, keys[i]);
    fputs("</div>\n", file);
    document_heading(&page, "Points");
    write_points(scan, &page);
    document_heading(&page, "Every figure that moves");
    fputs("<div class=\"plots\">\n", file);
    for (size_t i = 0; i < json_array_size(scan->keys); i++)
        if (varies(scan, key_at(scan, i))) draw_figure(file, scan, key_at(scan, i));
    fputs("</div>\n", file);
    page_end(&page);
}

/* ---- the table: all its texts are names of ours ---- */

static void write_csv(FILE *file, const Scan *scan) {
    for (int i = 0; i < scan->axis_count; i++) fprintf(file, "%s,", scan->axes[i].setting->name);
    fputs("best", file);
    for (size_t i = 0; i < json_array_size(scan->keys); i++)
        fprintf(file, ",%s,%s.error", key_at(scan, i), key_at(scan, i));
    fputs(",regressions", file);
    for (int point = 0; point < scan->point_count; point++) {
        fputc('\n', file);
        for (int i = 0; i < scan->axis_count; i++)
            fprintf(file, "%s,", scan->axes[i].texts[scan_place(&scan->axes[i], point)]);
        fprintf(file, "%d", point == scan->best);
        for (size_t i = 0; i < json_array_size(scan->keys); i++) {
            const QaValue value = scan_value(scan, point, key_at(scan, i));
            csv_add_number(file, value.value);
            csv_add_number(file, value.error);
        }
        fprintf(file, ",%d", count_checks(scan->points[point].checks, "regression"));
    }
    fputc('\n', file);
}

bool scan_write(const Scan *scan, TpcSettings *settings, const char *folder, TpcError *error) {
    Output output;
    if (!output_open(&output, path_join(folder, "scan.csv").text, error)) return false;
    write_csv(output.file, scan);
    if (!output_commit(&output, error) || !output_open(&output, path_join(folder, "scan.html").text, error))
        return false;
    write_page(output.file, scan);
    if (!output_commit(&output, error)) return false;
    if (!scan_apply(scan, scan->best < 0 ? scan->in_force : scan->best, settings, error) ||
        !output_open(&output, path_join(folder, "best.cfg").text, error))
        return false;
    if (scan->best < 0) fputs("# No point is best, so these are the settings that were in force.\n", output.file);
    config_print_changed(output.file, settings);
    for (int i = 0; i < scan->axis_count; i++)
        config_pin(output.file, settings, tpc_setting_find(scan->axes[i].setting->name));
    return output_commit(&output, error);
}
