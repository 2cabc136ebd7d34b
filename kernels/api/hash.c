/* Words are dealt to four independent strands, so that the multiplications overlap and memory sets the pace. Each
 * step is a bijection of its strand: a change in a single word always changes the hash. */
#include "tpctrack_host.h"

#include "api/track_arrays.h"
#include "backend/pool.h"
#include "detector/distortion.h"
#include "detector/material.h"
#include "detector/response.h"

#include <string.h>

enum { STRANDS = 4, STRIPE = STRANDS * sizeof(uint64_t) };

static uint64_t mix(uint64_t state, uint64_t word) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15U;
    state = (state ^ word) * golden_ratio;
    state = (state ^ (state >> 32)) * golden_ratio;
    return state ^ (state >> 29);
}

static void mix_stripe(uint64_t strands[STRANDS], const unsigned char *stripe) {
#pragma GCC unroll 4
    for (size_t i = 0; i < STRANDS; i++) {
        uint64_t word;
        memcpy(&word, stripe + i * sizeof word, sizeof word);
        strands[i] = mix(strands[i], word);
    }
}

uint64_t tpc_hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    uint64_t strands[STRANDS] = {1, 2, 3, 4};
    const unsigned char *data = bytes;
    const size_t whole = size - size % STRIPE;
    for (size_t at = 0; at < whole; at += STRIPE) mix_stripe(strands, data + at);
    unsigned char rest[STRIPE] = {0};
    if (size > whole) memcpy(rest, data + whole, size - whole);
    mix_stripe(strands, rest);
    hash = mix(hash, size);
    for (int i = 0; i < STRANDS; i++) hash = mix(hash, strands[i]);
    return hash;
}

/* A large array is hashed in a fixed number of parts, side by side: one core would take as long as a GPU's run. */
enum { PARTS = 16, LARGE = 1 << 22 };

typedef struct {
    const unsigned char *bytes;
    size_t size;
    uint64_t *hashes;
} Array;

static void hash_part(const void *job, int32_t part) {
    const Array *array = job;
    const size_t begin = array->size * (size_t)part / PARTS, end = array->size * (size_t)(part + 1) / PARTS;
    array->hashes[part] = tpc_hash_bytes(0, array->bytes + begin, end - begin);
}

static uint64_t hash_array(Pool *pool, uint64_t hash, const void *bytes, size_t size) {
    if (size < LARGE) return tpc_hash_bytes(hash, bytes, size);
    uint64_t hashes[PARTS];
    pool_run(pool, hash_part, &(Array){bytes, size, hashes}, PARTS);
    return tpc_hash_bytes(hash, hashes, sizeof hashes);
}

static bool adds_to_hash(const TpcTracks *tracks, const TpcTrackArray *array) {
    if (array->presence == TPC_WITH_TRD) return tracks->count && tpc_array_values(tracks, array);
    if (array->edition == 1) return true;
    TPC_EACH_TRACK_ARRAY (other)
        if (other->edition == array->edition && !array_is_filled_in(tracks, other)) return true;
    return false;
}

uint64_t tpc_tracks_hash(const TpcTracks *tracks) {
    const int cores = tracks->hit_count * sizeof *tracks->hit_cluster < LARGE ? 1 : tpc_cpu_cores();
    Pool *pool = pool_create(cores < PARTS ? cores : PARTS, NULL); /* without one, this thread does it all */
    uint64_t hash = 0;
    TPC_EACH_TRACK_ARRAY (array) {
        if (!adds_to_hash(tracks, array)) continue;
        const void *values = tpc_array_values(tracks, array);
        const bool is_empty = !values || (array->per == TPC_PER_BOUND && !tracks->count); /* all empty sets are alike */
        hash = hash_array(pool, hash, values, is_empty ? 0 : tpc_array_bytes(tracks, array));
    }
    pool_destroy(pool);
    return hash;
}

uint64_t tpc_calibration_hash(const TpcDetector *detector) {
    const float drift[] = {detector->drift_velocity, detector->time_offset, detector->drift_length};
    const struct {
        const void *at;
        size_t bytes;
    } pieces[] = {{drift, sizeof drift},
                  {detector->rows, sizeof detector->rows},
                  {&detector->time_cut, sizeof detector->time_cut},
                  {detector->distortion ? &detector->distortion->hash : NULL, sizeof detector->distortion->hash},
                  {detector->material, detector->material ? detector->material->bytes : 0},
                  {detector->trd_model, sizeof *detector->trd_model},
                  {detector->pad_gains, sizeof *detector->pad_gains * TPC_SECTORS * TPC_SECTOR_PADS},
                  {detector->link_mapping, sizeof *detector->link_mapping * TPC_LINK_INPUTS}};
    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof pieces / sizeof *pieces; i++)
        hash = tpc_hash_bytes(hash, pieces[i].at, pieces[i].at ? pieces[i].bytes : 0);
    return detector->response ? tpc_hash_bytes(hash, &detector->response->hash, sizeof hash) : hash;
}
