#include "io/npz/track_file.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"

void track_arrays(const TpcTracks *tracks, const char *prefix, NpzArray arrays[TRACK_ARRAY_COUNT]) {
    static const uint64_t no_hits = 0;
    NpzArray *next = arrays;
#define DESCRIBE(array, type, width)                                                                                   \
    *next = NPZ_ARRAY("", type, rows, width, tracks->array);                                                           \
    snprintf(next++->name, sizeof next->name, "%s%s", prefix, #array);
    uint64_t rows = tracks->count + 1;
    DESCRIBE(hit_offset, uint64_t, 1)
    rows = tracks->count;
    TPC_TRACK_ARRAYS(DESCRIBE)
    rows = tracks->hit_count;
    TPC_HIT_ARRAYS(DESCRIBE)
#undef DESCRIBE
    if (!tracks->hit_offset) arrays[0].data = &no_hits;
}

int track_optional_arrays(const TpcTracks *tracks, NpzArray arrays[OPTIONAL_ARRAY_COUNT]) {
    int count = 0;
#define DESCRIBE_IF_THERE(array, type, width)                                                                          \
    if (tracks->array) arrays[count++] = NPZ_ARRAY(#array, type, tracks->count, width, tracks->array);
    TPC_OPTIONAL_ARRAYS(DESCRIBE_IF_THERE)
#undef DESCRIBE_IF_THERE
    return count;
}

bool tracks_as_stored(TpcTracks *tracks, const Event *event, uint32_t **translated, TpcError *error) {
    *translated = NULL;
    if (!event || !event->file_index) return true;
    *translated = allocate_array(tracks->hit_count, sizeof **translated, "the hits", error);
    if (!*translated) return false;
    for (uint64_t i = 0; i < tracks->hit_count; i++) (*translated)[i] = event->file_index[tracks->hit_cluster[i]];
    tracks->hit_cluster = *translated;
    return true;
}

bool track_file_write(const char *path, const TpcTracks *tracks, const Event *event, TpcError *error) {
    TpcTracks stored = *tracks;
    uint32_t *translated;
    if (!tracks_as_stored(&stored, event, &translated, error)) return false;
    const int32_t format = TRACK_FILE_FORMAT;
    NpzArray arrays[1 + TRACK_ARRAY_COUNT + OPTIONAL_ARRAY_COUNT] = {NPZ_ARRAY("format", int32_t, 1, 1, &format)};
    track_arrays(&stored, "", arrays + 1);
    const int count = 1 + TRACK_ARRAY_COUNT + track_optional_arrays(tracks, arrays + 1 + TRACK_ARRAY_COUNT);
    const bool ok = npz_write(path, arrays, count, error);
    free(translated);
    return ok;
}

static bool is_required(const char *name) {
    static const char *const names[] = {"x", "alpha", "param", "time0", "hit_offset", "hit_cluster", "hit_state"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0) return true;
    return false;
}

/* False if the type cannot hold the value. */
static bool store_value(const NpzArray *wanted, void *values, uint64_t index, double value) {
    const int size = wanted->type[1] - '0';
    if (wanted->type[0] == 'f') {
        if (!(fabs(value) <= FLT_MAX)) return false;
        ((float *)values)[index] = (float)value;
        return true;
    }
    const bool is_signed = wanted->type[0] == 'i';
    const double end = ldexp(1, size == 8 ? 63 : 8 * size - is_signed);
    if (!(value >= (is_signed ? -end : 0) && value < end) || value != floor(value)) return false;
    const int64_t whole = (int64_t)value;
    memcpy((char *)values + index * size, &whole, (size_t)size);
    return true;
}

/* NumPy changes types at the slightest touch, so any type will do whose values fit. */
static void *load_array(const Npz *archive, const char *path, NpzArray wanted, TpcError *error) {
    const NpzArray *found = npz_find(archive, wanted.name);
    if (found && (found->rows != wanted.rows || found->width != wanted.width)) {
        tpc_fail(error, TPC_BAD_INPUT, "%s: '%s' has %" PRIu64 " rows of %" PRIu32 ", not %" PRIu64 " of %" PRIu32,
                 path, wanted.name, found->rows, found->width, wanted.rows, wanted.width);
        return NULL;
    }
    if (!found && is_required(wanted.name)) {
        tpc_fail(error, TPC_BAD_INPUT, "%s is not a track file: it has no array '%s'", path, wanted.name);
        return NULL;
    }
    void *values = allocate_array(wanted.rows, npz_row_bytes(&wanted), "the tracks", error);
    for (uint64_t i = 0; values && found && i < wanted.rows * wanted.width; i++) {
        if (store_value(&wanted, values, i, npz_value(found, i))) continue;
        tpc_fail(error, TPC_BAD_INPUT, "%s: row %" PRIu64 " of '%s' cannot hold %g", path, i / wanted.width,
                 wanted.name, npz_value(found, i));
        free(values);
        return NULL;
    }
    return values;
}

static uint64_t rows_of(const Npz *archive, const char *name) {
    const NpzArray *array = npz_find(archive, name);
    return array ? array->rows : 0;
}

static bool load_tracks(const Npz *archive, const char *path, TpcTracks *tracks, TpcError *error) {
    const NpzArray *format = npz_find(archive, "format");
    if (format && (format->rows != 1 || npz_value(format, 0) != TRACK_FILE_FORMAT))
        return tpc_fail(error, TPC_BAD_INPUT, "%s is not a track file of format %d; a newer tpctrack may read it", path,
                        TRACK_FILE_FORMAT);
    tracks->count = rows_of(archive, "x");
    tracks->hit_count = rows_of(archive, "hit_cluster");
    bool ok = true;
#define LOAD(array, type, width)                                                                                       \
    tracks->array = ok ? load_array(archive, path, NPZ_ARRAY(#array, type, rows, width, NULL), error) : NULL;          \
    ok = tracks->array;
    uint64_t rows = tracks->count;
    TPC_TRACK_ARRAYS(LOAD)
    if (npz_find(archive, "trd_trigger")) {
        TPC_TRD_ARRAYS(LOAD)
    }
    if (npz_find(archive, "dedx_samples")) {
        TPC_DEDX_ARRAYS(LOAD)
    }
    if (npz_find(archive, "side")) {
        TPC_HYPOTHESIS_ARRAYS(LOAD)
    }
    rows = tracks->hit_count;
    TPC_HIT_ARRAYS(LOAD)
    rows = tracks->count + 1;
    LOAD(hit_offset, uint64_t, 1)
#undef LOAD
    return ok;
}

static bool check_offsets(const char *path, const TpcTracks *tracks, TpcError *error) {
    bool rising = tracks->hit_offset[0] == 0 && tracks->hit_offset[tracks->count] == tracks->hit_count;
    for (uint64_t i = 0; i < tracks->count; i++) rising &= tracks->hit_offset[i] <= tracks->hit_offset[i + 1];
    return rising || tpc_fail(error, TPC_BAD_INPUT, "%s: 'hit_offset' must rise from 0 to the number of hits", path);
}

static bool translate_hits(const char *path, const Event *event, TpcTracks *tracks, TpcError *error) {
    const uint32_t kept = event_clusters(event), in_file = kept + event->dropped;
    uint32_t *index_after = NULL; /* by index in the file: 1 + the index in memory, or 0 for a dropped cluster */
    if (event->file_index) {
        index_after = allocate_array(in_file, sizeof *index_after, "the hits", error);
        if (!index_after) return false;
        for (uint32_t i = 0; i < kept; i++) index_after[event->file_index[i]] = i + 1;
    }
    bool ok = true;
    for (uint64_t i = 0; ok && i < tracks->hit_count; i++) {
        const uint32_t cluster = tracks->hit_cluster[i];
        if (cluster >= in_file || (index_after && !index_after[cluster]))
            ok = tpc_fail(error, TPC_BAD_INPUT,
                          "%s: hit %" PRIu64 " names cluster %" PRIu32 ", which event %d does not have: are these "
                          "tracks from another event?",
                          path, i, cluster, event->index);
        else if (index_after)
            tracks->hit_cluster[i] = index_after[cluster] - 1;
    }
    free(index_after);
    return ok;
}

/* Users keep arrays of their own in track files, of any type and shape. */
static bool is_ours(const char *member) {
#define NAME(array, type, width) #array,
    static const char *const names[] = {"format", "hit_offset",
                                        TPC_TRACK_ARRAYS(NAME) TPC_HIT_ARRAYS(NAME) TPC_OPTIONAL_ARRAYS(NAME)};
#undef NAME
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(member, names[i]) == 0 || strcmp(member, string_format("%s.npy", names[i]).text) == 0) return true;
    return false;
}

bool track_file_read(const char *path, const Event *event, TpcTracks *tracks, TpcError *error) {
    *tracks = (TpcTracks){0};
    Npz archive;
    if (!npz_read_some(path, is_ours, &archive, error)) return false;
    const bool ok = load_tracks(&archive, path, tracks, error) && check_offsets(path, tracks, error) &&
                    (!event || translate_hits(path, event, tracks, error));
    npz_free(&archive);
    if (!ok) track_file_free(tracks);
    return ok;
}

void track_file_free(TpcTracks *tracks) {
#define FREE(array, type, width) free(tracks->array);
    TPC_TRACK_ARRAYS(FREE)
    TPC_HIT_ARRAYS(FREE)
    TPC_OPTIONAL_ARRAYS(FREE)
#undef FREE
    free(tracks->hit_offset);
    *tracks = (TpcTracks){0};
}
