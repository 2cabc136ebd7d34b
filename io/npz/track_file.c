#include "io/npz/track_file.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"
#include "tpctrack_host.h"

NpzArray track_array(const TpcTracks *tracks, const TpcTrackArray *array, const char *prefix) {
    static const uint64_t no_hits = 0;
    NpzArray described = {
        .rows = tpc_array_rows(tracks, array), .width = array->width, .data = tpc_array_values(tracks, array)};
    snprintf(described.name, sizeof described.name, "%s%s", prefix, array->name);
    memcpy(described.type, array->type, sizeof described.type);
    if (array->per == TPC_PER_BOUND && !described.data) described.data = &no_hits;
    return described;
}

bool tracks_have(const TpcTracks *tracks, const TpcTrackArray *array) {
    return array->presence != TPC_WITH_TRD || tracks->trd_trigger;
}

int track_arrays_per(const TpcTracks *tracks, TpcPer per, NpzArray *arrays) {
    int count = 0;
    TPC_EACH_TRACK_ARRAY (array)
        if (array->per == per && tracks_have(tracks, array)) arrays[count++] = track_array(tracks, array, "");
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
    NpzArray arrays[1 + TPC_TRACK_ARRAY_COUNT] = {NPZ_ARRAY("format", int32_t, 1, 1, &format)};
    int count = 1;
    TPC_EACH_TRACK_ARRAY (array)
        if (tracks_have(&stored, array)) arrays[count++] = track_array(&stored, array, "");
    const bool ok = npz_write(path, arrays, count, error);
    free(translated);
    return ok;
}

/* False if the type cannot hold the value. */
static bool store_value(const TpcTrackArray *wanted, void *values, uint64_t index, double value) {
    const int size = wanted->type[1] - '0';
    if (wanted->type[0] == 'f') {
        if (fabs(value) > FLT_MAX) return false;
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
static bool load_array(const Npz *archive, const char *path, const TpcTrackArray *array, TpcTracks *tracks,
                       TpcError *error) {
    const uint64_t rows = tpc_array_rows(tracks, array);
    const NpzArray *found = npz_find(archive, array->name);
    if (found && !npz_check_shape(path, found, rows, array->width, error)) return false;
    if (!found && array->presence == TPC_REQUIRED)
        return tpc_fail(error, TPC_BAD_INPUT, "%s is not a track file: it has no array '%s'", path, array->name);
    void *values = allocate_array(tpc_array_bytes(tracks, array), 1, "the tracks", error);
    if (!values) return false;
    tpc_array_point(tracks, array, values);
    if (!found) {
        tpc_array_fill(tracks, array);
        return true;
    }
    if (array->type[0] != 'f' && !strcmp(found->type, array->type)) {
        memcpy(values, found->data, tpc_array_bytes(tracks, array));
        return true;
    }
    for (uint64_t i = 0; i < rows * array->width; i++)
        if (!store_value(array, values, i, npz_value(found, i)))
            return tpc_fail(error, TPC_BAD_INPUT, "%s: row %" PRIu64 " of '%s' cannot hold %g", path, i / array->width,
                            array->name, npz_value(found, i));
    return true;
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
    const bool with_trd = npz_find(archive, "trd_trigger");
    /* hit_offset comes last, since its length only makes sense once `x` is known to be there. */
    for (int bounds = 0; bounds < 2; bounds++)
        TPC_EACH_TRACK_ARRAY (array) {
            if ((array->per == TPC_PER_BOUND) != bounds || (array->presence == TPC_WITH_TRD && !with_trd)) continue;
            if (!load_array(archive, path, array, tracks, error)) return false;
        }
    return true;
}

static bool check_tracks(const char *path, const TpcTracks *tracks, TpcError *error) {
    TpcError cause;
    return tpc_check_tracks(tracks, &cause) || tpc_fail(error, cause.status, "%s: %s", path, cause.message);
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
    TPC_EACH_TRACK_ARRAY (array)
        if (npz_member_is(member, array->name)) return true;
    return npz_member_is(member, "format");
}

bool track_file_read(const char *path, const Event *event, TpcTracks *tracks, TpcError *error) {
    *tracks = (TpcTracks){0};
    Npz archive;
    if (!npz_read_some(path, is_ours, &archive, error)) return false;
    const bool ok = load_tracks(&archive, path, tracks, error) && check_tracks(path, tracks, error) &&
                    (!event || translate_hits(path, event, tracks, error));
    npz_free(&archive);
    if (!ok) track_file_free(tracks);
    return ok;
}

void track_file_free(TpcTracks *tracks) {
    TPC_EACH_TRACK_ARRAY (array) free(tpc_array_values(tracks, array));
    *tracks = (TpcTracks){0};
}
