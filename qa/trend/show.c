/* A trend as text, as a page and as a table. */
#include "qa/trend/trend.h"

#include <math.h>
#include <string.h>

#include "io/output.h"
#include "io/text/csv.h"
#include "qa/page/report.h"
#include "qa/page/svg.h"

/* Its commit, or else its folder. */
static String label_of(const TrendRun *run) {
    const String commit = report_commit(run->folder.record);
    return *commit.text ? commit : string_format("%s", run->folder.path);
}

static String join_words(const json_t *words, size_t most) {
    String text = {""};
    for (size_t i = 0; i < json_array_size(words); i++) {
        if (i == most) return string_format("%s and %zu more", text.text, json_array_size(words) - most);
        text = string_format("%s%s%s", text.text, i ? ", " : "", json_string_value(json_array_get(words, i)));
    }
    return text;
}

void trend_print_changes(const Trend *trend, Document *document) {
    enum { MOST_WORDS_IN_TEXT = 4, MOST_WORDS_ON_PAGE = 24 };
    static const Column columns[] = {{"run", 4}, {"commit", -16}, {"folder", -16}, {"", -6}, {"what changed", -1}, {0}};
    const size_t most = document->style == DOCUMENT_HTML ? MOST_WORDS_ON_PAGE : MOST_WORDS_IN_TEXT;
    document_heading(document, "Changes");
    for (size_t i = 0; i < trend->count; i++) {
        const TrendRun *run = &trend->runs[i];
        const struct {
            const json_t *words;
            const char *kind;
            Tone tone;
        } rows[] = {{run->other, "", TONE_PLAIN}, {run->worse, "worse", TONE_BAD}, {run->better, "better", TONE_GOOD}};
        bool named = false;
        for (size_t k = 0; k < sizeof rows / sizeof *rows; k++) {
            if (!json_array_size(rows[k].words)) continue;
            if (!document->columns) document_table(document, columns);
            const String number = string_format("%zu", i + 1), commit = report_commit(run->folder.record);
            document_row(document, rows[k].tone,
                         (const char *[]){
                             named ? "" : number.text, named ? "" : commit.text, named ? "" : run->folder.path,
                             rows[k].kind,
                             join_words(rows[k].words, rows[k].words == run->other ? MOST_WORDS_ON_PAGE : most).text});
            named = true;
        }
    }
    if (document->columns)
        document_table_end(document);
    else
        document_paragraph(document, TONE_PLAIN, "None that is beyond chance.");
}

/* ---- the page ---- */

enum { WIDTH = 480, HEIGHT = 280, LEFT = 68, RIGHT = 462, TOP = 46, BOTTOM = 236, LABEL_PITCH = 14 };

static bool is_marked(const TrendPoint *point) { return is_change(point->verdict); }

static const char *colour_of(const TrendPoint *point) {
    return point->verdict == VERDICT_WORSE ? "#b3261e" : point->verdict == VERDICT_BETTER ? "#00694b" : svg_colour(0);
}

static double bar_of(const TrendPoint *point) { return point->error > 0 ? point->error : 0; }

static Scale scale_of(const Trend *trend, const TrendSeries *series) {
    double low = INFINITY, high = -INFINITY;
    for (const TrendPoint *point = series->points; point < series->points + trend->count; point++) {
        low = fmin(low, point->value - bar_of(point));
        high = fmax(high, point->value + bar_of(point));
    }
    const double margin = fmax(0.1 * (high - low), fmax(0.005 * fabs(high), 0.001));
    return (Scale){low >= 0 ? fmax(low - margin, 0) : low - margin, high + margin, BOTTOM, TOP, false};
}

/* A line for each change, with its commit where there is room for that. */
static void draw_marks(FILE *file, const Trend *trend, const TrendSeries *series, const Panel *panel) {
    double free_from = 0;
    for (size_t i = 0; i < trend->count; i++) {
        if (!is_marked(&series->points[i])) continue;
        const double x = scale_at(&panel->x, (double)i + 1);
        svg_box(file, x - 0.5, TOP, 1, BOTTOM - TOP, colour_of(&series->points[i]));
        if (x < free_from) continue;
        fprintf(file, "<g transform=\"rotate(-90)\" font-size=\"11\" fill=\"%s\">", colour_of(&series->points[i]));
        const bool high = !(scale_at(&panel->y, series->points[i].value) > (TOP + BOTTOM) / 2.0);
        svg_text(file, high ? 8 - BOTTOM : -TOP - 4, x - 4, high ? "start" : "end",
                 string_format("%.16s", label_of(&trend->runs[i]).text).text);
        fputs("</g>", file);
        free_from = x + LABEL_PITCH;
    }
}

static void draw_line(FILE *file, const Trend *trend, const TrendSeries *series, const Panel *panel) {
    fprintf(file, "<path fill=\"none\" opacity=\".5\" stroke=\"%s\" d=\"", svg_colour(0));
    for (size_t i = 0; i < trend->count; i++) {
        const TrendPoint *point = &series->points[i];
        if (isnan(point->value)) continue;
        const double x = scale_at(&panel->x, (double)i + 1), y = scale_at(&panel->y, point->value);
        fprintf(file, "%c%.1f %.1fM%.1f %.1fV%.1fM%.1f %.1f", i && !isnan(point[-1].value) ? 'L' : 'M', x, y, x,
                scale_at(&panel->y, point->value - bar_of(point)), scale_at(&panel->y, point->value + bar_of(point)), x,
                y);
    }
    fputs("\"/>", file);
}

/* Beyond this many runs, only changes get a dot of their own, with its commit as a tool tip. */
enum { MOST_DOTS = 100 };

static void draw_dots(FILE *file, const Trend *trend, const TrendSeries *series, const Panel *panel) {
    for (size_t i = 0; i < trend->count; i++) {
        const TrendPoint *point = &series->points[i];
        if (isnan(point->value) || (trend->count > MOST_DOTS && !is_marked(point))) continue;
        fprintf(file, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%d\" fill=\"%s\"><title>",
                scale_at(&panel->x, (double)i + 1), scale_at(&panel->y, point->value), is_marked(point) ? 5 : 3,
                colour_of(point));
        html_escape(file, label_of(&trend->runs[i]).text);
        fprintf(file, ": %.6g</title></circle>", point->value);
    }
}

static void draw_series(FILE *file, const Trend *trend, const TrendSeries *series) {
    const String key = string_format("%s.%s", series->block, series->name);
    const Panel panel = {{0.5, (double)trend->count + 0.5, LEFT, RIGHT, false}, scale_of(trend, series)};
    svg_begin(file, key.text, key.text, WIDTH, HEIGHT);
    if (strcmp(series->title, series->name) != 0) svg_text(file, WIDTH / 2.0, TOP - 9, "middle", series->title);
    svg_counting_axis(file, &panel, "run");
    svg_y_axis(file, &panel, series->unit);
    draw_marks(file, trend, series, &panel);
    draw_line(file, trend, series, &panel);
    draw_dots(file, trend, series, &panel);
    svg_frame(file, &panel);
    svg_end(file);
}

typedef enum { SECTION_CHANGED, SECTION_TIMES, SECTION_OTHERS, SECTIONS } Section;

static Section section_of(const Trend *trend, const TrendSeries *series) {
    if (!strcmp(series->block, TREND_TIMES)) return SECTION_TIMES;
    for (size_t i = 0; i < trend->count; i++)
        if (is_marked(&series->points[i])) return SECTION_CHANGED;
    return SECTION_OTHERS;
}

static void write_section(Document *page, const Trend *trend, Section section) {
    static const char *const TITLES[SECTIONS] = {"Figures that changed", "Times", "Other figures"};
    bool begun = false;
    for (size_t i = 0; i < trend->series_count; i++) {
        if (section_of(trend, &trend->series[i]) != section) continue;
        if (!begun) {
            document_heading(page, TITLES[section]);
            fputs("<div class=\"plots\">\n", page->file);
        }
        begun = true;
        draw_series(page->file, trend, &trend->series[i]);
    }
    if (begun) fputs("</div>\n", page->file);
}

static void write_runs(Document *page, const Trend *trend) {
    static const Column columns[] = {{"run", 1},     {"commit", -1}, {"committed", -1},
                                     {"run at", -1}, {"folder", -1}, {"host", -1},
                                     {"device", -1}, {"samples", 1}, {0}};
    document_heading(page, "Runs");
    document_table(page, columns);
    for (size_t i = 0; i < trend->count; i++) {
        const RunFolder *folder = &trend->runs[i].folder;
        const json_t *record = folder->record;
        document_row(page, TONE_PLAIN,
                     (const char *[]){string_format("%zu", i + 1).text, report_commit(record).text,
                                      json_text_at(record, "commit_date"), json_text_at(record, "date"), folder->path,
                                      json_text_at(record, "host"), json_text_at(record, "device"),
                                      string_format("%zu", folder->timings[WALL_CLOCK].samples).text});
    }
    document_table_end(page);
}

static void write_page(FILE *file, const Trend *trend) {
    Document page = page_begin(file, "TPC tracking: history");
    document_paragraph(
        &page, TONE_PLAIN,
        "Runs: %zu, the oldest first. A red line marks a run that is worse than the one before it, and a "
        "green line one that is better. A time is a median of %s time with its quartiles, and a figure has its own "
        "68%% interval; on the same data, far smaller changes count.",
        trend->count, trend->clock == CPU_CLOCK ? "CPU" : "wall");
    trend_print_changes(trend, &page);
    for (Section section = 0; section < SECTIONS; section++) write_section(&page, trend, section);
    write_runs(&page, trend);
    page_end(&page);
}

/* ---- the table ---- */

static void put_text(FILE *file, const char *text) {
    fputc(',', file);
    csv_write_text(file, text);
}

static void write_csv(FILE *file, const Trend *trend) {
    static const char *const FIELDS[] = {"commit",  "commit_date", "date",     "host",
                                         "backend", "device",      "compiler", "driver"};
    enum { FIELD_COUNT = sizeof FIELDS / sizeof *FIELDS };
    fputs("run,folder", file);
    for (int k = 0; k < FIELD_COUNT; k++) put_text(file, FIELDS[k]);
    fputs(",dirty,worse,better,other", file);
    for (size_t k = 0; k < trend->series_count; k++) {
        const TrendSeries *series = &trend->series[k];
        put_text(file, string_format("%s.%s", series->block, series->name).text);
        put_text(file, string_format("%s.%s.error", series->block, series->name).text);
    }
    for (size_t i = 0; i < trend->count; i++) {
        const TrendRun *run = &trend->runs[i];
        const json_t *dirty = json_object_get(run->folder.record, "dirty");
        fprintf(file, "\n%zu", i + 1);
        put_text(file, run->folder.path);
        for (int k = 0; k < FIELD_COUNT; k++) put_text(file, json_text_at(run->folder.record, FIELDS[k]));
        csv_add_number(file, json_is_boolean(dirty) ? json_is_true(dirty) : NAN);
        put_text(file, join_words(run->worse, SIZE_MAX).text);
        put_text(file, join_words(run->better, SIZE_MAX).text);
        put_text(file, join_words(run->other, SIZE_MAX).text);
        for (size_t k = 0; k < trend->series_count; k++) {
            csv_add_number(file, trend->series[k].points[i].value);
            csv_add_number(file, trend->series[k].points[i].error);
        }
    }
    fputc('\n', file);
}

static bool write_file(const Trend *trend, const char *folder, const char *name, void (*write)(FILE *, const Trend *),
                       TpcError *error) {
    Output output;
    if (!output_open(&output, path_join(folder, name).text, error)) return false;
    write(output.file, trend);
    return output_commit(&output, error);
}

bool trend_write(const Trend *trend, const char *folder, TpcError *error) {
    return make_folder(folder, error) && write_file(trend, folder, "trend.html", write_page, error) &&
           write_file(trend, folder, "trend.csv", write_csv, error);
}
