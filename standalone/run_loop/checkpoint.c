#include "standalone/run_loop/checkpoint.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "io/output.h"
#include "io/text/record.h"
#include "standalone/outputs/file_sums.h"
#include "standalone/outputs/parts.h"
#include "tpctrack_host.h"

static const char FINGERPRINT[] = "fingerprint";

static String saved_events(const Checkpoint *checkpoint) {
    return path_join(checkpoint->staging->target.text, ".finished");
}

static String saved_event(const Checkpoint *checkpoint, int event) {
    return string_format("%s/%d", saved_events(checkpoint).text, event);
}

/* ---- fingerprints ---- */

static uint64_t stamp(uint64_t hash, const char *path) {
    struct stat status = {0};
    stat(path, &status);
    const int64_t facts[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    return tpc_hash_bytes(hash, facts, sizeof facts);
}

/* Settings, calibration and truth. */
static bool stamp_companions(uint64_t *hash, const DataSet *data, TpcError *error) {
    if (data->kind == DATASET_CSV) return true;
    json_t *names = list_folder(data->folder.text, error);
    if (!names) return false;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (strstr(name, ".dump") && path_number(name, "event") < 0)
            *hash = stamp(*hash, path_join(data->folder.text, name).text);
    }
    json_decref(names);
    return true;
}

static bool stamp_command(Checkpoint *checkpoint, TpcError *error) {
    /* A requeued job may land on another node, which changes no result. */
    json_t *essence = json_copy(checkpoint->record);
    static const char *const incidental[] = {"device", "threads", "date", "host", "system", "driver"};
    for (size_t i = 0; i < sizeof incidental / sizeof *incidental; i++) json_object_del(essence, incidental[i]);
    char *text = json_dumps(essence, JSON_SORT_KEYS);
    json_decref(essence);
    if (!record_fits(text, error)) return false;
    checkpoint->common = stamp(tpc_hash_bytes(0, text, strlen(text)), "/proc/self/exe");
    free(text);
    return stamp_companions(&checkpoint->common, checkpoint->data, error);
}

static json_t *fingerprint(const Checkpoint *checkpoint, const int *events, int count) {
    uint64_t hash = checkpoint->common;
    for (int i = 0; i < count; i++) hash = stamp(hash, dataset_event_path(checkpoint->data, events[i]).text);
    return json_hash(hash);
}

/* ---- what is there ---- */

static bool check_owner_of(const Checkpoint *checkpoint, const char *results, TpcError *error) {
    TpcError none;
    const char *folder = checkpoint->staging->target.text;
    json_t *earlier = record_read(results, &none);
    const json_t *theirs = json_object_get(earlier, "shard"), *ours = json_object_get(checkpoint->record, "shard");
    /* A launcher that starts fewer processes than before may be repeating only some of them, under other numbers. */
    const bool shrunk = checkpoint->automatic && json_number_at(theirs, "count") > json_number_at(ours, "count");
    const bool foreign = theirs && (shrunk || json_number_at(theirs, "index") != json_number_at(ours, "index"));
    if (foreign)
        tpc_fail(error, TPC_BAD_INPUT, "%s holds the results of shard %.0f/%.0f; %s", folder,
                 json_number_at(theirs, "index"), json_number_at(theirs, "count"),
                 shrunk ? "repeat single shards with --shard I/N, or choose another folder"
                        : "give each shard a folder of its own");
    json_decref(earlier);
    return !foreign;
}

/* The events that a killed shard has saved make the folder that shard's too. */
static bool check_owner(const Checkpoint *checkpoint, TpcError *error) {
    const String saved = saved_events(checkpoint);
    json_t *names = list_folder(saved.text, NULL);
    const char *first = json_string_value(json_array_get(names, 0));
    const bool ok = check_owner_of(checkpoint, checkpoint->staging->target.text, error) &&
                    (!first || check_owner_of(checkpoint, path_join(saved.text, first).text, error));
    json_decref(names);
    return ok;
}

bool checkpoint_begin(Checkpoint *checkpoint, const int *events, int count, TpcError *error) {
    return check_owner(checkpoint, error) && stamp_command(checkpoint, error) &&
           record_fits(json_object_set_new(checkpoint->record, FINGERPRINT, fingerprint(checkpoint, events, count)) ==
                           0,
                       error);
}

static bool holds_results(const char *folder, const json_t *wanted) {
    TpcError none;
    json_t *found = record_read(folder, &none);
    bool whole =
        json_equal(json_object_get(found, FINGERPRINT), wanted) && !json_array_size(json_object_get(found, "failed"));
    size_t i;
    const json_t *file;
    json_array_foreach (json_object_get(found, "files"), i, file)
        whole = whole && json_is_string(file) && path_exists(path_join(folder, json_string_value(file)).text);
    TpcError damage;
    if (whole && !file_sums_check(found, folder, &damage)) {
        fprintf(stderr, "note: %s; it is made again\n", damage.message);
        whole = false;
    }
    json_decref(found);
    return whole;
}

bool checkpoint_complete(const Checkpoint *checkpoint) {
    return holds_results(checkpoint->staging->target.text, json_object_get(checkpoint->record, FINGERPRINT));
}

bool checkpoint_has(const Checkpoint *checkpoint, int event) {
    json_t *wanted = fingerprint(checkpoint, &event, 1);
    const bool found = holds_results(saved_event(checkpoint, event).text, wanted);
    json_decref(wanted);
    return found;
}

/* ---- saving and loading ---- */

static bool write_event(const Checkpoint *checkpoint, const OutputChoice *choice, const TrackedEvent *tracked,
                        json_t *entry, TpcError *error) {
    json_t *record = json_copy(checkpoint->record);
    json_t *own = json_pack("{s[O] s[] so}", "events", entry, "failed", FINGERPRINT,
                            fingerprint(checkpoint, &tracked->event->index, 1));
    Outputs outputs = {0};
    const bool ok = record_fits(json_object_update_new(record, own) == 0, error) &&
                    outputs_create(&outputs, choice, tracked->setup, error) &&
                    outputs_add_event(&outputs, tracked, error) &&
                    outputs_save(&outputs, record, tracked->folder, error);
    outputs_destroy(&outputs);
    json_decref(record);
    return ok;
}

bool checkpoint_save(const Checkpoint *checkpoint, const OutputChoice *choice, TrackedEvent tracked, json_t *entry,
                     TpcError *error) {
    const StagingFolder *staging = checkpoint->staging;
    const String folder = path_join(staging->path.text, ".event"),
                 saved = saved_event(checkpoint, tracked.event->index);
    tracked.folder = folder.text;
    if (mkdir(folder.text, 0777) != 0) return fail_on_file(error, "write into", staging->target.text);
    if (!write_event(checkpoint, choice, &tracked, entry, error) || !make_folder(saved_events(checkpoint).text, error))
        return false;
    remove_tree(saved.text);
    return rename(folder.text, saved.text) == 0 || fail_on_file(error, "write", saved.text);
}

bool checkpoint_load(const Checkpoint *checkpoint, const Outputs *outputs, int event, TpcError *error) {
    const String part = saved_event(checkpoint, event);
    json_t *saved = record_read(part.text, error);
    const bool ok = saved &&
                    part_add_events(part.text, saved, checkpoint->record, checkpoint->staging->path.text, error) &&
                    outputs_add_saved(outputs, part.text, error);
    json_decref(saved);
    return ok;
}

void checkpoint_remove(const Checkpoint *checkpoint) { remove_tree(saved_events(checkpoint).text); }
