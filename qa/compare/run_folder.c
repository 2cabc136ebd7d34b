#include "qa/compare/run_folder.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "io/output.h"
#include "io/text/text.h"
#include "qa/qa.h"
#include "qa/results.h"

static json_t *read_figures(const char *path, TpcError *error) {
    char *text = text_read(path, error);
    if (!text) return NULL;
    json_error_t fault;
    json_t *figures = json_loads(text, 0, &fault);
    free(text);
    if (json_number_at(figures, "format") == QA_JSON_FORMAT) return figures;
    if (figures)
        tpc_fail(error, TPC_BAD_INPUT, "%s does not hold QA figures of format %d", path, QA_JSON_FORMAT);
    else
        text_fail(path, (uint64_t)fault.line, error, "%s", fault.text);
    json_decref(figures);
    return NULL;
}

bool record_lists_file(const json_t *record, const char *path) {
    const json_t *files = json_object_get(record, "files");
    bool listed = !files;
    for (size_t i = 0; !listed && i < json_array_size(files); i++) {
        const char *name = json_string_value(json_array_get(files, i));
        listed = name && !strcmp(name, path_name(path));
    }
    return listed && path_exists(path);
}

bool records_share(const json_t *a, const json_t *b, const char *key) {
    const json_t *first = json_object_get(a, key), *second = json_object_get(b, key);
    return first == second || json_equal(first, second);
}

bool records_share_device(const json_t *a, const json_t *b) {
    const bool cpu = !strcmp(json_text_at(a, "backend"), "cpu");
    return records_share(a, b, "backend") && records_share(a, b, "device") && (!cpu || records_share(a, b, "threads"));
}

bool records_share_events(const json_t *a, const json_t *b, const char *key) {
    const json_t *first = json_object_get(a, "events"), *second = json_object_get(b, "events");
    for (size_t i = 0; i < json_array_size(first); i++)
        if (!records_share(json_array_get(first, i), json_array_get(second, i), key)) return false;
    return json_array_size(first) == json_array_size(second);
}

bool records_share_data(const json_t *a, const json_t *b) {
    return records_share_events(a, b, "index") && records_share_events(a, b, "clusters") &&
           records_share_events(a, b, "input_id");
}

static bool add_round(RunFolder *folder, const char *round, TpcError *error) {
    json_t *record = record_read(round, error);
    if (!record) return false;
    if (json_array_append_new(folder->records, record) != 0)
        return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to read %s", round);
    const json_t *first = folder->record ? folder->record : record;
    if (!records_share_device(first, record) || !records_share_data(first, record) ||
        !records_share(first, record, "settings"))
        return tpc_fail(error, TPC_BAD_INPUT,
                        "%s and %s are not rounds of one benchmark: device, data or settings differ", folder->main.text,
                        round);
    const String figures = path_join(round, QA_FIGURES_FILE);
    const bool first_qa = !folder->figures && record_lists_file(record, figures.text);
    if (first_qa || !folder->record) folder->record = record, folder->main = string_format("%s", round);
    if (first_qa) folder->figures = read_figures(figures.text, error);
    return !first_qa || folder->figures;
}

static bool add_rounds(RunFolder *folder, TpcError *error) {
    struct dirent **entries;
    const int count = scandir(folder->path, &entries, NULL, versionsort);
    if (count < 0) return fail_on_file(error, "read the folder", folder->path);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        const String round = path_join(folder->path, entries[i]->d_name);
        if (ok && entries[i]->d_name[0] != '.' && path_exists(path_join(round.text, RECORD_FILE).text))
            ok = add_round(folder, round.text, error);
        free(entries[i]);
    }
    free((void *)entries);
    return ok && (folder->record ||
                  tpc_fail(error, TPC_BAD_INPUT,
                           "%s has no " RECORD_FILE ": name a folder that `tpctrack run -o` wrote", folder->path));
}

bool run_folder_read(RunFolder *folder, const char *path, TpcError *error) {
    *folder = (RunFolder){.path = path, .records = json_array()};
    const bool single = path_exists(path_join(path, RECORD_FILE).text);
    return (single ? add_round(folder, path, error) : add_rounds(folder, error)) &&
           timings_read(&folder->timings, folder->records, error);
}

void run_folder_free(RunFolder *folder) {
    timings_free(&folder->timings);
    json_decref(folder->records);
    json_decref(folder->figures);
    *folder = (RunFolder){0};
}
