#include "standalone/commands/setup.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/text/config.h"

enum { AS_RECORDED, UNIFORM_FIELD = 2, CONTINUOUS = 1, STRONGEST_FIELD = 100 };

#define AT(field) offsetof(SetupOptions, field)
const Option setup_options[] = {
    {"backend", "auto|cpu|cuda|hip", OPTION_CHOICE, AT(backend),
     "where to track; auto takes a GPU if there is one, and a backend given by name never falls back", 0, 0},
    {"device", "N", OPTION_INTEGER, AT(device), "which GPU; --version lists them", 0, 1023},
    {"threads", "N", OPTION_INTEGER, AT(threads), "CPU threads (default: all cores)", 0, 1024},
    {"memory-limit", "SIZE", OPTION_BYTES, AT(memory_limit), "most working memory of a tracker, such as 6G", 0, 0},
    {"rtc", NULL, OPTION_SWITCH, AT(rtc.enabled), "compile the GPU kernels now, with the settings as constants", 0, 0},
    {"rtc-source", "DIR", OPTION_PATH, AT(rtc.source), "--rtc with the kernels of this working tree", 0, 0},
    {"rtc-cache", "DIR", OPTION_PATH, AT(rtc.cache), "--rtc with this cache (default: ~/.cache/tpctrack)", 0, 0},
    {"fast-math", NULL, OPTION_SWITCH, AT(rtc.fast_math), "--rtc with inexact arithmetic, which changes the hash", 0,
     0},
    {"set", "NAME=VALUE", OPTION_LIST, AT(assignments), "change a setting; may be repeated, and wins over --config", 0,
     0},
    {"config", "FILE", OPTION_PATH_LIST, AT(configs),
     "read settings from a config file or from an earlier run.json; may be repeated, and a later file wins", 0, 0},
    {"bz", "KG", OPTION_TEXT, AT(bz), "the nominal field, signed, instead of the data set's", 0, 0},
    {"field", "auto|polynomial|uniform", OPTION_CHOICE, AT(field),
     "the shape of the field; auto is what the data set says", 0, 0},
    {"read-out", "auto|continuous|triggered", OPTION_CHOICE, AT(read_out),
     "whether collision times are unknown or 0; auto is what the data set says", 0, 0},
    {"collision-times", "FILE", OPTION_PATH, AT(collision_times),
     "a CSV with the columns event and time0: times that another detector measured, in time bins", 0, 0},
    {"wide-labels", NULL, OPTION_SWITCH, AT(wide_labels),
     "take the truth's labels for O2's, which also name a cluster's neighbours, even if they do not look so", 0, 0},
    {0}};

TpcSettings *setup_settings(const SetupOptions *options, TpcError *error) {
    TpcSettings *settings = tpc_settings_create();
    bool ok = settings || tpc_fail(error, TPC_NO_RESOURCE, "out of memory for the settings");
    for (int i = 0; ok && i < options->configs.count; i++) {
        String note = {0};
        ok = config_read(options->configs.items[i], settings, &note, error);
        if (ok && *note.text) fprintf(stderr, "note: %s\n", note.text);
    }
    for (int i = 0; ok && i < options->assignments.count; i++)
        ok = config_assign(options->assignments.items[i], settings, error);
    if (ok) return settings;
    tpc_settings_destroy(settings);
    return NULL;
}

static bool adjust_detector(TpcDetector *detector, const SetupOptions *options, TpcError *error) {
    if (options->field != AS_RECORDED) detector->uniform_field = options->field == UNIFORM_FIELD;
    if (options->read_out != AS_RECORDED) detector->continuous = options->read_out == CONTINUOUS;
    if (!options->bz) return true;
    char *end;
    detector->bz = strtof(options->bz, &end);
    return (!*end && fabsf(detector->bz) <= STRONGEST_FIELD) ||
           tpc_fail(error, TPC_BAD_INPUT, "--bz takes a field from -%d to %d kG, not '%.100s'", STRONGEST_FIELD,
                    STRONGEST_FIELD, options->bz);
}

bool setup_start_tracker(Setup *setup, const SetupOptions *options, TpcError *error) {
    const TpcTrackerOptions wanted = {.backend = (TpcBackend)options->backend,
                                      .device = options->device,
                                      .threads = options->threads,
                                      .memory_limit = options->memory_limit,
                                      .rtc = options->rtc,
                                      .debug = options->debug};
    setup->tracker = tpc_tracker_create(&wanted, error);
    if (tpc_tracker_note(setup->tracker))
        fprintf(stderr, "note: %s; the %s backend is used\n", tpc_tracker_note(setup->tracker),
                tpc_backend_name(tpc_tracker_options(setup->tracker).backend));
    return setup->tracker;
}

bool setup_open_data(Setup *setup, const char *dataset, const SetupOptions *options, TpcError *error) {
    *setup = (Setup){.settings = setup_settings(options, error), .options = *options};
    if (!setup->settings || !dataset_open(&setup->data, dataset, error) ||
        !adjust_detector(&setup->data.detector, options, error) ||
        !scale_detector(&setup->scaled, &setup->data.detector, setup->settings, error) ||
        (options->collision_times && !dataset_add_collision_times(&setup->data, options->collision_times, error))) {
        setup_close(setup);
        return false;
    }
    for (int i = 0; i < setup->data.note_count; i++) fprintf(stderr, "note: %s\n", setup->data.notes[i]);
    if (setup->data.lacks_settings && !(options->bz && options->read_out))
        fprintf(stderr, "note: no settings.dump: %s read-out in a field of %g kG is assumed; see --read-out and --bz\n",
                setup->data.detector.continuous ? "continuous" : "triggered", setup->data.detector.bz);
    return true;
}

bool setup_open(Setup *setup, const char *dataset, const SetupOptions *options, TpcError *error) {
    if (!setup_open_data(setup, dataset, options, error)) return false;
    if (setup_start_tracker(setup, options, error)) return true;
    setup_close(setup);
    return false;
}

void setup_close(Setup *setup) {
    tpc_tracker_destroy(setup->tracker);
    tpc_settings_destroy(setup->settings);
    scaled_detector_free(&setup->scaled);
    dataset_close(&setup->data);
    setup->tracker = NULL;
    setup->settings = NULL;
}

void setup_limit_threads(const Setup *setup) { omp_set_num_threads(tpc_tracker_options(setup->tracker).threads); }

static void *allocate_pinned(void *tracker, size_t bytes, TpcError *error) {
    return tpc_host_alloc(tracker, bytes, error);
}

static void release_pinned(void *tracker, void *memory) { tpc_host_free(tracker, memory); }

bool setup_read(const Setup *setup, int index, unsigned parts, Event *event, TpcError *error) {
    const Allocator pinned = {allocate_pinned, release_pinned, setup->tracker};
    if (!dataset_read(&setup->data, index, parts, &pinned, event, error)) return false;
    event->truth.wide_labels |= setup->options.wide_labels;
    print_reading_notes(event);
    return true;
}

bool setup_find_clusters(const Setup *setup, Event *event, TpcError *error) {
    if (event->tpc.input == TPC_INPUT_CLUSTERS) return true;
    const TpcResult *result = event_find_clusters(event, setup->tracker, &setup->data.detector, setup->settings, error);
    if (result) print_notes(event, result);
    return result;
}

TpcResult *setup_take_given(const Setup *setup, Event *event, const char *given, TpcError *error) {
    return setup_find_clusters(setup, event, error) ? given_tracks_read(given, event, error) : NULL;
}

const TpcResult *setup_track(const Setup *setup, Event *event, unsigned want, TpcError *error) {
    return event_track(event, setup->tracker, &setup->data.detector, setup->settings, want, error);
}

static void print_each_note(const Event *event, const TpcNote *notes, int count) {
    for (const TpcNote *note = notes; note < notes + count; note++) {
        const String where = string_format(", the first at offset %" PRIu64, note->offset);
        fprintf(stderr, "note: event %d: %s: %" PRIu64 "%s\n", event->index, note->what, note->count,
                note->offset ? where.text : "");
    }
}

void print_reading_notes(const Event *event) { print_each_note(event, event->notes, event->note_count); }

void print_notes(const Event *event, const TpcResult *result) {
    print_each_note(event, result->notes, result->note_count);
}
