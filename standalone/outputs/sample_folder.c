#include "standalone/outputs/sample_folder.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "io/input.h"
#include "io/output.h"
#include "standalone/outputs/file_sums.h"
#include "standalone/outputs/staging_folder.h"

enum { RECORD_FORMAT = 1 };
static const char RECORD[] = "generated.json", DEDX_FILE[] = "dEdxCalibContainer.dump";

/* The files that make a data set what it is. Others, such as a material table, may stay. */
static bool is_sample_file(const char *name) {
    static const char *const PATTERNS[] = {"event.*.dump*", "mc.*.dump*", "trdlabels.*.dump*", "settings.dump*",
                                           "tpctransform*.dump*"};
    for (size_t i = 0; i < sizeof PATTERNS / sizeof *PATTERNS; i++)
        if (fnmatch(PATTERNS[i], name, 0) == 0) return true;
    return false;
}

static bool is_event_file(const json_t *options, const char *name, const char *stem) {
    const int number = path_number(name, stem);
    return number >= 0 && number < json_number_value(json_object_get(options, "events")) &&
           strcmp(name, string_format("%s.%d.dump", stem, number).text) == 0;
}

static bool has_form(const json_t *options, const char *form) {
    const char *given = json_string_value(json_object_get(options, "as"));
    return given && strcmp(given, form) == 0;
}

/* Whether a sample of these options has such a file, or its record lists it. Without options there is no sample. */
static bool is_generated(const json_t *options, const char *name) {
    if (json_object_get(json_object_get(options, FILE_SUMS), name)) return true;
    if (strcmp(name, "settings.dump") == 0) return options;
    if (strcmp(name, "tpctransform.dump") == 0) return json_is_true(json_object_get(options, "distortion"));
    if (strcmp(name, "tpczslinkmapping.dump") == 0) return has_form(options, "pages");
    if (strcmp(name, "tpcpadgaincalib.dump") == 0) return has_form(options, "pages") || has_form(options, "digits");
    return is_event_file(options, name, "event") ||
           (is_event_file(options, name, "trdlabels") && json_is_true(json_object_get(options, "trd")));
}

static bool check_replaceable(const char *folder, const json_t *names, const json_t *earlier, const json_t *options,
                              TpcError *error) {
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if ((is_sample_file(name) || is_generated(options, name)) && !is_generated(earlier, name))
            return tpc_fail(error, TPC_BAD_INPUT, "%s has %s, which `generate` did not write; choose another folder",
                            path_brief(folder).text, name);
    }
    return true;
}

/* A user may have put a file of their own in a generated one's place. Those that are gone are struck off `earlier`. */
static bool check_unchanged(const char *folder, json_t *earlier, TpcError *error) {
    json_t *sums = json_object_get(earlier, FILE_SUMS), *sum;
    const char *name;
    void *next;
    json_object_foreach_safe (sums, next, name, sum)
        if (!path_exists(path_join(folder, name).text)) json_object_del(sums, name);
    return file_sums_check(earlier, folder, error) ||
           tpc_fail(error, error->status, "%s. It may be yours: remove it, or choose another folder", error->message);
}

/* The earlier sample's files that no new one is going to replace. */
static bool remove_surplus(const StagingFolder *staging, const json_t *names, const json_t *earlier, TpcError *error) {
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const String path = path_join(staging->target.text, name);
        if (is_generated(earlier, name) && !path_exists(path_join(staging->path.text, name).text) &&
            unlink(path.text) != 0)
            return fail_on_file(error, "remove", path.text);
    }
    return true;
}

/* A dE/dx file of the user's stays in force. */
static bool keep_own_dedx(const StagingFolder *staging, const json_t *earlier, TpcError *error) {
    String own;
    if (!input_find(staging->target.text, DEDX_FILE, &own) || is_generated(earlier, path_name(own.text))) return true;
    fprintf(stderr, "note: %s is not generated, and is kept\n", own.text);
    const String ours = path_join(staging->path.text, DEDX_FILE);
    return unlink(ours.text) == 0 || fail_on_file(error, "remove", ours.text);
}

static bool write_record(json_t *options, const char *folder, TpcError *error) {
    json_t *record = json_pack("{si ss}", "format", RECORD_FORMAT, "version", tpc_version());
    json_t *names = list_folder(folder, error);
    const bool ok =
        names &&
        (json_object_update(record, options) == 0 || tpc_fail(error, TPC_NO_RESOURCE, "no memory for %s", RECORD)) &&
        file_sums_record(record, names, folder, error) && output_json(path_join(folder, RECORD).text, record, error);
    json_decref(names);
    json_decref(record);
    return ok;
}

bool sample_folder_write(const char *folder, json_t *options, SampleWriter *write, const void *context,
                         TpcError *error) {
    StagingFolder staging;
    if (!staging_folder_open(&staging, folder, error)) return false;
    json_t *names = list_folder(folder, error), *earlier = json_load_file(path_join(folder, RECORD).text, 0, NULL);
    const bool ok = names && check_replaceable(folder, names, earlier, options, error) &&
                    check_unchanged(folder, earlier, error) && write(context, staging.path.text, error) &&
                    keep_own_dedx(&staging, earlier, error) && write_record(options, staging.path.text, error) &&
                    remove_surplus(&staging, names, earlier, error) && staging_folder_commit(&staging, error);
    json_decref(names);
    json_decref(earlier);
    staging_folder_close(&staging);
    return ok;
}
