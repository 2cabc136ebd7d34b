/* Finds the first stage that differs, in it the first object, and in that the first field. Values are compared bit
 * for bit. An array whose field starts with hit_ has a row for each hit, and its object is the hit's track. */
#include "qa/stages.h"

#include <inttypes.h>
#include <string.h>

#include "io/npz/npz.h"
#include "qa/compare/run_folder.h"
#include "qa/sums.h"

/* A track file's arrays have no stage in their names. */
static const struct {
    const char *prefix, *name, *object;
} STAGES[] = {{"clusters.", "clusters", "cluster"},
              {"links.", "links", "cluster"},
              {"seeds.", "seeds", "seed"},
              {"sector_tracks.", "sector tracks", "sector track"},
              {"merge_links.", "merge links", "pair"},
              {"components.", "components", "sector track"},
              {"collected.", "collected tracks", "collected track"},
              {"candidates.", "candidates", "candidate"},
              {"fit.", "fit", "track"},
              {"", "fit", "track"},
              {"leg_links.", "leg links", "pair"},
              {"survivors.", "survivors", "collected track"},
              {"owners.", "owners", "cluster"}};
enum { STAGE_COUNT = sizeof STAGES / sizeof *STAGES };

typedef struct {
    bool found;
    uint64_t object;
    String field, values[2];
} Difference;

static const char *field_of(const NpzArray *array) {
    const char *dot = strchr(array->name, '.');
    return dot ? dot + 1 : array->name;
}

static bool in_stage(const NpzArray *array, const char *prefix) {
    const size_t length = (size_t)(field_of(array) - array->name);
    return length == strlen(prefix) && !strncmp(array->name, prefix, length) && strcmp(array->name, "format") != 0;
}

static String value_text(const NpzArray *array, uint64_t index) {
    if (index >= array->rows * array->width) return string_format("absent");
    if (!strcmp(array->type, "f4")) return string_format("%.9g", ((const float *)array->data)[index]);
    if (!strcmp(array->type, "f8")) return string_format("%.17g", ((const double *)array->data)[index]);
    const size_t bytes = npz_row_bytes(array) / array->width;
    const uint8_t *value = (const uint8_t *)array->data + index * bytes;
    uint64_t bits = array->type[0] == 'i' && value[bytes - 1] & 0x80 ? UINT64_MAX : 0;
    memcpy(&bits, value, bytes < sizeof bits ? bytes : sizeof bits);
    if (array->type[0] == 'i') return string_format("%" PRId64, (int64_t)bits);
    return bytes == sizeof(uint32_t) && bits == TPC_NONE ? string_format("none") : string_format("%" PRIu64, bits);
}

/* The index of the first value that differs, or that only one of them has; UINT64_MAX if there is none. */
static uint64_t first_unequal(const NpzArray *a, const NpzArray *b) {
    const uint64_t values = (a->rows < b->rows ? a->rows : b->rows) * a->width;
    const size_t bytes = values ? npz_row_bytes(a) / a->width : 1;
    const uint8_t *first = a->data, *second = b->data;
    uint64_t at = values && memcmp(first, second, values * bytes) != 0 ? 0 : values * bytes;
    while (at < values * bytes && first[at] == second[at]) at++;
    return at < values * bytes || a->rows != b->rows ? at / bytes : UINT64_MAX;
}

static String field_text(const NpzArray *array, uint64_t column) {
    static const char *const parameters[] = {"y", "z", "snp", "tgl", "q/pT"};
    if (array->width == 5) return string_format("%s[%s]", field_of(array), parameters[column]);
    return array->width == 1 ? string_format("%s", field_of(array))
                             : string_format("%s[%" PRIu64 "]", field_of(array), column);
}

static String hit_count_text(const NpzArray *offsets, uint64_t track) {
    const uint64_t *offset = offsets->data;
    return track + 1 < offsets->rows ? string_format("%" PRIu64, offset[track + 1] - offset[track])
                                     : string_format("absent");
}

/* `offsets` are the hit offsets of a's stage, or NULL. */
static Difference compare_arrays(const NpzArray *a, const NpzArray *b, const NpzArray *offsets) {
    if (!b || strcmp(a->type, b->type) != 0 || a->width != b->width)
        return (Difference){true,
                            0,
                            string_format("%s", field_of(a)),
                            {string_format("present"), string_format(b ? "of another type" : "absent")}};
    const uint64_t index = first_unequal(a, b);
    if (index == UINT64_MAX) return (Difference){0};
    const uint64_t row = index / a->width;
    if (a == offsets && row > 0)
        return (Difference){
            true, row - 1, string_format("number of hits"), {hit_count_text(a, row - 1), hit_count_text(b, row - 1)}};
    Difference difference = {true, row, field_text(a, index % a->width), {value_text(a, index), value_text(b, index)}};
    if (!offsets || a == offsets || strncmp(field_of(a), "hit_", strlen("hit_")) != 0) return difference;
    const uint64_t *offset = offsets->data;
    uint64_t track = 0;
    while (track + 1 < offsets->rows && offset[track + 1] <= row) track++;
    difference.object = track;
    difference.field = string_format("%s of its hit %" PRIu64, difference.field.text, row - offset[track]);
    return difference;
}

/* Within a track, its hits come before what was fitted to them. */
static Difference compare_stage(const Npz files[2], const char *prefix) {
    const NpzArray *offsets = npz_find(&files[0], string_format("%shit_offset", prefix).text);
    if (offsets && (strcmp(offsets->type, "u8") != 0 || offsets->width != 1 || !offsets->rows)) offsets = NULL;
    Difference first = {0};
    for (int hits = 1; hits >= 0; hits--)
        for (const NpzArray *a = files[0].arrays; a < files[0].arrays + files[0].count; a++) {
            if (!in_stage(a, prefix) || hits != (a == offsets || !strcmp(field_of(a), "hit_cluster"))) continue;
            const Difference next = compare_arrays(a, npz_find(&files[1], a->name), offsets);
            if (next.found && (!first.found || next.object < first.object)) first = next;
        }
    for (const NpzArray *b = files[1].arrays; !first.found && b < files[1].arrays + files[1].count; b++)
        if (in_stage(b, prefix) && !npz_find(&files[0], b->name))
            first = (Difference){
                true, 0, string_format("%s", field_of(b)), {string_format("absent"), string_format("present")}};
    return first;
}

static bool print_first(const Npz files[2], int event, FILE *file) {
    int differing = 0;
    for (int i = 0; i < STAGE_COUNT; i++) {
        const Difference difference = compare_stage(files, STAGES[i].prefix);
        if (!difference.found) continue;
        if (differing == 0)
            fprintf(file, "event %d, stage %s, %s %" PRIu64 ", %s: %s in A, %s in B\n", event, STAGES[i].name,
                    STAGES[i].object, difference.object, difference.field.text, difference.values[0].text,
                    difference.values[1].text);
        else
            fprintf(file, "%s%s", differing == 1 ? "  later stages that differ: " : ", ", STAGES[i].name);
        differing++;
    }
    if (differing > 1) fputc('\n', file);
    return differing;
}

typedef enum { DEPTH_HASH, DEPTH_TRACKS, DEPTH_STAGES } Depth;

typedef struct {
    const char *folders[2];
    const json_t *records[2];
    FILE *file;
    Depth depth; /* the least that any event was compared by */
    bool different;
} Diff;

static String event_file(const char *folder, int event, Depth depth) {
    return depth == DEPTH_STAGES ? stages_path(folder, event) : string_format("%s/tracks.%d.npz", folder, event);
}

static bool both_have(const Diff *diff, int event, Depth depth) {
    return record_lists_file(diff->records[0], event_file(diff->folders[0], event, depth).text) &&
           record_lists_file(diff->records[1], event_file(diff->folders[1], event, depth).text);
}

static bool read_file(const char *path, Npz *file, TpcError *error) {
    if (!npz_read(path, file, error)) return false;
    const NpzArray *format = npz_find(file, "format");
    return !format || !strcmp(value_text(format, 0).text, string_format("%d", STAGES_FORMAT).text) ||
           tpc_fail(error, TPC_BAD_INPUT, "%s is not of format %d, the one that this version reads", path,
                    STAGES_FORMAT);
}

static bool diff_event(Diff *diff, int event, const json_t *a, const json_t *b, TpcError *error) {
    Depth depth = DEPTH_STAGES;
    while (depth != DEPTH_HASH && !both_have(diff, event, depth)) depth--;
    if (depth < diff->depth) diff->depth = depth;
    Npz files[2] = {0};
    bool ok = true;
    for (int i = 0; ok && depth != DEPTH_HASH && i < 2; i++)
        ok = read_file(event_file(diff->folders[i], event, depth).text, &files[i], error);
    const double clusters[2] = {json_number_at(a, "clusters"), json_number_at(b, "clusters")};
    if (ok && depth != DEPTH_STAGES && clusters[0] != clusters[1]) {
        fprintf(diff->file, "event %d, stage clusters, their number: %.0f in A, %.0f in B\n", event, clusters[0],
                clusters[1]);
        diff->different = true;
    } else if (ok && depth != DEPTH_HASH && print_first(files, event, diff->file)) {
        diff->different = true;
    } else if (ok && strcmp(json_text_at(a, "hash"), json_text_at(b, "hash")) != 0) {
        fprintf(diff->file, "event %d: the tracks' hashes differ\n", event);
        diff->different = true;
    }
    npz_free(&files[0]);
    npz_free(&files[1]);
    return ok;
}

/* From the same pages or digits, two runs may find different clusters. That is the first stage, not the input. */
static bool print_other_input(Diff *diff, int event, const json_t *a, const json_t *b) {
    if (entries_share_input(a, b)) return false;
    fprintf(diff->file, "event %d, input: the clusters differ (%.0f in A, %.0f in B)\n", event,
            json_number_at(a, "clusters"), json_number_at(b, "clusters"));
    return diff->different = true;
}

/* Those that only one run left out are a difference. */
static void print_left_out(const Diff *diff) {
    size_t i;
    const json_t *failure;
    json_array_foreach (json_object_get(diff->records[0], "failed"), i, failure) {
        const double index = json_number_at(failure, "index");
        if (!record_find_event(diff->records[1], index))
            fprintf(diff->file, "event %.0f is not compared: neither run tracked it\n", index);
    }
}

static bool diff_events(Diff *diff, TpcError *error) {
    const json_t *events[2] = {json_object_get(diff->records[0], "events"),
                               json_object_get(diff->records[1], "events")};
    if (!json_array_size(events[0]) && !json_array_size(events[1]))
        return tpc_fail(error, TPC_BAD_INPUT, "there is nothing to compare: neither run tracked an event");
    print_left_out(diff);
    for (int side = 0; side < 2; side++)
        for (size_t i = 0; i < json_array_size(events[side]); i++) {
            const json_t *own = json_array_get(events[side], i);
            const int index = (int)json_number_at(own, "index");
            const json_t *other = record_find_event(diff->records[!side], index);
            if (!other) {
                fprintf(diff->file, "event %d is only in %c\n", index, 'A' + side);
                diff->different = true;
            } else if (side == 0 && !print_other_input(diff, index, own, other) &&
                       !diff_event(diff, index, own, other, error)) {
                return false;
            }
        }
    return true;
}

bool stages_diff(const char *first, const char *second, FILE *file, bool *different, TpcError *error) {
    static const char *const compared[] = {"the tracks' hashes", "the track files", "any stage"};
    json_t *a = record_read(first, error), *b = a ? record_read(second, error) : NULL;
    Diff diff = {.folders = {first, second}, .records = {a, b}, .file = file, .depth = DEPTH_STAGES};
    const bool ok = b && diff_events(&diff, error);
    if (ok && !diff.different) fprintf(file, "No difference in %s.\n", compared[diff.depth]);
    if (ok && diff.different && diff.depth != DEPTH_STAGES)
        fputs("Run both with --dump-stages to see the stage where it begins.\n", file);
    json_decref(a);
    json_decref(b);
    *different = diff.different;
    return ok;
}
