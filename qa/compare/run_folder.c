#include "qa/compare/run_folder.h"

#include <dirent.h>
#include <math.h>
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
    return first == second || json_same(first, second);
}

bool records_differ_in_truth(const json_t *a, const json_t *b) {
    size_t i;
    const json_t *event;
    json_array_foreach (json_object_get(a, "events"), i, event) {
        const json_t *ours = json_object_get(event, "truth");
        const json_t *theirs = json_object_get(record_find_event(b, json_number_at(event, "index")), "truth");
        if (ours && theirs && !json_equal(ours, theirs)) return true;
    }
    return false;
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

bool entries_share_input(const json_t *a, const json_t *b) {
    return records_share(a, b, "input_id") && (json_object_get(a, "input_id") || records_share(a, b, "clusters"));
}

bool records_share_data(const json_t *a, const json_t *b) {
    const json_t *first = json_object_get(a, "events"), *second = json_object_get(b, "events");
    for (size_t i = 0; i < json_array_size(first); i++)
        if (!entries_share_input(json_array_get(first, i), json_array_get(second, i))) return false;
    return records_share_events(a, b, "index");
}

size_t record_event_count(const json_t *record) { return json_array_size(json_object_get(record, "events")); }

int record_event_index(const json_t *record, size_t place) {
    return (int)json_number_at(json_array_get(json_object_get(record, "events"), place), "index");
}

/* A record's events are in the order of their indices. */
const json_t *record_find_event(const json_t *record, double index) {
    size_t low = 0, high = record_event_count(record);
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (record_event_index(record, middle) == index)
            return json_array_get(json_object_get(record, "events"), middle);
        if (record_event_index(record, middle) < index)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

/* Whether they have events in common, and agree on those. */
static bool records_overlap(const json_t *a, const json_t *b) {
    bool any = false;
    size_t i;
    const json_t *event;
    json_array_foreach (json_object_get(a, "events"), i, event) {
        const json_t *twin = record_find_event(b, json_number_at(event, "index"));
        if (twin && !entries_share_input(event, twin)) return false;
        any |= twin != NULL;
    }
    return any;
}

/* `absent` is an object, so that each index is kept once, with its first cause. */
static bool note_absence(json_t *absent, const json_t *record, double index, const char *cause) {
    const String key = string_format("%.0f", index);
    return record_find_event(record, index) || json_object_get(absent, key.text) ||
           json_object_set_new(absent, key.text, json_pack("{sf so}", "index", index, "cause", json_text(cause))) == 0;
}

json_t *record_absent_events(const json_t *record, const json_t *base) {
    enum { MOST_GAPS_NAMED = 1000 }; /* a record can claim any number of events */
    json_t *absent = json_object(), *list = json_array(), *entry;
    bool ok = absent && list;
    size_t i;
    json_array_foreach (json_object_get(record, "failed"), i, entry) {
        ok = ok && note_absence(absent, record, json_number_at(entry, "index"),
                                string_format("failed: %s", json_text_at(entry, "cause")).text);
    }
    const double asked = json_object_get(record, "shard") ? 0 : json_number_at(record, "count");
    int64_t index = (int64_t)fmin(fmax(json_number_at(record, "first"), 0), INT32_MAX);
    const double end = (double)index + asked;
    for (i = 0; ok && (double)index < end && i < record_event_count(record) + MOST_GAPS_NAMED; i++) {
        ok = note_absence(absent, record, (double)index, "missing: the run was asked for it");
        const EventGap gap = record_gap_from(record, ++index);
        if (gap.first == index) index = gap.end;
    }
    const size_t in_base = records_overlap(record, base) ? record_event_count(base) : 0;
    for (i = 0; ok && i < in_base; i++)
        ok = note_absence(absent, record, record_event_index(base, i), "missing: the base has it");
    const char *key;
    json_object_foreach (absent, key, entry) ok = ok && json_array_append(list, entry) == 0;
    json_decref(absent);
    if (ok) return list;
    json_decref(list);
    return NULL;
}

static bool add_round(RunFolder *folder, const char *round, TpcError *error) {
    json_t *record = record_read(round, error);
    if (!record) return false;
    if (json_array_append_new(folder->records, record) != 0)
        return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to read %s", round);
    const json_t *first = folder->record ? folder->record : record;
    if (!records_share_device(first, record) || !records_share_data(first, record) ||
        !records_share(first, record, "settings") || !records_share(first, record, "commit"))
        return tpc_fail(error, TPC_BAD_INPUT,
                        "%s and %s are not rounds of one benchmark: commit, device, data or settings differ",
                        folder->main.text, round);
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

/* A process that has the machine to itself waits for no core, and its runs take the same time. */
static bool is_disturbed(const Timings *wall, const Timings *cpu) {
    const double most_waiting = 0.05, most_spread = 0.025;
    return (cpu->samples && wall->total.median > (1 + most_waiting) * cpu->total.median) ||
           timing_spread(&wall->total, wall->samples) > most_spread * wall->total.median;
}

bool run_folder_read(RunFolder *folder, const char *path, TpcError *error) {
    *folder = (RunFolder){.path = path, .records = json_array()};
    const bool single = path_exists(path_join(path, RECORD_FILE).text);
    Timings *wall = &folder->timings[WALL_CLOCK], *cpu = &folder->timings[CPU_CLOCK];
    if (!(single ? add_round(folder, path, error) : add_rounds(folder, error)) ||
        !timings_read(wall, folder->records, WALL_CLOCK, error) ||
        !timings_read(cpu, folder->records, CPU_CLOCK, error))
        return false;
    wall->lone_and_disturbed = cpu->lone_and_disturbed = wall->rounds == 1 && is_disturbed(wall, cpu);
    return true;
}

Clock common_clock(const RunFolder *a, const RunFolder *b) {
    return a->timings[CPU_CLOCK].samples && b->timings[CPU_CLOCK].samples ? CPU_CLOCK : WALL_CLOCK;
}

void run_folder_free(RunFolder *folder) {
    for (Clock clock = 0; clock < CLOCKS; clock++) timings_free(&folder->timings[clock]);
    json_decref(folder->records);
    json_decref(folder->figures);
    *folder = (RunFolder){0};
}
