/* A row has one sample for each run: its time in that run, summed over the events. */
#include "standalone/outputs/times.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"
#include "io/text/record.h"
#include "qa/page/document.h"
#include "qa/statistics.h"

/* O2's yardstick: a time frame of 50 kHz Pb-Pb, which lasts 32 orbits of the LHC at 11245 Hz. */
static const double REFERENCE_CLUSTERS = 107546607, REFERENCE_FRAME_MS = 32 * 1000.0 / 11245;

typedef struct {
    Document *document;
    const json_t *events;
    size_t runs;
    double *samples; /* scratch for one row */
    double wall_ms;  /* the median */
    bool stages_only;
} Table;

String figure_count(double count) { return count_phrase((uint64_t)fmin(round(fabs(count)), 1e19)); }

String figure_bytes(double bytes) {
    const int power = bytes < 1e6 ? 0 : bytes < 1e9 ? 1 : 2;
    return string_format("%.*f %cB", power, bytes / pow(1000, power + 1), "kMG"[power]);
}

static void add_samples(const Table *table, const json_t *samples, double sign) {
    for (size_t run = 0; run < table->runs; run++)
        table->samples[run] += sign * json_number_value(json_array_get(samples, run));
}

/* A NULL stage or name matches any. */
static bool matches(const json_t *kernel, const char *stage, const char *name) {
    return (!stage || strcmp(json_text_at(kernel, "stage"), stage) == 0) &&
           (!name || strcmp(json_text_at(kernel, "name"), name) == 0);
}

/* Returns the number of launches. */
static double add_kernels(const Table *table, const char *stage, const char *name, double sign) {
    double launches = 0;
    size_t i, k;
    const json_t *event, *kernel;
    json_array_foreach (table->events, i, event)
        json_array_foreach (json_object_get(event, "kernels"), k, kernel) {
            if (!matches(kernel, stage, name)) continue;
            add_samples(table, json_object_get(kernel, "ms"), sign);
            launches += json_number_at(kernel, "launches");
        }
    return launches;
}

static void add_wall_times(const Table *table) {
    for (size_t i = 0; i < json_array_size(table->events); i++)
        add_samples(table, json_object_get(json_array_get(table->events, i), "wall_ms"), 1);
}

static double take_median(const Table *table) {
    const double median = qa_median(table->samples, table->runs);
    memset(table->samples, 0, table->runs * sizeof *table->samples);
    return median;
}

static const Column *kernel_columns(DocumentStyle style) {
    static const Column TEXT[] = {
        {"stage and kernel", -32}, {"launches", 8}, {"median ms", 11}, {"spread", 8}, {"share", 6}, {0}};
    static const Column MARKDOWN[] = {
        {"stage", -1}, {"kernel", -1}, {"launches", 1}, {"median ms", 1}, {"spread", 1}, {"share", 1}, {0}};
    static const Column CSV[] = {
        {"stage", -1}, {"kernel", -1}, {"launches", 1}, {"median_ms", 1}, {"spread_ms", 1}, {"share", 1}, {0}};
    return style == DOCUMENT_CSV ? CSV : style == DOCUMENT_MARKDOWN ? MARKDOWN : TEXT;
}

/* Prints the samples and clears them. The spread is their median distance from the median. `kernel` is empty in the
 * row of a whole stage. */
static void print_row(const Table *table, const char *stage, const char *kernel, double launches) {
    const double median = qa_median(table->samples, table->runs),
                 share = table->wall_ms > 0 ? median / table->wall_ms : 0;
    for (size_t run = 0; run < table->runs; run++) table->samples[run] = fabs(table->samples[run] - median);
    const double distance = take_median(table);
    const bool for_programs = table->document->style == DOCUMENT_CSV,
               indented = table->document->style == DOCUMENT_TEXT;
    const String name =
        indented && *kernel ? string_format("  %s", kernel) : string_format("%s", indented ? stage : kernel);
    const String count = for_programs ? string_format("%.0f", launches)
                         : launches   ? figure_count(launches)
                                      : (String){""};
    const String time = string_format("%.3f", median);
    const String spread =
        table->runs > 1 ? string_format("%.3f", distance) : string_format("%s", for_programs ? "" : "-");
    const String part = for_programs ? string_format("%.4f", share) : string_format("%.1f%%", 100 * share);
    const char *const cells[] = {stage, name.text, count.text, time.text, spread.text, part.text};
    document_row(table->document, TONE_PLAIN, cells + indented); /* plain text has one column for both names */
}

/* Moves a stage to the end, or adds it there, and returns its kernels. */
static json_t *put_last(json_t *stages, const char *stage) {
    json_t *kernels = json_incref(json_object_get(stages, stage));
    json_object_del(stages, stage);
    json_object_set_new(stages, stage, kernels ? kernels : json_object());
    return json_object_get(stages, stage);
}

/* {stage: {kernel: null}}. Stages interleave, so they come in the order in which they end, and transfers after all. */
static json_t *list_stages(const json_t *events) {
    json_t *stages = json_object();
    size_t i, k;
    const json_t *event, *kernel;
    json_array_foreach (events, i, event)
        json_array_foreach (json_object_get(event, "kernels"), k, kernel) {
            const char *stage = json_text_at(kernel, "stage");
            json_object_set_new(put_last(stages, stage), json_text_at(kernel, "name"), json_null());
        }
    if (json_object_get(stages, "transfer")) put_last(stages, "transfer");
    return stages;
}

static void print_kernels(Table *table) {
    add_wall_times(table);
    table->wall_ms = take_median(table);
    json_t *stages = list_stages(table->events), *kernels, *unused;
    const char *stage, *name;
    json_object_foreach (stages, stage, kernels) {
        print_row(table, stage, "", add_kernels(table, stage, NULL, 1));
        if (table->stages_only) continue;
        json_object_foreach (kernels, name, unused) print_row(table, stage, name, add_kernels(table, stage, name, 1));
    }
    json_decref(stages);
    add_wall_times(table);
    const double launches = add_kernels(table, NULL, NULL, -1);
    print_row(table, "host, less overlap", "", 0);
    add_wall_times(table);
    print_row(table, "wall time", "", launches);
}

static double total(const json_t *events, const char *key) {
    double sum = 0;
    for (size_t i = 0; i < json_array_size(events); i++) sum += json_number_at(json_array_get(events, i), key);
    return sum;
}

static void print_events(const json_t *events) {
    static const Column COLUMNS[] = {
        {"event", 5}, {"clusters", 12}, {"tracks", 10}, {"hits", 12}, {"peak memory", 11}, {"hash", -16}, {0}};
    Document document = {.file = stdout, .flush_left = true};
    document_table(&document, COLUMNS);
    size_t i;
    const json_t *event;
    json_array_foreach (events, i, event) {
        const String index = string_format("%.0f", json_number_at(event, "index"));
        const String clusters = figure_count(json_number_at(event, "clusters"));
        const String tracks = figure_count(json_number_at(event, "tracks"));
        const String hits = figure_count(json_number_at(event, "hits"));
        const String memory = figure_bytes(json_number_at(event, "peak_bytes"));
        document_row(&document, TONE_PLAIN,
                     (const char *[]){index.text, clusters.text, tracks.text, hits.text, memory.text,
                                      json_text_at(event, "hash")});
    }
    document_table_end(&document);
}

static void print_compressed(const json_t *events, double clusters) {
    double bytes = 0, attached = 0, removed = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *compressed = json_object_get(json_array_get(events, i), "compressed");
        bytes += json_number_at(compressed, "bytes");
        attached += json_number_at(compressed, "attached");
        removed += json_number_at(compressed, "removed");
    }
    if (removed > 0)
        printf("Removed: %s of %s clusters, or %.1f%%\n", figure_count(removed).text, figure_count(clusters).text,
               100 * removed / clusters);
    if (bytes > 0)
        printf("Compressed: %s before entropy coding, with %.1f%% of the clusters along tracks\n",
               figure_bytes(bytes).text, clusters > removed ? 100 * attached / (clusters - removed) : 0);
}

static void print_totals(const json_t *record, const Table *table) {
    const double clusters = total(table->events, "clusters"), rate = json_number_at(record, "events_per_second");
    const bool overlapped = json_is_true(json_object_get(record, "pipeline"));
    printf("%s tracks from %s clusters in %.1f ms: %.2f M clusters per second\n",
           figure_count(total(table->events, "tracks")).text, figure_count(clusters).text, table->wall_ms,
           table->wall_ms > 0 ? clusters / table->wall_ms / 1e3 : 0);
    print_compressed(table->events, clusters);
    if (rate > 0)
        printf("Sustained: %.2f frames per second, or %.2f M clusters, %s\n", rate,
               rate * clusters / (double)json_array_size(table->events) / 1e6,
               overlapped ? "on two trackers whose times overlap" : "one step at a time");
    const json_t *seconds = json_object_get(record, "seconds");
    if (seconds)
        printf("%.2f s in all, with %.2f s of start-up and %.2f s of reading\n", json_number_at(seconds, "total"),
               json_number_at(seconds, "start"), json_number_at(seconds, "read"));
}

const char *frame_time_name(int kind) {
    static const char *const NAMES[] = {"off", "wall", "kernel", "pipeline"};
    return NAMES[kind];
}

/* Of all events together. */
static double frame_time_ms(const Table *table, const char *kind) {
    if (strcmp(kind, frame_time_name(FRAME_TIME_PIPELINE)) == 0) return total(table->events, "pipeline_ms");
    if (strcmp(kind, frame_time_name(FRAME_TIME_KERNEL)) != 0) return table->wall_ms;
    add_kernels(table, NULL, NULL, 1);
    add_kernels(table, "transfer", NULL, -1);
    return take_median(table);
}

static void print_frame_time(const Table *table, const char *kind) {
    const double ms = frame_time_ms(table, kind), clusters = total(table->events, "clusters");
    printf("Frame time (%s): %.3f ms per event\n", kind, ms / (double)json_array_size(table->events));
    if (!clusters) return;
    const double scaled = ms * REFERENCE_CLUSTERS / clusters;
    printf("Scaled to %s clusters: %.1f ms, so 50 kHz Pb-Pb takes %.1f such devices\n",
           figure_count(REFERENCE_CLUSTERS).text, scaled, scaled / REFERENCE_FRAME_MS);
}

/* The caller frees the samples, which are NULL on failure. */
static Table make_table(Document *document, const json_t *record, TpcError *error) {
    Table table = {.document = document, .events = json_object_get(record, "events")};
    table.runs = json_array_size(json_object_get(json_array_get(table.events, 0), "wall_ms"));
    table.samples = allocate_array(table.runs, sizeof *table.samples, "the table of times", error);
    return table;
}

bool write_times_csv(FILE *file, const json_t *record, TpcError *error) {
    Document document = {.file = file, .style = DOCUMENT_CSV};
    Table table = make_table(&document, record, error);
    if (!table.samples) return false;
    document_table(&document, kernel_columns(document.style));
    if (table.runs) print_kernels(&table);
    document_table_end(&document);
    free(table.samples);
    return true;
}

bool print_times(const json_t *record, TimesStyle style, TpcError *error) {
    Document document = {
        .file = stdout, .style = style.markdown ? DOCUMENT_MARKDOWN : DOCUMENT_TEXT, .flush_left = true};
    Table table = make_table(&document, record, error);
    if (!table.samples) return false;
    table.stages_only = style.stages_only;
    const double warmup = json_number_at(record, "warmup");
    printf("%s: %s, %s", json_text_at(record, "dataset"), json_text_at(record, "backend"),
           json_text_at(record, "device"));
    if (strcmp(json_text_at(record, "backend"), "cpu") == 0)
        printf(", threads: %.0f", json_number_at(record, "threads"));
    printf("\nEvents: %zu; timed runs of each: %zu; warm-up runs: %.0f\n", json_array_size(table.events), table.runs,
           warmup);
    if (json_is_true(json_object_get(record, "timed_with_history"))) puts(RECORD_HISTORY_NOTE);
    if (table.runs) {
        putchar('\n');
        print_events(table.events);
        putchar('\n');
        document_table(&document, kernel_columns(document.style));
        print_kernels(&table);
        document_table_end(&document);
        if (style.stages_only) puts("--kernels, or report.html, has the time of each kernel.");
        if (!style.markdown) putchar('\n');
        print_totals(record, &table);
        if (*json_text_at(record, "frame_time")) print_frame_time(&table, json_text_at(record, "frame_time"));
    }
    free(table.samples);
    return true;
}
