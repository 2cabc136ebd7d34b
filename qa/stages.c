/* Lists the stages' arrays in the order of the chain, which is the order in which diff looks at them. */
#include "qa/stages.h"

#include <stdlib.h>
#include <string.h>

#include "io/input.h"
#include "io/track_file.h"

enum { MOST_ARRAYS = 4 * TRACK_ARRAY_COUNT + 32 };

typedef struct {
    NpzArray arrays[MOST_ARRAYS];
    void *copies[MOST_ARRAYS];
    int count;
    TpcError *error;
    bool failed;
} Dump;

Path stages_path(const char *folder, int event) { return path_format("%s/stages.%d.npz", folder, event); }

/* What the tracker did not hand back is left out. */
static void add(Dump *dump, NpzArray array) {
    if (array.data || array.rows == 0) dump->arrays[dump->count++] = array;
}

static void add_tracks(Dump *dump, const char *stage, const TpcTracks *tracks) {
    NpzArray arrays[TRACK_ARRAY_COUNT];
    track_arrays(tracks, stage, arrays);
    for (int i = 0; i < TRACK_ARRAY_COUNT; i++) add(dump, arrays[i]);
}

/* `array.data` points into the first of `array.rows` structs that lie `stride` bytes apart. */
static void add_member(Dump *dump, NpzArray array, size_t stride) {
    const size_t bytes = npz_row_bytes(&array);
    char *copy = dump->copies[dump->count] = allocate_array(array.rows, bytes, "a stage dump", dump->error);
    dump->failed |= !copy;
    if (!copy) return;
    for (uint64_t i = 0; i < array.rows; i++) memcpy(copy + i * bytes, (const char *)array.data + i * stride, bytes);
    array.data = copy;
    add(dump, array);
}

#define ADD_MEMBER(stage, items, count, member, type)                                                                  \
    add_member(dump,                                                                                                   \
               NPZ_ARRAY(stage #member, type, count, sizeof((items)->member) / (sizeof(type)),                         \
                         (count) ? &(items)->member : NULL),                                                           \
               sizeof *(items))

static void add_merge_links(Dump *dump, const TpcMergePair *pairs, uint64_t count) {
#define ADD_PAIRS(member, type) ADD_MEMBER("merge_links.", pairs, count, member, type)
    ADD_PAIRS(first, uint32_t), ADD_PAIRS(second, uint32_t), ADD_PAIRS(kind, uint8_t), ADD_PAIRS(gap, int16_t);
    ADD_PAIRS(residual, float), ADD_PAIRS(sigma, float), ADD_PAIRS(chi2, float), ADD_PAIRS(cost, float);
    ADD_PAIRS(verdict, uint8_t), ADD_PAIRS(limit, float);
}

static void add_candidates(Dump *dump, const TpcCandidate *candidates, uint64_t count) {
#define ADD_CANDIDATES(member, type) ADD_MEMBER("candidates.", candidates, count, member, type)
    ADD_CANDIDATES(track, uint32_t), ADD_CANDIDATES(row, uint8_t), ADD_CANDIDATES(rank, uint8_t);
    ADD_CANDIDATES(cluster, uint32_t), ADD_CANDIDATES(chosen, uint16_t);
}

static void add_stages(Dump *dump, uint32_t clusters, const TpcResult *result) {
    static const int32_t format = STAGES_FORMAT;
    const TpcHistory *history = &result->history;
    const TpcTracks *tracks = &result->tracks;
    add(dump, NPZ_ARRAY("format", int32_t, 1, 1, &format));
    add(dump, NPZ_ARRAY("links.link", uint32_t, clusters, 1, history->link));
    add_tracks(dump, "seeds.", &history->seeds);
    add_tracks(dump, "sector_tracks.", &history->sector_tracks);
    add_merge_links(dump, history->pairs, history->pair_count);
    add(dump, NPZ_ARRAY("components.collected_of", uint32_t, history->sector_tracks.count, 1, history->collected_of));
    add_tracks(dump, "collected.", &history->collected);
    add_candidates(dump, history->candidates, history->candidate_count);
    add(dump, NPZ_ARRAY("survivors.track_of", uint32_t, history->collected.count, 1, history->track_of));
    add_tracks(dump, "fit.", tracks);
#define ADD_TRD(name, type, width)                                                                                     \
    add(dump, NPZ_ARRAY("fit." #name, type, result->tracks.count, width, result->tracks.name));
    if (result->tracks.trd_trigger) {
        TPC_TRD_ARRAYS(ADD_TRD)
    }
    add(dump, NPZ_ARRAY("fit.hit_residual", float, tracks->hit_count, 4, history->hit_residual));

    add(dump, NPZ_ARRAY("owners.track", uint32_t, clusters, 1, result->cluster_track));
    add(dump, NPZ_ARRAY("owners.class", uint8_t, clusters, 1, result->cluster_class));
}

bool stages_write(const char *path, const TpcEvent *event, const TpcResult *result, TpcError *error) {
    Dump dump = {.error = error};
    add_stages(&dump, event->plane_start[TPC_PLANES], result);
    const bool ok = !dump.failed && npz_write(path, dump.arrays, dump.count, error);
    for (int i = 0; i < dump.count; i++) free(dump.copies[i]);
    return ok;
}
