#include "qa/objects.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"
#include "io/npz/track_file.h"
#include "tpctrack_host.h"

static const char OBJECTS_SUFFIX[] = ".objects";
enum { FORMAT, CLUSTERS, PARTICLES, HEAD_WORDS };
enum { FIXED_ARRAYS = 2 + TPC_TRACK_ARRAY_COUNT };

String qa_objects_path(const char *folder, int event) { return string_format("%s/objects.%d.npz", folder, event); }

static NpzArray named(NpzArray array, const char *key, const char *suffix) {
    snprintf(array.name, sizeof array.name, "%.52s%s", key, suffix);
    return array;
}

static int most_figure_arrays(const QaSums *sums) {
    int most = 0;
    for (const QaFigure *figure = sums->figures; figure; figure = figure->next) most += 2;
    return most;
}

static void write_tracks(QaObjectsDraft *draft) {
    const uint32_t head[HEAD_WORDS] = {QA_OBJECTS_FORMAT, draft->clusters, draft->particles};
    const TpcCompressed *block = &draft->result->compressed;
    const uint64_t hash = block->size ? tpc_hash_bytes(0, block->bytes, block->size) : 0;
    NpzArray arrays[FIXED_ARRAYS] = {NPZ_ARRAY("head", uint32_t, HEAD_WORDS, 1, head),
                                     NPZ_ARRAY("compressed_hash", uint64_t, 1, 1, &hash)};
    int count = 2;
    TPC_EACH_TRACK_ARRAY (array)
        if (tracks_have(&draft->result->tracks, array))
            arrays[count++] = track_array(&draft->result->tracks, array, "");
    npz_add(&draft->file, arrays, count);
}

static void *run_writer(void *argument) {
    QaObjectsDraft *draft = argument;
    omp_set_num_threads(draft->threads);
    write_tracks(draft);
    return NULL;
}

bool qa_objects_begin(QaObjectsDraft *draft, const QaSums *sums, const Event *event, const TpcResult *result,
                      const char *folder, int threads, TpcError *error) {
    *draft = (QaObjectsDraft){.clusters = event_clusters(event),
                              .particles = event->truth.particle_count,
                              .result = result,
                              .threads = threads};
    const String path = qa_objects_path(folder, event->index);
    if (!npz_begin(&draft->file, path.text, FIXED_ARRAYS + most_figure_arrays(sums), error)) return false;
    draft->has_writer = threads > 1 && pthread_create(&draft->writer, NULL, run_writer, draft) == 0;
    if (!draft->has_writer) write_tracks(draft);
    return true;
}

void qa_objects_discard(QaObjectsDraft *draft) {
    if (draft->has_writer) pthread_join(draft->writer, NULL);
    npz_discard(&draft->file);
}

bool qa_objects_commit(QaObjectsDraft *draft, const QaSums *sums, TpcError *error) {
    NpzArray *arrays = allocate_array((uint64_t)most_figure_arrays(sums), sizeof *arrays, "the list of objects", error);
    if (!arrays) {
        qa_objects_discard(draft);
        return false;
    }
    int count = 0;
    for (const QaFigure *figure = sums->figures; figure; figure = figure->next) {
        const QaEntries *entries = &figure->entries;
        if (!qa_keeps_entries(figure)) continue;
        const String key = qa_figure_key(figure);
        arrays[count++] = named(NPZ_ARRAY("", float, entries->count, 2, entries->amounts), key.text, "");
        arrays[count++] = named(NPZ_ARRAY("", uint32_t, entries->count, 1, entries->objects), key.text, OBJECTS_SUFFIX);
    }
    if (draft->has_writer) pthread_join(draft->writer, NULL);
    npz_add(&draft->file, arrays, count);
    free(arrays);
    return npz_commit(&draft->file, error);
}

static const NpzArray *typed(const Npz *file, const char *name, const char *type, uint32_t width) {
    const NpzArray *array = npz_find(file, name);
    return array && !strcmp(array->type, type) && array->width == width ? array : NULL;
}

float qa_objects_pt(const QaObjects *objects, uint32_t track) {
    const float *values = objects->momenta->data;
    return objects->format == 1 ? values[track] : 1 / fabsf(values[5 * (size_t)track + 4]);
}

static bool read_tracks(QaObjects *objects) {
    const Npz *file = &objects->file;
    const NpzArray *offset = typed(file, "hit_offset", "u8", 1), *hits = typed(file, "hit_cluster", "u4", 1);
    const NpzArray *momenta = objects->format == 1 ? typed(file, "pt", "f4", 1) : typed(file, "param", "f4", 5);
    const NpzArray *states = typed(file, "hit_state", "u1", 1);
    if (!offset || !momenta || !hits || offset->rows != momenta->rows + 1 || momenta->rows >= QA_FIRST_TRACK_OBJECT / 2)
        return false;
    if (objects->format > 1 && (!states || states->rows != hits->rows)) return false;
    objects->tracks = (uint32_t)momenta->rows;
    objects->hit_offset = offset->data;
    objects->hit_cluster = hits->data;
    objects->hit_state = states ? states->data : NULL;
    objects->momenta = momenta;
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
    if (!words || words[FORMAT] < 1 || words[FORMAT] > QA_OBJECTS_FORMAT)
        return tpc_fail(error, TPC_BAD_INPUT, "%s is not a list of objects of format 1 to %d", path, QA_OBJECTS_FORMAT);
    objects->format = words[FORMAT];
    const NpzArray *hash = typed(&objects->file, "compressed_hash", "u8", 1);
    if (hash && hash->rows) objects->compressed_hash = *(const uint64_t *)hash->data;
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
