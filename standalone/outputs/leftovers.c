#include "standalone/outputs/leftovers.h"

#include <string.h>

#include "io/output.h"
#include "qa/compare/run_folder.h"

static bool give_same_results(const json_t *earlier, const json_t *record) {
    static const char *const KEYS[] = {"version",           "commit", "dataset_id", "detector",  "calibration_id",
                                       "settings",          "refit",  "given",      "fast_math", "wide_labels",
                                       "collision_times_id"};
    for (size_t i = 0; i < sizeof KEYS / sizeof *KEYS; i++)
        if (!records_share(earlier, record, KEYS[i])) return false;
    size_t i;
    const json_t *event;
    json_array_foreach (json_object_get(record, "events"), i, event) {
        const json_t *twin = record_find_event(earlier, json_number_at(event, "index"));
        if (twin && !records_share(event, twin, "hash")) return false;
    }
    return true;
}

/* A record may have been edited, so only plain names count. */
static bool is_left_over(const StagingFolder *staging, const char *name) {
    if (!name || strchr(name, '/') || strcmp(name, RECORD_FILE) == 0) return false;
    const String path = path_join(staging->target.text, name);
    return path_exists(path.text) && !path_is_folder(path.text) &&
           !path_exists(path_join(staging->path.text, name).text);
}

bool leftovers_find(Leftovers *leftovers, const StagingFolder *staging, const char *input, json_t *record,
                    TpcError *error) {
    *leftovers = (Leftovers){record_read(staging->target.text, &(TpcError){0}), json_array(), json_array()};
    const bool still_hold = give_same_results(leftovers->earlier, record);
    static const char *const LISTS[] = {"files", KEPT_FILES};
    bool ok = true;
    for (size_t list = 0; list < sizeof LISTS / sizeof *LISTS; list++) {
        size_t i;
        json_t *file;
        json_array_foreach (json_object_get(leftovers->earlier, LISTS[list]), i, file) {
            const char *name = json_string_value(file);
            if (!is_left_over(staging, name)) continue;
            const bool stays = still_hold || (input && path_is_same(input, path_join(staging->target.text, name).text));
            ok = ok && json_array_append(stays ? leftovers->kept : leftovers->stale, file) == 0;
        }
    }
    if (json_array_size(leftovers->kept)) ok = ok && json_object_set(record, KEPT_FILES, leftovers->kept) == 0;
    return record_fits(ok, error);
}

static String name_some(const json_t *names) {
    const size_t others = json_array_size(names) - 1;
    return string_format("%s%s", json_string_value(json_array_get(names, 0)),
                         others ? string_format(" and %zu more", others).text : "");
}

/* `place` becomes the new folder. */
static bool move_aside(const char *folder, const json_t *names, String *place, TpcError *error) {
    int number = 1;
    do *place = string_format("%s/earlier.%d", folder, number++);
    while (path_exists(place->text));
    if (!make_folder(place->text, error)) return false;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const String from = path_join(folder, name);
        if (rename(from.text, path_join(place->text, name).text) != 0) return fail_on_file(error, "move", from.text);
    }
    fprintf(stderr, "note: moved to %s, as results of an earlier run: %s\n", place->text, name_some(names).text);
    return true;
}

bool leftovers_settle(const Leftovers *leftovers, const char *folder, TpcError *error) {
    if (json_array_size(leftovers->kept))
        fprintf(stderr, "note: %s still has files of an earlier run: %s\n", folder, name_some(leftovers->kept).text);
    if (path_exists(path_join(folder, "compare.html").text))
        fprintf(stderr, "note: the comparison in %s is that of an earlier run\n", folder);
    String place;
    return !json_array_size(leftovers->stale) ||
           (move_aside(folder, leftovers->stale, &place, error) &&
            output_json(path_join(place.text, RECORD_FILE).text, leftovers->earlier, error));
}

void leftovers_free(Leftovers *leftovers) {
    json_decref(leftovers->earlier);
    json_decref(leftovers->kept);
    json_decref(leftovers->stale);
}
