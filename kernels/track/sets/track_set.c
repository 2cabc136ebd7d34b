/* See track_set.h. */
#include "track/sets/track_set.h"

#include "history/debug_rows.h"

/* A set that grows takes this fraction more than it needs, so that the next few additions fit. */
enum { SPARE_TRACKS_DIVISOR = 8, SPARE_ROWS_DIVISOR = 16 };

int32_t checked_count(Run *run, int64_t count) {
    if (count < INT32_MAX - TPC_ROWS) return (int32_t)count;
    device_fail(run->device, TPC_NO_RESOURCE, "the tracks of this event span more than 2^31 pad rows in all");
    return 0;
}

static void take_pool(Run *run, TrackWriter *made, int64_t rows) {
    made->set.row_capacity = checked_count(run, rows);
    TAKE(run, made->set.row_hits, made->set.row_capacity);
    made->new_rows = take_counter(run);
    mark_debug_rows(run);
}

TrackWriter begin_tracks(Run *run, int32_t count, int64_t rows) {
    TrackWriter made = {.set = {.capacity = count}};
    TAKE(run, made.set.at, count);
    take_pool(run, &made, rows < INT32_MAX / 2 ? rows : INT32_MAX / 2);
    return made;
}

bool tracks_fitted(Run *run, TrackWriter *made) {
    const int64_t rows = read_counter(run, made->new_rows);
    if (rows > made->set.row_capacity) {
        rewind_debug_rows(run);
        RELEASE(run, made->set.row_hits);
        take_pool(run, made, rows);
        return false;
    }
    made->set.count = made->set.capacity;
    made->set.rows_used = (int32_t)rows;
    return true;
}

FollowStarts begin_following(Run *run, HitIndex hits, int32_t count, int32_t min_rows, SearchStart **starts) {
    const int32_t rows = checked_count(run, (int64_t)count * TPC_ROWS);
    FollowStarts following = {hits, NULL, {NULL, count}, min_rows, {NULL, NULL, count, count, rows, rows}};
    TAKE(run, following.made.at, count);
    TAKE(run, following.made.row_hits, rows);
    following.queue.handed_out = take_counter(run);
    following.starts = TAKE(run, *starts, count);
    return following;
}

TrackSet end_following(Run *run, const FollowStarts *following) {
    RELEASE(run, following->starts);
    return following->made;
}

/* A larger buffer with the same first `used` elements. */
static void *regrow(Run *run, const char *name, void *old, int64_t used, int64_t count, size_t size) {
    void *buffer = device_take(run->device, name, (uint64_t)count, size);
    if (used > 0) device_copy(run->device, buffer, old, (uint64_t)used * size);
    RELEASE(run, old);
    return buffer;
}

void reserve_tracks(Run *run, TrackSet *set, int64_t tracks, int64_t rows) {
    if (tracks > set->capacity) {
        set->capacity = checked_count(run, tracks + tracks / SPARE_TRACKS_DIVISOR);
        set->at = regrow(run, "growing tracks", set->at, set->count, set->capacity, sizeof(Track));
    }
    if (rows > set->row_capacity) {
        set->row_capacity = checked_count(run, rows + rows / SPARE_ROWS_DIVISOR);
        set->row_hits = regrow(run, "growing rows", set->row_hits, set->rows_used, set->row_capacity, sizeof(RowHit));
    }
}

TrackWriter append_tracks(Run *run, TrackSet *set, int32_t tracks, int64_t rows) {
    reserve_tracks(run, set, (int64_t)set->count + tracks, set->rows_used + rows);
    const TrackWriter writer = {*set, take_counter(run)};
    if (device_failed(run->device)) return writer;
    set->count += tracks;
    set->rows_used += (int32_t)rows;
    return writer;
}

void release_tracks(Run *run, TrackSet *set) {
    RELEASE(run, set->at, set->row_hits);
    *set = (TrackSet){0};
}

void *take_array(Run *run, TpcTracks *device, const TpcTrackArray *array) {
    void *values = device_take(run->device, array->name, tpc_array_bytes(device, array), 1);
    tpc_array_point(device, array, values);
    return values;
}

void hand_over_array(Run *run, const TpcTracks *device, const TpcTrackArray *array, TpcTracks *host) {
    char *values = tpc_array_values(device, array);
    tpc_array_point(host, array, EXPORT(run, values, tpc_array_bytes(device, array)));
}

void hand_over_arrays(Run *run, const TpcTracks *device, TpcTracks *host) {
    TPC_EACH_TRACK_ARRAY (array)
        if (tpc_array_values(device, array)) hand_over_array(run, device, array, host);
}
