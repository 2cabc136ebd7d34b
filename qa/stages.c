/* Lists the stages' arrays in the order of the chain, which is the order in which diff looks at them. */
#include "qa/stages.h"

#include <stdlib.h>
#include <string.h>

#include "io/input.h"
#include "io/npz/track_file.h"

enum { MOST_ARRAYS = 4 * TPC_TRACK_ARRAY_COUNT + 56 };

typedef struct {
    NpzArray arrays[MOST_ARRAYS];
    void *copies[MOST_ARRAYS];
    int count;
    TpcError *error;
    bool failed;
} Dump;

String stages_path(const char *folder, int event) { return string_format("%s/stages.%d.npz", folder, event); }

/* What the tracker did not hand back is left out. */
static void add(Dump *dump, NpzArray array) {
    if (array.data || array.rows == 0) dump->arrays[dump->count++] = array;
}

/* The arrays of later editions are made by the export, so they say nothing of a stage. */
static void add_tracks(Dump *dump, const char *stage, const TpcTracks *tracks) {
    TPC_EACH_TRACK_ARRAY (array)
        if (array->edition == 1 && tracks_have(tracks, array)) add(dump, track_array(tracks, array, stage));
}

/* `array.data` points into the first of `array.rows` structs that lie `stride` bytes apart. */
static void add_member(Dump *dump, const char *stage, NpzArray array, size_t stride) {
    const size_t bytes = npz_row_bytes(&array);
    char *copy = dump->copies[dump->count] = allocate_array(array.rows, bytes, "a stage dump", dump->error);
    dump->failed |= !copy;
    if (!copy) return;
    for (uint64_t i = 0; i < array.rows; i++) memcpy(copy + i * bytes, (const char *)array.data + i * stride, bytes);
    array.data = copy;
    add(dump, array);
    snprintf(dump->arrays[dump->count - 1].name, sizeof array.name, "%.20s%.40s", stage, array.name);
}

/* In a function with the parameters dump, stage, items and count. */
#define ADD(member, type)                                                                                              \
    add_member(dump, stage,                                                                                            \
               NPZ_ARRAY(#member, type, count, sizeof items->member / (sizeof(type)), count ? &items->member : NULL),  \
               sizeof *items)

static void add_pairs(Dump *dump, const char *stage, const TpcMergePair *items, uint64_t count) {
    ADD(first, uint32_t), ADD(second, uint32_t), ADD(kind, uint8_t), ADD(gap, int16_t), ADD(residual, float);
    ADD(sigma, float), ADD(chi2, float), ADD(cost, float), ADD(verdict, uint8_t), ADD(limit, float);
}

static void add_candidates(Dump *dump, const char *stage, const TpcCandidate *items, uint64_t count) {
    ADD(track, uint32_t), ADD(row, uint8_t), ADD(rank, uint8_t), ADD(cluster, uint32_t), ADD(chosen, uint16_t);
}

static void add_clusters(Dump *dump, const char *stage, const TpcCluster *items, uint64_t count) {
    ADD(time_flags, uint32_t), ADD(pad, uint16_t), ADD(sigma_time, uint8_t), ADD(sigma_pad, uint8_t);
    ADD(q_max, uint16_t), ADD(q_total, uint16_t);
}

/* Looper legs are linked after the fit, and their pairs come last. */
static uint64_t pairs_before_legs(const TpcHistory *history) {
    uint64_t count = history->pair_count;
    while (count > 0 && history->pairs[count - 1].kind == TPC_MERGE_LOOPER_LEGS) count--;
    return count;
}

static void add_stages(Dump *dump, const TpcEvent *event, const TpcResult *result) {
    static const int32_t format = STAGES_FORMAT;
    const uint32_t clusters = event->plane_start[TPC_PLANES];
    const TpcHistory *history = &result->history;
    const TpcTracks *tracks = &result->tracks;
    const uint64_t merges = pairs_before_legs(history), legs = history->pair_count - merges;
    add(dump, NPZ_ARRAY("format", int32_t, 1, 1, &format));
    if (event->input != TPC_INPUT_CLUSTERS) add_clusters(dump, "clusters.", event->clusters, clusters);
    add(dump, NPZ_ARRAY("links.link", uint32_t, clusters, 1, history->link));
    add_tracks(dump, "seeds.", &history->seeds);
    add_tracks(dump, "sector_tracks.", &history->sector_tracks);
    add_pairs(dump, "merge_links.", history->pairs, merges);
    add(dump, NPZ_ARRAY("components.collected_of", uint32_t, history->sector_tracks.count, 1, history->collected_of));
    add_tracks(dump, "collected.", &history->collected);
    add_candidates(dump, "candidates.", history->candidates, history->candidate_count);
    add_tracks(dump, "fit.", tracks);
    add(dump, NPZ_ARRAY("fit.hit_residual", float, tracks->hit_count, 4, history->hit_residual));
    add_pairs(dump, "leg_links.", legs ? history->pairs + merges : NULL, legs);
    add(dump, NPZ_ARRAY("survivors.track_of", uint32_t, history->collected.count, 1, history->track_of));
    add(dump, NPZ_ARRAY("owners.track", uint32_t, clusters, 1, result->cluster_track));
    add(dump, NPZ_ARRAY("owners.class", uint8_t, clusters, 1, result->cluster_class));
}

bool stages_write(const char *path, const TpcEvent *event, const TpcResult *result, TpcError *error) {
    Dump dump = {.error = error};
    add_stages(&dump, event, result);
    const bool ok = !dump.failed && npz_write(path, dump.arrays, dump.count, error);
    for (int i = 0; i < dump.count; i++) free(dump.copies[i]);
    return ok;
}
