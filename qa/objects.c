#include "qa/objects.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"

static const char OBJECTS_SUFFIX[] = ".objects";
enum { FORMAT, CLUSTERS, PARTICLES, HEAD_WORDS };
enum { FIXED_ARRAYS = 4 };

String qa_objects_path(const char *folder, int event) { return string_format("%s/objects.%d.npz", folder, event); }

static NpzArray named(NpzArray array, const char *key, const char *suffix) {
    snprintf(array.name, sizeof array.name, "%.52s%s", key, suffix);
    return array;
}

static bool write_arrays(const QaSums *sums, const NpzArray fixed[FIXED_ARRAYS], const char *path, TpcError *error) {
    size_t most = FIXED_ARRAYS;
    for (const QaFigure *figure = sums->figures; figure; figure = figure->next) most += 2;
    NpzArray *arrays = allocate_array(most, sizeof *arrays, "the list of objects", error);
    if (!arrays) return false;
    memcpy(arrays, fixed, FIXED_ARRAYS * sizeof *arrays);
    int count = FIXED_ARRAYS;
    for (const QaFigure *figure = sums->figures; figure; figure = figure->next) {
        const QaEntries *entries = &figure->entries;
        if (!qa_keeps_entries(figure)) continue;
        const String key = qa_figure_key(figure);
        arrays[count++] = named(NPZ_ARRAY("", float, entries->count, 2, entries->amounts), key.text, "");
        arrays[count++] = named(NPZ_ARRAY("", uint32_t, entries->count, 1, entries->objects), key.text, OBJECTS_SUFFIX);
    }
    const bool ok = npz_write(path, arrays, count, error);
    free(arrays);
    return ok;
}

static void list_own_hits(const TpcTracks *tracks, uint64_t *offset, uint32_t *clusters) {
    uint64_t count = 0;
    for (uint64_t track = 0; track < tracks->count; track++) {
        for (uint64_t hit = tracks->hit_offset[track]; hit < tracks->hit_offset[track + 1]; hit++)
            if ((tracks->hit_state[hit] & (TPC_HIT_ON_TRACK | TPC_HIT_SHARED)) == TPC_HIT_ON_TRACK)
                clusters[count++] = tracks->hit_cluster[hit];
        offset[track + 1] = count;
    }
}

bool qa_objects_write(const QaSums *sums, const Event *event, const TpcTracks *tracks, const char *folder,
                      TpcError *error) {
    const uint32_t head[HEAD_WORDS] = {QA_OBJECTS_FORMAT, event_clusters(event), event->truth.particle_count};
    uint64_t *offset = allocate_array(tracks->count + 1, sizeof *offset, "the tracks' hits", error);
    uint32_t *clusters = allocate_array(tracks->hit_count, sizeof *clusters, "the tracks' hits", error);
    float *pt = allocate_array(tracks->count, sizeof *pt, "the tracks' momenta", error);
    bool ok = offset && clusters && pt;
    if (ok) {
        list_own_hits(tracks, offset, clusters);
        for (uint64_t track = 0; track < tracks->count; track++) pt[track] = 1 / fabsf(tracks->param[5 * track + 4]);
        const NpzArray fixed[FIXED_ARRAYS] = {NPZ_ARRAY("head", uint32_t, HEAD_WORDS, 1, head),
                                              NPZ_ARRAY("hit_offset", uint64_t, tracks->count + 1, 1, offset),
                                              NPZ_ARRAY("hit_cluster", uint32_t, offset[tracks->count], 1, clusters),
                                              NPZ_ARRAY("pt", float, tracks->count, 1, pt)};
        ok = write_arrays(sums, fixed, qa_objects_path(folder, event->index).text, error);
    }
    free(offset);
    free(clusters);
    free(pt);
    return ok;
}

static const NpzArray *typed(const Npz *file, const char *name, const char *type, uint32_t width) {
    const NpzArray *array = npz_find(file, name);
    return array && !strcmp(array->type, type) && array->width == width ? array : NULL;
}

static bool read_tracks(QaObjects *objects) {
    const NpzArray *offset = typed(&objects->file, "hit_offset", "u8", 1), *pt = typed(&objects->file, "pt", "f4", 1);
    const NpzArray *hits = typed(&objects->file, "hit_cluster", "u4", 1);
    if (!offset || !pt || !hits || offset->rows != pt->rows + 1 || pt->rows >= QA_FIRST_TRACK_OBJECT / 2) return false;
    objects->tracks = (uint32_t)pt->rows;
    objects->hit_offset = offset->data;
    objects->hit_cluster = hits->data;
    objects->pt = pt->data;
    for (uint32_t track = 0; track < objects->tracks; track++)
        if (objects->hit_offset[track] > objects->hit_offset[track + 1]) return false;
    for (uint64_t hit = 0; hit < hits->rows; hit++)
        if (objects->hit_cluster[hit] >= objects->clusters) return false;
    return objects->hit_offset[objects->tracks] == hits->rows;
}

static bool names_known_objects(const QaObjects *objects, const NpzArray *array) {
    if (strcmp(array->type, "u4") != 0) return false;
    const uint32_t *list = array->data;
    for (uint64_t i = 0; i < array->rows; i++) {
        const bool is_track = list[i] >= QA_FIRST_TRACK_OBJECT;
        const bool known = is_track ? list[i] - QA_FIRST_TRACK_OBJECT < objects->tracks : list[i] < objects->particles;
        if (!known && list[i] != TPC_NONE) return false;
    }
    return true;
}

bool qa_objects_read(QaObjects *objects, const char *path, TpcError *error) {
    *objects = (QaObjects){0};
    if (!npz_read(path, &objects->file, error)) return false;
    const NpzArray *head = typed(&objects->file, "head", "u4", 1);
    const uint32_t *words = head && head->rows >= HEAD_WORDS ? head->data : NULL;
    if (!words || words[FORMAT] != QA_OBJECTS_FORMAT)
        return tpc_fail(error, TPC_BAD_INPUT, "%s is not a list of objects of format %d", path, QA_OBJECTS_FORMAT);
    objects->clusters = words[CLUSTERS];
    objects->particles = words[PARTICLES];
    bool sound =
        objects->clusters <= TPC_MAX_CLUSTERS && objects->particles < QA_FIRST_TRACK_OBJECT && read_tracks(objects);
    for (int i = 0; sound && i < objects->file.count; i++)
        if (strstr(objects->file.arrays[i].name, OBJECTS_SUFFIX))
            sound = names_known_objects(objects, &objects->file.arrays[i]);
    return sound || tpc_fail(error, TPC_BAD_INPUT, "%s is damaged: its arrays do not fit together", path);
}

bool qa_objects_entries(const QaObjects *objects, const char *key, QaEntries *entries) {
    const NpzArray *amounts = typed(&objects->file, key, "f4", 2);
    const NpzArray *list = typed(&objects->file, string_format("%s%s", key, OBJECTS_SUFFIX).text, "u4", 1);
    if (!amounts || !list || amounts->rows != list->rows) return false;
    *entries =
        (QaEntries){.objects = (uint32_t *)list->data, .amounts = (QaAmount *)amounts->data, .count = list->rows};
    return true;
}
