/* tpctrack merge: joins the output folders of shards into the one that a single process would have written. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"
#include "io/text/record.h"
#include "qa/compare/run_folder.h"
#include "standalone/outputs/file_sums.h"
#include "standalone/outputs/leftovers.h"
#include "standalone/outputs/parts.h"

typedef struct {
    const char *folder;
    bool partial;
} MergeOptions;

static const Option OPTIONS[] = {
    {"output,o", "DIR", OPTION_PATH, offsetof(MergeOptions, folder), "where the joined files go", 0, 0},
    {"partial", NULL, OPTION_SWITCH, offsetof(MergeOptions, partial), "join what there is, though events are missing",
     0, 0},
    {0}};

/* Parts are a list of {"path", "record"}. */
static const char *path_of(const json_t *parts, size_t i) { return json_text_at(json_array_get(parts, i), "path"); }

static json_t *record_of(const json_t *parts, size_t i) { return json_object_get(json_array_get(parts, i), "record"); }

/* ---- finding the parts ---- */

static bool has_record(const char *folder) { return path_exists(path_join(folder, RECORD_FILE).text); }

/* A shard that never finished has no record; its events are reported as missing. */
static bool add_part(json_t *parts, const char *path, TpcError *error) {
    if (path_is_folder(path) && !has_record(path)) {
        fprintf(stderr, "note: %s has no " RECORD_FILE ": it is not a finished part\n", path);
        return true;
    }
    json_t *record = record_read(path, error);
    return record && record_fits(json_array_append_new(parts, json_pack("{so so}", "path", json_string_nocheck(path),
                                                                        "record", record)) == 0,
                                 error);
}

/* The folder of --shard auto stands for the shards in it. */
static bool add_operand(json_t *parts, const char *path, TpcError *error) {
    json_t *names = list_folder(path, error);
    bool ok = names, has_shards = false;
    for (size_t i = 0; ok && i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const String shard = path_join(path, name);
        if (path_number(name, "shard") < 0 || !path_is_folder(shard.text)) continue;
        has_shards = true;
        ok = add_part(parts, shard.text, error);
    }
    json_decref(names);
    return ok && (has_shards || add_part(parts, path, error));
}

/* Parts of version 0.1.0 do not name their calibration. */
static bool check_calibration(const json_t *parts, TpcError *error) {
    static const char KEY[] = "calibration_id";
    for (size_t i = 0, last = 0; i < json_array_size(parts); i++) {
        if (!json_object_get(record_of(parts, i), KEY)) continue;
        if (json_object_get(record_of(parts, last), KEY) &&
            !records_share(record_of(parts, last), record_of(parts, i), KEY))
            return tpc_fail(error, TPC_BAD_INPUT, "%s and %s are not parts of one run: their calibrations differ",
                            path_of(parts, last), path_of(parts, i));
        last = i;
    }
    return true;
}

static bool check_files(const json_t *parts, TpcError *error) {
    size_t unchecked = 0;
    for (size_t i = 0; i < json_array_size(parts); i++) {
        unchecked += !json_object_get(record_of(parts, i), FILE_SUMS);
        if (!file_sums_check(record_of(parts, i), path_of(parts, i), error))
            return tpc_fail(error, error->status, "%s. Run that shard again", error->message);
    }
    if (unchecked)
        fprintf(stderr, "note: parts of an earlier version, whose files and calibration cannot be checked: %zu\n",
                unchecked);
    return true;
}

static bool check_alike(const json_t *parts, TpcError *error) {
    static const char *const keys[] = {"version", "dataset_id", "detector", "settings",
                                       "outputs", "runs",       "refit",    "fast_math"};
    if (!json_array_size(parts)) return tpc_fail(error, TPC_BAD_INPUT, "there is no finished part to join");
    for (size_t i = 0; i < json_array_size(parts); i++)
        for (size_t k = 0; k < sizeof keys / sizeof *keys; k++) {
            const json_t *first = json_object_get(record_of(parts, 0), keys[k]);
            if (!first)
                return tpc_fail(error, TPC_BAD_INPUT, "the " RECORD_FILE " in %s lacks '%s'", path_of(parts, 0),
                                keys[k]);
            if (!json_same(first, json_object_get(record_of(parts, i), keys[k])))
                return tpc_fail(error, TPC_BAD_INPUT, "%s and %s are not parts of one run: they differ in '%s'",
                                path_of(parts, 0), path_of(parts, i), keys[k]);
        }
    static const char *const optional_keys[] = {"wide_labels", "collision_times_id"};
    for (size_t i = 1; i < json_array_size(parts); i++)
        for (size_t k = 0; k < sizeof optional_keys / sizeof *optional_keys; k++)
            if (!records_share(record_of(parts, 0), record_of(parts, i), optional_keys[k]))
                return tpc_fail(error, TPC_BAD_INPUT, "%s and %s are not parts of one run: they differ in '%s'",
                                path_of(parts, 0), path_of(parts, i), optional_keys[k]);
    return true;
}

/* ---- every event exactly once ---- */

/* An event, tracked or failed, and the part that has it. */
typedef struct {
    int64_t event;
    size_t part;
} Claim;

typedef struct {
    int64_t first, end; /* what the parts were asked to cover */
    Claim *claims;      /* sorted */
    size_t count;
} Coverage;

/* "3, 7-9, 12"; what has no room becomes "...". */
typedef struct {
    char text[200];
    int64_t events;
} EventList;

static void list_range(EventList *list, int64_t first, int64_t last) {
    if (first > last) return;
    const size_t used = strlen(list->text);
    char *end = list->text + used;
    if (used + 32 < sizeof list->text) {
        end += sprintf(end, "%s%d", used ? ", " : "", (int)first);
        if (last > first) sprintf(end, "-%d", (int)last);
    } else if (end[-1] != '.') {
        sprintf(end, " ...");
    }
    list->events += last - first + 1;
}

/* The events of the data set from `first` up to `end`. */
static void list_missing(EventList *list, const json_t *record, int64_t first, int64_t end) {
    while (first < end) {
        const EventGap gap = record_gap_from(record, first);
        list_range(list, first, (gap.first < end ? gap.first : end) - 1);
        first = gap.end;
    }
}

static int64_t index_at(const json_t *object, const char *key) {
    return (int64_t)fmin(fmax(json_number_at(object, key), 0), ANY_NUMBER);
}

static int compare_claims(const void *a, const void *b) {
    const Claim *first = a, *second = b;
    return first->event != second->event ? (first->event > second->event ? 1 : -1)
                                         : (first->part > second->part) - (first->part < second->part);
}

static void add_claims(Coverage *coverage, const json_t *entries, size_t part) {
    for (size_t i = 0; i < json_array_size(entries); i++)
        coverage->claims[coverage->count++] = (Claim){index_at(json_array_get(entries, i), "index"), part};
}

static bool find_coverage(const json_t *parts, Coverage *coverage, TpcError *error) {
    size_t total = 0;
    *coverage = (Coverage){.first = ANY_NUMBER};
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *record = record_of(parts, i);
        const int64_t first = index_at(record, "first"), end = first + index_at(record, "count");
        if (first < coverage->first) coverage->first = first;
        if (end > coverage->end) coverage->end = end;
        total +=
            json_array_size(json_object_get(record, "events")) + json_array_size(json_object_get(record, "failed"));
    }
    coverage->claims = allocate_array(total, sizeof(Claim), "the list of events", error);
    if (!coverage->claims) return false;
    for (size_t i = 0; i < json_array_size(parts); i++) {
        add_claims(coverage, json_object_get(record_of(parts, i), "events"), i);
        add_claims(coverage, json_object_get(record_of(parts, i), "failed"), i);
    }
    qsort(coverage->claims, total, sizeof(Claim), compare_claims);
    return true;
}

static bool check_coverage(const json_t *parts, const Coverage *coverage, bool partial, TpcError *error) {
    EventList missing = {0}, doubled = {0};
    const Claim *twin = NULL;
    int64_t next = coverage->first;
    for (const Claim *claim = coverage->claims; claim < coverage->claims + coverage->count; claim++) {
        list_missing(&missing, record_of(parts, 0), next, claim->event);
        next = claim->event + 1;
        const size_t before = (size_t)(claim - coverage->claims);
        if (before < 1 || claim[-1].event != claim->event || (before > 1 && claim[-2].event == claim->event)) continue;
        list_range(&doubled, claim->event, claim->event);
        if (!twin) twin = claim;
    }
    list_missing(&missing, record_of(parts, 0), next, coverage->end);
    if (twin)
        return tpc_fail(error, TPC_BAD_INPUT, "duplicate events: %s; the first is in both %s and %s%s%s", doubled.text,
                        path_of(parts, twin[-1].part), path_of(parts, twin->part),
                        missing.events ? "; missing events: " : "", missing.text);
    if (missing.events && !partial)
        return tpc_fail(error, TPC_BAD_INPUT,
                        "missing events: %s. Run their shards again, or join the rest with --partial", missing.text);
    if (missing.events) fprintf(stderr, "note: missing events: %s\n", missing.text);
    return true;
}

/* ---- joining ---- */

static int compare_entries(const void *a, const void *b) {
    const int64_t first = index_at(*(json_t *const *)a, "index"), second = index_at(*(json_t *const *)b, "index");
    return (first > second) - (first < second);
}

static bool sort_by_index(json_t *entries, TpcError *error) {
    const size_t count = json_array_size(entries);
    json_t **sorted = allocate_array(count, sizeof(json_t *), "the list of events", error);
    if (!sorted) return false;
    for (size_t i = 0; i < count; i++) sorted[i] = json_incref(json_array_get(entries, i));
    qsort(sorted, count, sizeof(json_t *), compare_entries);
    for (size_t i = 0; i < count; i++) json_array_set_new(entries, i, sorted[i]);
    free(sorted);
    return true;
}

/* Times from different devices must not pass for those of one. */
static void join_names(json_t *record, const json_t *part, const char *key) {
    const char *known = json_text_at(record, key), *name = json_text_at(part, key);
    if (*name && !strstr(string_format(" + %s + ", known).text, string_format(" + %s + ", name).text))
        json_object_set_new(record, key, json_sprintf("%s%s%s", known, *known ? " + " : "", name));
}

/* The first part's, without what held for that process alone. */
static json_t *begin_record(const json_t *first_part, const Coverage *coverage) {
    static const char *const own[] = {"shard", "fingerprint", "seconds", "events_per_second", "files", KEPT_FILES};
    json_t *record = json_deep_copy(first_part);
    for (size_t i = 0; i < sizeof own / sizeof *own; i++) json_object_del(record, own[i]);
    json_t *fresh = json_pack("{sI sI s[] s[]}", "first", (json_int_t)coverage->first, "count",
                              (json_int_t)(coverage->end - coverage->first), "events", "failed");
    if (json_object_update_new(record, fresh) == 0) return record;
    json_decref(record);
    return NULL;
}

static bool join(const json_t *parts, const Coverage *coverage, StagingFolder *staging, TpcError *error) {
    json_t *record = begin_record(record_of(parts, 0), coverage);
    const OutputChoice choice = outputs_named(json_object_get(record, "outputs"));
    Outputs outputs = {0};
    bool ok = record_fits(record, error) && outputs_create(&outputs, &choice, NULL, error);
    for (size_t i = 0; ok && i < json_array_size(parts); i++) {
        const json_t *part = record_of(parts, i);
        static const char *const names[] = {"backend", "device", "commit", "host", "system", "compiler", "driver"};
        for (size_t k = 0; k < sizeof names / sizeof *names; k++) join_names(record, part, names[k]);
        if (json_is_true(json_object_get(part, "dirty"))) json_object_set_new(record, "dirty", json_true());
        json_array_extend(json_object_get(record, "failed"), json_object_get(part, "failed"));
        ok = part_add_events(path_of(parts, i), part, record, staging->path.text, error) &&
             (!record_event_count(part) || outputs_add_part(&outputs, path_of(parts, i), error));
    }
    ok = ok && sort_by_index(json_object_get(record, "events"), error) &&
         sort_by_index(json_object_get(record, "failed"), error) && outputs_publish(&outputs, record, staging, error);
    outputs_destroy(&outputs);
    json_decref(record);
    return ok;
}

static bool merge_parts(const MergeOptions *options, Words operands, StagingFolder *staging, TpcError *error) {
    json_t *parts = json_array();
    Coverage coverage = {0};
    bool ok = record_fits(parts, error);
    for (int i = 0; ok && i < operands.count; i++) ok = add_operand(parts, operands.items[i], error);
    ok = ok && check_alike(parts, error) && check_calibration(parts, error) && find_coverage(parts, &coverage, error) &&
         check_coverage(parts, &coverage, options->partial, error) && check_files(parts, error) &&
         join(parts, &coverage, staging, error);
    free(coverage.claims);
    json_decref(parts);
    return ok;
}

static int merge(const void *given, Words operands, TpcError *error) {
    const MergeOptions *options = given;
    StagingFolder staging;
    if (!options->folder)
        tpc_fail(error, TPC_BAD_INPUT, "say where the joined files go: tpctrack merge -o DIR PART...");
    if (!options->folder || !staging_folder_open(&staging, options->folder, error)) return (int)error->status;
    const bool ok = merge_parts(options, operands, &staging, error);
    staging_folder_close(&staging);
    return ok ? 0 : (int)error->status;
}

const Command merge_command = {
    .name = "merge",
    .operands = "-o DIR PART...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .summary = "join the outputs of shards",
    .description =
        "Joins the output folders of shards into the run record, histograms and track files that one process "
        "gives, and names any missing or duplicate event. The folder of --shard auto stands for all its shards.",
    .groups = {{"Options", OPTIONS, 0}},
    .options_size = sizeof(MergeOptions),
    .run = merge};
