#include "io/text/record.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "io/build_info.h"
#include "io/input.h"
#include "io/text/migrations.h"
#include "io/text/text.h"
#include "tpctrack_host.h"
#include "tpctrack_o2.h"

json_t *json_text(const char *text) {
    json_t *json = json_string(text);
    if (json) return json;
    String ascii = string_format("%s", text);
    for (char *next = ascii.text; *next; next++)
        if ((unsigned char)*next >= 0x80) *next = '?';
    return json_string(ascii.text);
}

json_t *json_hash(uint64_t hash) { return json_sprintf("%016" PRIx64, hash); }

double json_number_at(const json_t *object, const char *key) { return json_number_value(json_object_get(object, key)); }

const char *json_text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* NOLINTNEXTLINE(misc-no-recursion): Jansson limits the depth */
bool json_same(const json_t *a, const json_t *b) {
    if (json_is_number(a) && json_is_number(b) && json_typeof(a) != json_typeof(b))
        return json_number_value(a) == json_number_value(b);
    if (!json_is_object(a) || !json_is_object(b)) return json_equal(a, b);
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)a, key, value)
        if (!json_same(value, json_object_get(b, key))) return false;
    return json_object_size(a) == json_object_size(b);
}

static json_t *describe_settings(const TpcSettings *settings) {
    json_t *table = json_object();
    for (int i = 0; table && i < tpc_setting_count(); i++) {
        const TpcSettingInfo *info = tpc_setting_info(i);
        char text[64];
        tpc_settings_format(settings, i, text, sizeof text);
        json_t *value = info->type == TPC_SETTING_CHOICE ? json_string(text)
                        : info->type == TPC_SETTING_REAL ? json_real(strtod(text, NULL))
                                                         : json_integer((json_int_t)tpc_settings_get(settings, i));
        if (json_object_set_new(table, info->name, value) == 0) continue;
        json_decref(table);
        return NULL;
    }
    return table;
}

static double rounded(double value) { return round(value * 1e6) / 1e6; }

static json_t *describe_detector(const TpcDetector *detector) {
    return json_pack("{sf sb sb sf sf sb sb}", "bz", rounded(detector->bz), "uniform_field", detector->uniform_field,
                     "continuous", detector->continuous, "drift_velocity", rounded(detector->drift_velocity),
                     "time_offset", rounded(detector->time_offset), "distortion", detector->distortion != NULL,
                     "material", detector->material != NULL);
}

static json_t *describe_time(time_t time) {
    struct tm utc;
    char text[32];
    return gmtime_r(&time, &utc) && strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &utc) ? json_string(text) : NULL;
}

/* What is not known is null. */
static json_t *describe_origin(TpcBackend backend) {
    struct utsname host = {0};
    char driver[64];
    uname(&host);
    const bool has_commit = build_info.commit, has_driver = tpc_driver_name(backend, driver, sizeof driver);
    return json_pack("{ss? so? so? so? so so ss ss?}", "commit", build_info.commit, "dirty",
                     has_commit ? json_boolean(build_info.dirty) : NULL, "commit_date",
                     has_commit ? describe_time(build_info.commit_time) : NULL, "date", describe_time(time(NULL)),
                     "host", json_text(host.nodename), "system",
                     json_text(string_format("%s %s", host.sysname, host.release).text), "compiler",
                     build_info.compiler, "driver", has_driver ? driver : NULL);
}

static bool record_gaps(json_t *record, const DataSet *data) {
    if (data->events[data->event_count - 1] - data->events[0] < data->event_count) return true;
    json_t *gaps = json_array();
    bool ok = json_object_set_new(record, "gaps", gaps) == 0;
    for (const int *event = data->events + 1; ok && event < data->events + data->event_count; event++)
        if (*event > event[-1] + 1)
            ok = json_array_append_new(gaps, json_pack("{si si}", "first", event[-1] + 1, "end", *event)) == 0;
    return ok;
}

static bool record_collision_times(json_t *record, const CollisionTimes *times) {
    return !times->count ||
           json_object_set_new(record, "collision_times_id", json_hash(collision_times_hash(times))) == 0;
}

EventGap record_gap_from(const json_t *record, int64_t index) {
    const json_t *gaps = json_object_get(record, "gaps");
    EventGap found = {INT64_MAX, INT64_MAX};
    for (size_t low = 0, high = json_array_size(gaps); low < high;) {
        const size_t middle = (low + high) / 2;
        const json_t *gap = json_array_get(gaps, middle);
        const double end = json_number_at(gap, "end");
        if (end >= (double)index + 1 && end <= INT32_MAX) {
            found = (EventGap){(int64_t)fmin(fmax(json_number_at(gap, "first"), (double)index), end), (int64_t)end};
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return found;
}

json_t *record_create(const DataSet *data, const TpcSettings *settings, const TpcTracker *tracker) {
    const TpcTrackerOptions options = tpc_tracker_options(tracker);
    const bool rtc = options.rtc.enabled || options.rtc.source || options.rtc.cache || options.rtc.fast_math;
    char device[256] = "";
    tpc_device_name(options.backend, options.device, device, sizeof device);
    json_t *record = json_pack("{si si ss}", "format", RECORD_FORMAT, SETTINGS_FORMAT_KEY, SETTINGS_FORMAT, "version",
                               tpc_version());
    const bool has_origin = json_object_update_new(record, describe_origin(options.backend)) == 0;
    json_t *rest =
        json_pack("{ss so si sb sb so so so so so ss s[]}", "backend", tpc_backend_name(options.backend), "device",
                  json_text(device), "threads", options.threads, "rtc", rtc, "fast_math", options.rtc.fast_math,
                  "dataset", json_text(data->path.text), "dataset_id", json_hash(dataset_identity(data)), "detector",
                  describe_detector(&data->detector), "calibration_id",
                  json_hash(tpc_calibration_hash(&data->detector)), "settings", describe_settings(settings),
                  "cluster_rules", tpc_cluster_rules_name(tpc_cluster_rules(&data->detector, settings)), "events");
    if (json_object_update_new(record, rest) == 0 && has_origin && record_gaps(record, data) &&
        record_collision_times(record, &data->collision_times))
        return record;
    json_decref(record);
    return NULL;
}

/* Adds some thousands of the elements to a hash. */
static uint64_t hash_sample(uint64_t hash, const void *elements, uint64_t count, size_t size) {
    enum { SAMPLES = 4096 };
    for (uint64_t i = 0; i < count; i += count / SAMPLES + 1)
        hash = tpc_hash_bytes(hash, (const char *)elements + i * size, size);
    return hash;
}

/* Tells events apart without a pass over all their input. */
static uint64_t event_identity(const TpcEvent *event) {
    enum { PIECE = 256 }; /* bytes: more than a page's header */
    uint64_t hash = 0, pages = 0;
    switch (event->input) {
    case TPC_INPUT_PAGES:
        for (int stream = 0; stream < TPC_STREAMS; stream++) pages += event->pages.stream_pages[stream];
        hash = tpc_hash_bytes(0, event->pages.stream_pages, sizeof event->pages.stream_pages);
        return hash_sample(hash, event->pages.bytes, pages * TPC_PAGE_BYTES / PIECE, PIECE);
    case TPC_INPUT_DIGITS:
        hash = tpc_hash_bytes(0, event->digits.count, sizeof event->digits.count);
        for (int sector = 0; sector < TPC_SECTORS; sector++)
            hash = hash_sample(hash, event->digits.at[sector], event->digits.count[sector], sizeof(TpcDigit));
        return hash;
    case TPC_INPUT_COMPRESSED: return hash_sample(0, event->compressed.bytes, event->compressed.size / PIECE, PIECE);
    default:
        hash = tpc_hash_bytes(0, event->plane_start, sizeof event->plane_start);
        return hash_sample(hash, event->clusters, event->plane_start[TPC_PLANES], sizeof(TpcCluster));
    }
}

/* Each run of an event has the same notes, which are listed once. */
static bool record_notes(json_t *entry, const TpcNote *notes, int count) {
    if (count && !json_object_get(entry, "notes") && json_object_set_new(entry, "notes", json_array()) != 0)
        return false;
    json_t *list = json_object_get(entry, "notes");
    for (const TpcNote *note = notes; note < notes + count; note++) {
        bool listed = false;
        for (size_t i = 0; i < json_array_size(list); i++)
            listed |= !strcmp(json_text_at(json_array_get(list, i), "what"), note->what);
        if (!listed &&
            json_array_append_new(list, json_pack("{ss sI sI}", "what", note->what, "count", (json_int_t)note->count,
                                                  "offset", (json_int_t)note->offset)) != 0)
            return false;
    }
    return true;
}

static bool record_truth(json_t *entry, const Truth *truth) {
    return !truth->particle_count || json_object_set_new(entry, "truth",
                                                         json_pack("{sb sb}", "particles", truth->particles != NULL,
                                                                   "wide_labels", truth->wide_labels)) == 0;
}

json_t *record_event(const Event *event) {
    json_t *entry = json_pack("{si sI so si si ss si s[] s[]}", "index", event->index, "clusters",
                              (json_int_t)event_clusters(event), "input_id", json_hash(event_identity(&event->tpc)),
                              "tracks", 0, "hits", 0, "hash", "", "peak_bytes", 0, "wall_ms", "kernels");
    if (record_notes(entry, event->notes, event->note_count) && record_truth(entry, &event->truth)) return entry;
    json_decref(entry);
    return NULL;
}

static json_t *kernel_entry(json_t *kernels, const TpcKernelTime *time) {
    size_t i;
    json_t *kernel;
    json_array_foreach (kernels, i, kernel) {
        if (strcmp(json_text_at(kernel, "name"), time->name) == 0 &&
            strcmp(json_text_at(kernel, "stage"), time->stage) == 0)
            return kernel;
    }
    kernel = json_pack("{ss ss sI s[]}", "name", time->name, "stage", time->stage, "launches",
                       (json_int_t)time->launches, "ms");
    return json_array_append_new(kernels, kernel) == 0 ? kernel : NULL;
}

/* A kernel that a run did not launch took no time in it. */
static bool pad_with_zeros(json_t *samples, size_t count) {
    while (json_array_size(samples) < count)
        if (json_array_append_new(samples, json_real(0)) != 0) return false;
    return true;
}

static bool record_compressed(json_t *entry, const TpcResult *result) {
    const TpcCompressed *compressed = &result->compressed;
    if (!compressed->size) return true;
    const BlockHead head = block_head(compressed->bytes);
    return json_object_set_new(entry, "compressed",
                               json_pack("{sI sI sI sI}", "bytes", (json_int_t)compressed->size, "chains",
                                         (json_int_t)head.strands, "attached", (json_int_t)head.attached, "removed",
                                         (json_int_t)result->removed_clusters)) == 0;
}

/* Appends to the list `key`, which is begun if need be, as the sample after the `earlier` ones. */
static bool add_sample(json_t *object, const char *key, size_t earlier, double ms) {
    if (!json_object_get(object, key) && json_object_set_new(object, key, json_array()) != 0) return false;
    json_t *samples = json_object_get(object, key);
    return pad_with_zeros(samples, earlier) && json_array_append_new(samples, json_real(rounded(ms))) == 0;
}

bool record_add_run(json_t *entry, const TpcResult *result) {
    json_t *kernels = json_object_get(entry, "kernels");
    const size_t earlier = json_array_size(json_object_get(entry, "wall_ms"));
    const bool has_cpu = result->cpu_ms > 0;
    bool ok = add_sample(entry, "wall_ms", earlier, result->wall_ms) &&
              (!has_cpu || add_sample(entry, "cpu_ms", earlier, result->cpu_ms));
    for (const TpcKernelTime *time = result->kernels; ok && time < result->kernels + result->kernel_count; time++) {
        json_t *kernel = kernel_entry(kernels, time);
        ok = add_sample(kernel, "ms", earlier, time->ms) &&
             (!has_cpu || add_sample(kernel, "cpu_ms", earlier, time->cpu_ms));
    }
    for (size_t i = 0; ok && i < json_array_size(kernels); i++) {
        const json_t *kernel = json_array_get(kernels, i);
        ok = pad_with_zeros(json_object_get(kernel, "ms"), earlier + 1) &&
             (!has_cpu || pad_with_zeros(json_object_get(kernel, "cpu_ms"), earlier + 1));
    }
    json_integer_set(json_object_get(entry, "clusters"), result->cluster_count);
    ok = ok && record_notes(entry, result->notes, result->note_count) && record_compressed(entry, result);
    if ((double)result->peak_bytes > json_number_at(entry, "peak_bytes"))
        json_integer_set(json_object_get(entry, "peak_bytes"), (json_int_t)result->peak_bytes);
    if ((double)result->reserved_bytes > json_number_at(entry, "reserved_bytes"))
        ok = ok && json_object_set_new(entry, "reserved_bytes", json_integer((json_int_t)result->reserved_bytes)) == 0;
    return ok;
}

bool record_add_tracks(json_t *entry, const TpcTracks *tracks) {
    json_integer_set(json_object_get(entry, "tracks"), (json_int_t)tracks->count);
    json_integer_set(json_object_get(entry, "hits"), (json_int_t)tracks->hit_count);
    return json_object_set_new(entry, "hash", json_hash(tpc_tracks_hash(tracks))) == 0;
}

static bool are_times(const json_t *samples, size_t count) {
    for (size_t i = 0; i < json_array_size(samples); i++)
        if (!json_is_number(json_array_get(samples, i))) return false;
    return count > 0 && json_array_size(samples) == count;
}

static bool is_event(const json_t *entry) {
    const json_t *wall = json_object_get(entry, "wall_ms"), *kernels = json_object_get(entry, "kernels");
    const double index = json_number_at(entry, "index");
    bool ok = json_is_number(json_object_get(entry, "index")) && index == floor(index) && index >= 0 &&
              index < INT32_MAX && json_is_array(kernels) && are_times(wall, json_array_size(wall));
    for (size_t i = 0; ok && i < json_array_size(kernels); i++)
        ok = are_times(json_object_get(json_array_get(kernels, i), "ms"), json_array_size(wall));
    return ok;
}

static bool check_record(const json_t *record, const char *path, TpcError *error) {
    const json_t *events = json_object_get(record, "events");
    if (json_number_at(record, "format") != RECORD_FORMAT || !json_is_array(events))
        return tpc_fail(error, TPC_BAD_INPUT, "%s is not a run record of format %d; a newer tpctrack may read it", path,
                        RECORD_FORMAT);
    for (size_t i = 0; i < json_array_size(events); i++)
        if (!is_event(json_array_get(events, i)))
            return tpc_fail(error, TPC_BAD_INPUT, "%s: entry %zu of 'events' lacks its index or a time for each run",
                            path, i);
    return true;
}

json_t *record_read(const char *folder, TpcError *error) {
    const String path = path_join(folder, RECORD_FILE);
    char *text = text_read(path.text, error);
    if (!text) return NULL;
    json_error_t fault;
    json_t *record = json_loads(text, 0, &fault);
    free(text);
    if (record ? check_record(record, path.text, error) &&
                     record_fits(migrate_json(record, json_object_get(record, "settings")), error)
               : text_fail(path.text, (uint64_t)fault.line, error, "%s", fault.text))
        return record;
    json_decref(record);
    return NULL;
}
