#include "standalone/checkpoint.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "hash.h"
#include "io/output.h"
#include "io/record.h"
#include "standalone/parts.h"

static const char FINGERPRINT[] = "fingerprint";

static Path saved_events(const Draft *draft) { return path_join(draft->target.text, ".finished"); }

static Path saved_event(const Draft *draft, int event) { return path_format("%s/%d", saved_events(draft).text, event); }

static uint64_t stamp(uint64_t hash, const char *path) {
    struct stat status = {0};
    stat(path, &status);
    const int64_t facts[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    return tpc_hash_bytes(hash, facts, sizeof facts);
}

/* Every dump of a folder counts, so that a new calibration does too. */
static bool stamp_data(uint64_t *hash, const DataSet *data, TpcError *error) {
    *hash = stamp(*hash, dataset_event_path(data, data->first_event).text);
    if (data->kind == DATASET_CSV) return true;
    json_t *names = list_folder(data->folder.text, error);
    if (!names) return false;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (strstr(name, ".dump")) *hash = stamp(*hash, path_join(data->folder.text, name).text);
    }
    json_decref(names);
    return true;
}

static bool check_owner(const Draft *draft, const json_t *record, TpcError *error) {
    TpcError none;
    json_t *earlier = record_read(draft->target.text, &none);
    const json_t *theirs = json_object_get(earlier, "shard"), *ours = json_object_get(record, "shard");
    const bool foreign = theirs && json_number_at(theirs, "index") != json_number_at(ours, "index");
    if (foreign)
        tpc_fail(error, TPC_BAD_INPUT, "%s holds the results of shard %.0f/%.0f; give each shard a folder of its own",
                 draft->target.text, json_number_at(theirs, "index"), json_number_at(theirs, "count"));
    json_decref(earlier);
    return !foreign;
}

bool checkpoint_begin(const Draft *draft, const DataSet *data, json_t *record, TpcError *error) {
    /* A requeued job may land on another node, which changes no result. */
    json_t *essence = json_copy(record);
    json_object_del(essence, "device");
    json_object_del(essence, "threads");
    char *text = json_dumps(essence, JSON_SORT_KEYS);
    json_decref(essence);
    if (!record_fits(text, error)) return false;
    uint64_t hash = stamp(tpc_hash_bytes(0, text, strlen(text)), "/proc/self/exe");
    free(text);
    return check_owner(draft, record, error) && stamp_data(&hash, data, error) &&
           record_fits(json_object_set_new(record, FINGERPRINT, json_hash(hash)) == 0, error);
}

static bool holds_results(const char *folder, const json_t *record) {
    TpcError none;
    json_t *found = record_read(folder, &none);
    bool whole = json_equal(json_object_get(found, FINGERPRINT), json_object_get(record, FINGERPRINT)) &&
                 !json_array_size(json_object_get(found, "failed"));
    size_t i;
    const json_t *file;
    json_array_foreach (json_object_get(found, "files"), i, file)
        whole = whole && json_is_string(file) && path_exists(path_join(folder, json_string_value(file)).text);
    json_decref(found);
    return whole;
}

bool checkpoint_complete(const Draft *draft, const json_t *record) { return holds_results(draft->target.text, record); }

bool checkpoint_has(const Draft *draft, const json_t *record, int event) {
    return holds_results(saved_event(draft, event).text, record);
}

static bool write_event(const json_t *record, const OutputChoice *choice, const TrackedEvent *tracked, json_t *entry,
                        TpcError *error) {
    json_t *own = json_deep_copy(record);
    json_object_del(own, "failed");
    Outputs outputs = {0};
    const bool ok = record_fits(json_array_append(json_object_get(own, "events"), entry) == 0, error) &&
                    outputs_create(&outputs, choice, tracked->setup, error) &&
                    outputs_add_event(&outputs, tracked, error) &&
                    outputs_finish(&outputs, own, tracked->folder, error);
    outputs_destroy(&outputs);
    json_decref(own);
    return ok;
}

bool checkpoint_save(const Draft *draft, const json_t *record, const OutputChoice *choice, TrackedEvent tracked,
                     json_t *entry, TpcError *error) {
    const Path folder = path_join(draft->path.text, ".event"), saved = saved_event(draft, tracked.event->index);
    tracked.folder = folder.text;
    if (mkdir(folder.text, 0777) != 0) return fail_on_file(error, "write into", draft->target.text);
    if (!write_event(record, choice, &tracked, entry, error) || !make_folder(saved_events(draft).text, error))
        return false;
    remove_tree(saved.text);
    return rename(folder.text, saved.text) == 0 || fail_on_file(error, "write", saved.text);
}

bool checkpoint_load(const Draft *draft, json_t *record, const Outputs *outputs, int event, TpcError *error) {
    const Path part = saved_event(draft, event);
    json_t *saved = record_read(part.text, error);
    const bool ok = saved && part_add(part.text, saved, record, outputs, draft->path.text, error);
    json_decref(saved);
    return ok;
}

void checkpoint_remove(const Draft *draft) { remove_tree(saved_events(draft).text); }
