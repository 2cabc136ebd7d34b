#include "qa/objects.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"
#include "qa/pieces.h"

static const char OBJECTS_SUFFIX[] = ".objects";
enum { FORMAT, CLUSTERS, PARTICLES, HEAD_WORDS };
enum { FIXED_ARRAYS = 4 };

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

typedef struct {
    const TpcTracks *tracks;
    const QaObjectsDraft *draft;
} Listing;

static bool is_own(uint8_t state) { return (state & (TPC_HIT_ON_TRACK | TPC_HIT_SHARED)) == TPC_HIT_ON_TRACK; }

static bool count_own_hits(void *context, QaSpan span) {
    const Listing *listing = context;
    const TpcTracks *tracks = listing->tracks;
    for (uint64_t track = span.first; track < span.end; track++) {
        uint64_t count = 0;
        for (uint64_t hit = tracks->hit_offset[track]; hit < tracks->hit_offset[track + 1]; hit++)
            count += is_own(tracks->hit_state[hit]);
        listing->draft->hit_offset[track + 1] = count;
        listing->draft->pt[track] = 1 / fabsf(tracks->param[5 * track + 4]);
    }
    return true;
}

static bool list_own_hits(void *context, QaSpan span) {
    const Listing *listing = context;
    const TpcTracks *tracks = listing->tracks;
    uint32_t *next = listing->draft->hit_cluster + listing->draft->hit_offset[span.first];
    for (uint64_t hit = tracks->hit_offset[span.first]; hit < tracks->hit_offset[span.end]; hit++)
        if (is_own(tracks->hit_state[hit])) *next++ = tracks->hit_cluster[hit];
    return true;
}

static void free_tracks(const QaObjectsDraft *draft) {
    free(draft->hit_offset);
    free(draft->hit_cluster);
    free(draft->pt);
}

static void write_tracks(QaObjectsDraft *draft) {
    const uint32_t head[HEAD_WORDS] = {QA_OBJECTS_FORMAT, draft->clusters, draft->particles};
    const NpzArray arrays[FIXED_ARRAYS] = {
        NPZ_ARRAY("head", uint32_t, HEAD_WORDS, 1, head),
        NPZ_ARRAY("hit_offset", uint64_t, draft->tracks + 1, 1, draft->hit_offset),
        NPZ_ARRAY("hit_cluster", uint32_t, draft->hit_offset[draft->tracks], 1, draft->hit_cluster),
        NPZ_ARRAY("pt", float, draft->tracks, 1, draft->pt)};
    npz_add(&draft->file, arrays, FIXED_ARRAYS);
    free_tracks(draft);
}

static void *run_writer(void *argument) {
    QaObjectsDraft *draft = argument;
    omp_set_num_threads(draft->threads);
    write_tracks(draft);
    return NULL;
}

bool qa_objects_begin(QaObjectsDraft *draft, const QaSums *sums, const Event *event, const TpcTracks *tracks,
                      const char *folder, int threads, TpcError *error) {
    *draft = (QaObjectsDraft){.clusters = event_clusters(event),
                              .particles = event->truth.particle_count,
                              .tracks = tracks->count,
                              .threads = threads};
    draft->hit_offset = allocate_array(tracks->count + 1, sizeof *draft->hit_offset, "the tracks' hits", error);
    draft->hit_cluster = allocate_array(tracks->hit_count, sizeof *draft->hit_cluster, "the tracks' hits", error);
    draft->pt = allocate_array(tracks->count, sizeof *draft->pt, "the tracks' momenta", error);
    const String path = qa_objects_path(folder, event->index);
    if (!draft->hit_offset || !draft->hit_cluster || !draft->pt ||
        !npz_begin(&draft->file, path.text, FIXED_ARRAYS + most_figure_arrays(sums), error)) {
        free_tracks(draft);
        return false;
    }
    Listing listing = {tracks, draft};
    qa_in_pieces(threads, tracks->count, count_own_hits, &listing);
    for (uint64_t track = 0; track < tracks->count; track++) draft->hit_offset[track + 1] += draft->hit_offset[track];
    qa_in_pieces(threads, tracks->count, list_own_hits, &listing);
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
