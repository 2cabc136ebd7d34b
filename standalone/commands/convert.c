/* tpctrack convert: writes a data set again, with its TPC data in another of O2's forms. */
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "io/o2/conversion.h"
#include "io/output.h"
#include "standalone/commands/setup.h"
#include "standalone/outputs/staging_folder.h"
#include "standalone/outputs/times.h"

enum { NO_FORM = -1 };

typedef struct {
    int form; /* a DataForm */
    const char *folder;
    SetupOptions setup;
} ConvertOptions;

#define AT(field) offsetof(ConvertOptions, field)
static const Option OPTIONS[] = {
    {"to", DATA_FORM_NAMES, OPTION_CHOICE, AT(form), "the form to write", 0, 0},
    {"output,o", "DIR", OPTION_PATH, AT(folder), "the new data set's folder, which must not hold one yet", 0, 0},
    {0}};

static bool check_unused(const char *folder, TpcError *error) {
    json_t *names = list_folder(folder, error), *name;
    bool ok = names;
    size_t i;
    json_array_foreach (names, i, name)
        if (ok && fnmatch("*.dump*", json_string_value(name), 0) == 0)
            ok = tpc_fail(error, TPC_BAD_INPUT, "%s already has %s; choose another folder", path_brief(folder).text,
                          json_string_value(name));
    json_decref(names);
    return ok;
}

static bool write_form(Conversion *conversion, const Setup *setup, Event *event, TpcError *error) {
    if (conversion->form == FORM_PAGES) return conversion_add_pages(conversion, event, error);
    if (conversion->form == FORM_CLUSTERS)
        return setup_find_clusters(setup, event, error) && conversion_add_clusters(conversion, event, error);
    const TpcResult *result = setup_track(setup, event, 0, error);
    if (!result) return false;
    print_notes(event, result);
    if (result->removed_clusters)
        printf("Removed: %s of %s clusters\n", figure_count(result->removed_clusters).text,
               figure_count(result->cluster_count).text);
    return conversion_add_compressed(conversion, event, &result->compressed, error);
}

static void report_event(const Conversion *conversion, const Event *event) {
    const String path = conversion_event_path(conversion, event);
    struct stat file = {0};
    stat(path.text, &file);
    printf("%s: %s\n", path_name(path.text), figure_bytes((double)file.st_size).text);
    fflush(stdout);
}

static bool convert_event(Conversion *conversion, const Setup *setup, int index, TpcError *error) {
    Event event;
    /* Pages keep the truth of their digits as it stands in the file, and compressed clusters have none. */
    const unsigned parts = READ_TRD | (conversion->form == FORM_CLUSTERS ? READ_TRUTH : 0);
    if (!dataset_read(&setup->data, index, parts, NULL, &event, error)) return false;
    print_reading_notes(&event);
    TpcError cause;
    const bool ok = write_form(conversion, setup, &event, &cause) ||
                    tpc_fail(error, cause.status, "event %d: %s", index, cause.message);
    if (ok) report_event(conversion, &event);
    event_free(&event);
    return ok;
}

static bool convert_all(const ConvertOptions *options, Setup *setup, const char *folder, TpcError *error) {
    DataSet *data = &setup->data;
    Conversion conversion = conversion_begin(data, (DataForm)options->form, folder);
    bool ok = conversion.form == FORM_PAGES || setup_start_tracker(setup, &options->setup, error);
    ok = ok && tpc_settings_set(setup->settings, "compress", "1", error);
    for (int i = 0; ok && i < data->event_count; i++) ok = convert_event(&conversion, setup, data->events[i], error);
    if (!ok || !conversion_finish(&conversion, error)) return false;
    if (conversion.lost_truth) fputs("note: the truth is left out, as compressed clusters have no labels\n", stderr);
    return true;
}

static int convert(const void *given, Words operands, TpcError *error) {
    const ConvertOptions *options = given;
    if (options->form == NO_FORM || !options->folder) {
        tpc_fail(error, TPC_BAD_INPUT, "%s is missing: tpctrack convert DATASET --to " DATA_FORM_NAMES " -o DIR",
                 options->folder ? "--to" : "-o");
        return TPC_BAD_INPUT;
    }
    StagingFolder staging;
    if (!staging_folder_open(&staging, options->folder, error)) return (int)error->status;
    Setup setup;
    bool ok =
        check_unused(options->folder, error) && setup_open_data(&setup, operands.items[0], &options->setup, error);
    if (ok) {
        ok = convert_all(options, &setup, staging.path.text, error) && staging_folder_commit(&staging, error);
        setup_close(&setup);
    }
    staging_folder_close(&staging);
    return ok ? 0 : (int)error->status;
}

const Command convert_command = {
    .name = "convert",
    .operands = "DATASET",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "write a data set as clusters, raw pages or compressed clusters",
    .description = "Writes an O2 data set with the same events, settings and calibration. Any input gives clusters or "
                   "compressed clusters; only digits give raw pages. Compression tracks the clusters, and keeps them "
                   "all unless remove_clusters is set, with their charges and widths rounded as in O2.",
    .groups = {{"Conversion", OPTIONS, 0}, {"Tracking", setup_options, AT(setup)}},
    .options_size = sizeof(ConvertOptions),
    .defaults = &(const ConvertOptions){.form = NO_FORM},
    .run = convert};
