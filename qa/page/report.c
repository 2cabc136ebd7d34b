#include "qa/page/report.h"

#include <math.h>
#include <string.h>

#include "io/output.h"
#include "io/text/record.h"
#include "qa/page/gallery.h"

static const char *const BLOCK_TITLES[QA_BLOCKS] = {"By the field's conventions", "By the strict definitions",
                                                    "Merges and rebuild", "Without truth"};

String report_setting_text(const json_t *value) {
    if (json_is_number(value)) return string_format("%.9g", json_number_value(value));
    if (json_is_boolean(value)) return string_format("%d", json_is_true(value));
    return string_format("%s", json_is_string(value) ? json_string_value(value) : "–");
}

String report_commit(const json_t *record) {
    const bool dirty = json_is_true(json_object_get(record, "dirty"));
    return string_format("%.10s%s", json_text_at(record, "commit"), dirty ? "-dirty" : "");
}

static String describe_origin(const json_t *record) {
    const String commit = report_commit(record);
    const char *date = json_text_at(record, "date");
    const String run = string_format(", run at %s on %s", date, json_text_at(record, "host"));
    return string_format("%s%s%s", *commit.text ? ", commit " : "", commit.text, *date ? run.text : "");
}

void report_describe_run(Document *document, const char *label, const json_t *record) {
    const json_t *events = json_object_get(record, "events");
    const char *backend = json_text_at(record, "backend"), *data = json_text_at(record, "dataset");
    const double threads = json_number_at(record, "threads");
    double clusters = 0;
    for (size_t i = 0; i < json_array_size(events); i++)
        clusters += json_number_at(json_array_get(events, i), "clusters");
    document_paragraph(document, TONE_PLAIN, "%s: %zu event%s with %.0f clusters%s%s, on %s (%s%s), version %s%s.",
                       label, json_array_size(events), json_array_size(events) == 1 ? "" : "s", clusters,
                       *data ? " from " : "", data, json_text_at(record, "device"), backend,
                       strcmp(backend, "cpu") ? ""
                                              : string_format(", %.0f thread%s", threads, threads == 1 ? "" : "s").text,
                       json_text_at(record, "version"), describe_origin(record).text);
}

/* A list of keys that ends with NULL. */
static const char *const *headlines(const json_t *figures) {
    static const char *const WITH_TRUTH[] = {"strict.eff_core",
                                             "strict.eff_soft",
                                             "strict.eff_secondary",
                                             "strict.eff_whole",
                                             "strict.clone_core",
                                             "strict.fake",
                                             "strict.attached",
                                             "strict.wrong_hits",
                                             "strict.res_qpt_pct",
                                             "strict.dedx_width",
                                             NULL};
    static const char *const WITHOUT[] = {"tracks.tracks",
                                          "tracks.long_tracks",
                                          "tracks.hits_per_track",
                                          "tracks.clusters_attached",
                                          "tracks.chi2_per_ndf",
                                          "tracks.cluster_pull_y",
                                          "tracks.cluster_pull_z",
                                          "tracks.dedx_band",
                                          NULL};
    return qa_has_truth(figures) ? WITH_TRUTH : WITHOUT;
}

static void write_headlines(Document *page, const json_t *figures) {
    fputs("<div class=\"tiles\">\n", page->file);
    for (const char *const *key = headlines(figures); *key; key++) {
        const QaValue value = qa_value_at(figures, *key);
        if (isnan(value.value)) continue;
        fprintf(page->file, "<div title=\"%s\"><b>%s</b>", *key, qa_value_text(value).text);
        html_escape(page->file, value.title);
        fputs("</div>\n", page->file);
    }
    fputs("</div>\n", page->file);
}

static void write_block(Document *page, const json_t *figures, QaBlock block) {
    const Column columns[] = {{BLOCK_TITLES[block], -1}, {"Name", -1}, {"Value", 1}, {0}};
    const char *name;
    json_t *figure;
    json_object_foreach (json_object_get(figures, qa_block_name(block)), name, figure) {
        const QaValue value = qa_value(figure);
        if (isnan(value.value)) continue;
        if (!page->columns) document_table(page, columns);
        document_row(page, TONE_PLAIN, (const char *[]){value.title, name, qa_value_text(value).text});
    }
    if (page->columns) document_table_end(page);
}

static void write_blocks(Document *page, const char *heading, const json_t *figures, QaBlock first, QaBlock second) {
    document_heading(page, heading);
    fputs("<div class=\"columns\">\n", page->file);
    write_block(page, figures, first);
    write_block(page, figures, second);
    fputs("</div>\n", page->file);
}

static void write_time(Document *page, const Timings *timings, const Timing *timing) {
    const double share = timings->total.median > 0 ? 100 * timing->median / timings->total.median : 0;
    document_row(page, TONE_PLAIN,
                 (const char *[]){timing->name, timing->stage, string_format("%.3f", timing->median).text,
                                  string_format("%.3f", timing->ms[0]).text,
                                  string_format("%.3f", timing->ms[timings->samples - 1]).text,
                                  string_format("%.1f%%", share).text});
}

static void write_times(Document *page, const json_t *record, const Timings *timings) {
    static const Column columns[] = {
        {"Kernel", -1}, {"Stage", -1}, {"Median (ms)", 1}, {"Fastest", 1}, {"Slowest", 1}, {"Share", 1}, {0}};
    if (timings->samples == 0) return;
    document_heading(page, "Kernel times");
    document_paragraph(page, TONE_PLAIN, "Summed over the events; %zu run%s.", timings->samples,
                       timings->samples == 1 ? "" : "s");
    if (json_is_true(json_object_get(record, "timed_with_history")))
        document_paragraph(page, TONE_PLAIN, RECORD_HISTORY_NOTE);
    fputs("<div class=\"columns\">\n", page->file);
    gallery_kernels(page, timings, NULL);
    document_table(page, columns);
    for (int i = 0; i < timings->count; i++) write_time(page, timings, &timings->kernels[i]);
    write_time(page, timings, &timings->total);
    document_table_end(page);
    fputs("</div>\n", page->file);
}

static void write_settings(Document *page, const json_t *record) {
    static const Column columns[] = {{"Setting", -1}, {"Value", 1}, {0}};
    const char *name;
    json_t *value;
    document_heading(page, "Settings");
    document_table(page, columns);
    json_object_foreach (json_object_get(record, "settings"), name, value) {
        document_row(page, TONE_PLAIN, (const char *[]){name, report_setting_text(value).text});
    }
    document_table_end(page);
}

static void write_page(FILE *file, const json_t *record, const json_t *figures, const QaHistograms *histograms,
                       const Timings *timings) {
    Document page = page_begin(file, "TPC tracking QA");
    report_describe_run(&page, "Run", record);
    document_paragraph(&page, TONE_PLAIN, "A click on a plot saves it as SVG.%s",
                       qa_has_truth(figures) ? ""
                                             : " The data have no truth, so there is no efficiency or resolution.");
    const size_t failed = json_array_size(json_object_get(record, "failed"));
    if (failed) document_paragraph(&page, TONE_BAD, "Events that failed, and are left out: %zu.", failed);
    const String advice = report_calibration_advice(figures);
    if (*advice.text) document_paragraph(&page, TONE_BAD, "Note: %s", advice.text);
    const PlottedRun run = {histograms, record};
    write_headlines(&page, figures);
    gallery_main_plots(&page, &run, NULL);
    gallery_write(&page, &run, NULL);
    if (qa_has_truth(figures)) write_blocks(&page, "Figures with truth", figures, QA_BLOCK_FIELD, QA_BLOCK_STRICT);
    write_blocks(&page, "Figures of tracks and stages", figures, QA_BLOCK_TRACKS, QA_BLOCK_STAGES);
    write_times(&page, record, timings);
    write_settings(&page, record);
    page_end(&page);
}

bool report_write(const char *path, const json_t *record, const json_t *figures, const QaHistograms *histograms,
                  TpcError *error) {
    json_t *records = json_pack("[O]", record);
    if (!records) return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to write %s", path);
    Timings timings;
    Output output;
    bool ok = timings_read(&timings, records, WALL_CLOCK, error) && output_open(&output, path, error);
    if (ok) {
        write_page(output.file, record, figures, histograms, &timings);
        ok = output_commit(&output, error);
    }
    timings_free(&timings);
    json_decref(records);
    return ok;
}

/* Beyond this distance from 1, the width of the cluster pulls shows errors that do not suit the data. */
static const double PULL_TOLERANCE = 0.2;
/* With fewer hits, some forty tracks, the width may be that of a few odd tracks. */
enum { FEWEST_HITS_FOR_ADVICE = 5000 };

String report_calibration_advice(const json_t *figures) {
    const QaValue y = qa_value_at(figures, "tracks.cluster_pull_y");
    const QaValue z = qa_value_at(figures, "tracks.cluster_pull_z");
    const bool off = fabs(y.value - 1) > PULL_TOLERANCE || fabs(z.value - 1) > PULL_TOLERANCE;
    if (!off || y.entries < FEWEST_HITS_FOR_ADVICE) return (String){""};
    return string_format(
        "the cluster pulls have a width of %.2f in y and %.2f in z, where right errors give 1. "
        "`tpctrack calibrate DATASET -o FILE` fits the errors to these data; then run with `--config FILE`.",
        y.value, z.value);
}

void report_print_headlines(const json_t *figures, FILE *file) {
    const Column columns[] = {{"figure", qa_has_truth(figures) ? -14 : -17}, {"value", 18}, {"", -1}, {0}};
    Document text = {.file = file};
    document_heading(
        &text, qa_has_truth(figures)
                   ? "QA by the strict definitions (qa.json and report.html have more)"
                   : "QA: the data have no truth, so only track statistics, dE/dx and cluster residuals were filled.");
    document_table(&text, columns);
    for (const char *const *key = headlines(figures); *key; key++) {
        const QaValue value = qa_value_at(figures, *key);
        document_row(&text, TONE_PLAIN,
                     (const char *[]){strchr(*key, '.') + 1, qa_value_text(value).text, value.title});
    }
    document_table_end(&text);
}
