/* The table that describes the arrays of a TpcTracks. Whatever treats them all alike loops over it. */
#include "api/track_arrays.h"

#include <math.h>
#include <string.h>

#define KIND_OF(type) ((type)0.5 > 0 ? 'f' : (type)-1 > 0 ? 'u' : 'i')
#define DESCRIBE(name, type, width, per, presence, fill, edition)                                                      \
    {#name, {KIND_OF(type), '0' + sizeof(type)}, width, per, presence, fill, edition, offsetof(TpcTracks, name)},
const TpcTrackArray tpc_track_arrays[TPC_TRACK_ARRAY_COUNT] = {TPC_TRACK_ARRAYS(DESCRIBE)};

void *tpc_array_values(const TpcTracks *tracks, const TpcTrackArray *array) {
    void *values;
    memcpy(&values, (const char *)tracks + array->offset, sizeof values);
    return values;
}

void tpc_array_point(TpcTracks *tracks, const TpcTrackArray *array, void *values) {
    memcpy((char *)tracks + array->offset, &values, sizeof values);
}

uint64_t tpc_array_rows(const TpcTracks *tracks, const TpcTrackArray *array) {
    return array->per == TPC_PER_HIT ? tracks->hit_count : tracks->count + (array->per == TPC_PER_BOUND);
}

static size_t value_bytes(const TpcTrackArray *array) { return (size_t)(array->type[1] - '0'); }

uint64_t tpc_array_bytes(const TpcTracks *tracks, const TpcTrackArray *array) {
    return tpc_array_rows(tracks, array) * array->width * value_bytes(array);
}

/* Its first bytes are one value of the array. */
typedef union {
    float real;
    int64_t whole;
} Value;

static Value fill_of(const TpcTrackArray *array) {
    return array->type[0] == 'f' ? (Value){.real = (float)array->fill} : (Value){.whole = (int64_t)array->fill};
}

void tpc_array_fill(const TpcTracks *tracks, const TpcTrackArray *array) {
    const Value fill = fill_of(array);
    const uint64_t size = value_bytes(array), bytes = tpc_array_bytes(tracks, array);
    char *values = tpc_array_values(tracks, array);
    for (uint64_t at = 0; at < bytes; at += size) memcpy(values + at, &fill, size);
}

bool array_is_filled_in(const TpcTracks *tracks, const TpcTrackArray *array) {
    const Value fill = fill_of(array);
    const uint64_t size = value_bytes(array), bytes = tpc_array_bytes(tracks, array);
    const char *values = tpc_array_values(tracks, array);
    for (uint64_t at = 0; values && at < bytes; at += size)
        if (memcmp(values + at, &fill, size) != 0) return false;
    return true;
}
