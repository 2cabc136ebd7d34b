/* tpctrack scan: reads each event once, and tracks it at every point of a grid of settings. */
#include "qa/scan/scan.h"

#include <unistd.h>

#include "io/output.h"
#include "standalone/outputs/run_output.h"
#include "standalone/outputs/staging_folder.h"

typedef struct {
    SetupOptions setup;
    Words varied, accepted;
    const char *output, *best;
    int first, count, runs;
} ScanOptions;

#define AT(field) offsetof(ScanOptions, field)
static const Option OPTIONS[] = {
    {"vary", "NAME=A,B,C", OPTION_LIST, AT(varied), "the values of a setting; several --vary make a grid", 0, 0},
    {"output,o", "DIR", OPTION_PATH, AT(output), "where scan.csv, scan.html and best.cfg go", 0, 0},
    {"best", "FIGURE", OPTION_TEXT, AT(best),
     "the column of scan.csv that chooses the best point (default: " SCAN_FAULTS ", inefficiency + clones + fakes)", 0,
     0},
    {"accept", "FIGURE", OPTION_LIST, AT(accepted), "a loss that does not rule a point out, as in compare", 0, 0},
    {"first", "N", OPTION_INTEGER, AT(first), "the first event (default: 0)", 0, ANY_NUMBER},
    {"count", "N", OPTION_INTEGER, AT(count), "at most this many events (default: all)", 1, ANY_NUMBER},
    {"runs", "N", OPTION_INTEGER, AT(runs), "timed runs at each point, after the one for QA (default: 2)", 1,
     MOST_SCAN_RUNS},
    {0}};

/* `blank` is the event's entry of a record, without runs. */
static bool record_point(ScanPoint *point, const json_t *blank, const TpcResult *result, TpcError *error) {
    json_t *entry = json_deep_copy(blank);
    return record_fits(json_array_append_new(json_object_get(point->record, "events"), entry) == 0 &&
                           record_add_run(entry, result) && record_add_tracks(entry, &result->tracks),
                       error);
}

static bool track_at_point(Setup *setup, Event *event, const json_t *blank, Scan *scan, int point, TpcError *error) {
    if (!scan_apply(scan, point, setup->settings, error) ||
        !scale_detector(&setup->scaled, &setup->data.detector, setup->settings, error))
        return false;
    const TpcResult *result = setup_track(setup, event, qa_output.want, error);
    if (result && point == 0) print_notes(event, result);
    if (!result || !record_point(&scan->points[point], blank, result, error) ||
        !scan_add_event(scan, point, &setup->scaled.detector, event, result,
                        tpc_tracker_options(setup->tracker).threads, error))
        return false;
    for (int run = 0; run < scan->runs; run++) {
        result = setup_track(setup, event, 0, error);
        if (!result) return false;
        scan->points[point].ms[run] += result->wall_ms;
    }
    return true;
}

static bool track_events(Setup *setup, const ScanOptions *options, Scan *scan, TpcError *error) {
    const DataSet *data = &setup->data;
    const int first = options->first < 0 ? data->events[0] : options->first;
    const bool shows_progress = isatty(STDERR_FILENO);
    bool ok = dataset_check_event(data, first, error);
    const int start = dataset_place(data, first);
    for (int place = start; ok && place < data->event_count && place - start < options->count; place++) {
        const int index = data->events[place];
        Event event = {0};
        ok = setup_read(setup, index, READ_TRUTH | READ_TRD, &event, error);
        json_t *blank = ok ? record_event(&event) : NULL;
        for (int point = 0; ok && point < scan_tracked_points(scan); point++) {
            if (shows_progress)
                fprintf(stderr, "event %d, point %d of %d\033[K\r", index, point + 1, scan_tracked_points(scan));
            ok = track_at_point(setup, &event, blank, scan, point, error);
        }
        json_decref(blank);
        event_free(&event);
    }
    if (shows_progress) fputs("\033[K", stderr);
    return ok;
}

static bool track_and_judge(Setup *setup, const ScanOptions *options, Scan *scan, const char *folder, TpcError *error) {
    const String work = path_join(folder, "points");
    json_t *record = record_create(&setup->data, setup->settings, setup->tracker);
    const bool ok = record_fits(record, error) && scan_begin(scan, setup->settings, record, work.text, error) &&
                    track_events(setup, options, scan, error) && scan_finish(scan, error);
    json_decref(record);
    remove_tree(work.text);
    return ok;
}

static bool scan_dataset(const char *dataset, const ScanOptions *options, Scan *scan, TpcError *error) {
    StagingFolder staging;
    Setup setup;
    if (!staging_folder_open(&staging, options->output, error)) return false;
    bool ok = setup_open(&setup, dataset, &options->setup, error);
    if (ok) {
        setup_limit_threads(&setup);
        ok = track_and_judge(&setup, options, scan, staging.path.text, error) &&
             scan_write(scan, setup.settings, staging.path.text, error) && staging_folder_commit(&staging, error);
        setup_close(&setup);
    }
    staging_folder_close(&staging);
    return ok;
}

static int run_scan(const void *parsed, Words operands, TpcError *error) {
    const ScanOptions *options = parsed;
    if (!options->varied.count || !options->output) {
        tpc_fail(error, TPC_BAD_INPUT, "say what to vary and where to write: scan DATASET --vary NAME=A,B,C -o DIR");
        return TPC_BAD_INPUT;
    }
    Scan *scan = scan_create(options->varied.items, options->varied.count, options->runs, options->best,
                             (Accepted){options->accepted.items, options->accepted.count}, error);
    const bool ok = scan && scan_dataset(operands.items[0], options, scan, error);
    if (ok) {
        scan_print(scan, stdout);
        printf("Results are in %s\n", options->output);
    }
    scan_destroy(scan);
    return ok ? TPC_OK : (int)error->status;
}

const Command scan_command = {
    .name = "scan",
    .operands = "DATASET --vary NAME=A,B,C -o DIR",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "figures and times against the values of settings",
    .description = "Reads the data once and tracks them with every combination of the values. Writes a table and a "
                   "page of every QA figure and the time, with their errors, and the settings of the best point. A "
                   "point that compare would fail against the settings in force is never the best.",
    .groups = {{"Scan", OPTIONS, 0}, {"Tracking", setup_options, AT(setup)}},
    .options_size = sizeof(ScanOptions),
    .defaults = &(const ScanOptions){.best = SCAN_FAULTS, .first = -1, .count = ANY_NUMBER, .runs = 2},
    .run = run_scan};
