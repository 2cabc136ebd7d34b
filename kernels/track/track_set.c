/* See track_set.h. */
#include "track/track_set.h"

#include "debug_rows.h"

/* A set that grows takes this fraction more than it needs, so that the next few additions fit. */
enum { SPARE_TRACKS_DIVISOR = 8, SPARE_ROWS_DIVISOR = 16 };

int32_t checked_count(Chain *chain, int64_t count) {
    if (count < INT32_MAX - TPC_ROWS) return (int32_t)count;
    device_fail(chain->device, TPC_NO_RESOURCE, "the tracks of this event span more than 2^31 pad rows in all");
    return 0;
}

static void take_pool(Chain *chain, TrackWriter *made, int64_t rows) {
    made->set.row_capacity = checked_count(chain, rows);
    TAKE(chain, made->set.row_hits, made->set.row_capacity);
    made->new_rows = take_counter(chain);
    mark_debug_rows(chain);
}

TrackWriter begin_tracks(Chain *chain, int32_t count, int64_t rows) {
    TrackWriter made = {.set = {.capacity = count}};
    TAKE(chain, made.set.at, count);
    take_pool(chain, &made, rows < INT32_MAX / 2 ? rows : INT32_MAX / 2);
    return made;
}

bool tracks_fitted(Chain *chain, TrackWriter *made) {
    const int64_t rows = read_counter(chain, made->new_rows);
    if (rows > made->set.row_capacity) {
        rewind_debug_rows(chain);
        RELEASE(chain, made->set.row_hits);
        take_pool(chain, made, rows);
        return false;
    }
    made->set.count = made->set.capacity;
    made->set.rows_used = (int32_t)rows;
    return true;
}

FollowStarts begin_following(Chain *chain, HitIndex hits, int32_t count, int32_t min_rows, SearchStart **starts) {
    const int32_t rows = checked_count(chain, (int64_t)count * TPC_ROWS);
    FollowStarts following = {hits, NULL, {NULL, count}, min_rows, {NULL, NULL, count, count, rows, rows}};
    TAKE(chain, following.made.at, count);
    TAKE(chain, following.made.row_hits, rows);
    following.queue.handed_out = take_counter(chain);
    following.starts = TAKE(chain, *starts, count);
    return following;
}

TrackSet end_following(Chain *chain, const FollowStarts *following) {
    RELEASE(chain, following->starts);
    return following->made;
}

/* A larger buffer with the same first `used` elements. */
static void *regrow(Chain *chain, const char *name, void *old, int64_t used, int64_t count, size_t size) {
    void *buffer = device_take(chain->device, name, (uint64_t)count, size);
    if (used > 0) device_copy(chain->device, buffer, old, (uint64_t)used * size);
    RELEASE(chain, old);
    return buffer;
}

void reserve_tracks(Chain *chain, TrackSet *set, int64_t tracks, int64_t rows) {
    if (tracks > set->capacity) {
        set->capacity = checked_count(chain, tracks + tracks / SPARE_TRACKS_DIVISOR);
        set->at = regrow(chain, "growing tracks", set->at, set->count, set->capacity, sizeof(Track));
    }
    if (rows > set->row_capacity) {
        set->row_capacity = checked_count(chain, rows + rows / SPARE_ROWS_DIVISOR);
        set->row_hits = regrow(chain, "growing rows", set->row_hits, set->rows_used, set->row_capacity, sizeof(RowHit));
    }
}

TrackWriter append_tracks(Chain *chain, TrackSet *set, int32_t tracks, int64_t rows) {
    reserve_tracks(chain, set, (int64_t)set->count + tracks, set->rows_used + rows);
    const TrackWriter writer = {*set, take_counter(chain)};
    if (device_failed(chain->device)) return writer;
    set->count += tracks;
    set->rows_used += (int32_t)rows;
    return writer;
}

void release_tracks(Chain *chain, TrackSet *set) {
    RELEASE(chain, set->at, set->row_hits);
    *set = (TrackSet){0};
}

#define HAND_OVER(name, type, width) host->name = EXPORT(chain, device->name, count * (width));

void hand_over_track_arrays(Chain *chain, const TpcTracks *device, TpcTracks *host) {
    const uint64_t count = host->count = device->count;
    host->hit_offset = EXPORT(chain, device->hit_offset, count + 1);
    TPC_TRACK_ARRAYS(HAND_OVER)
    if (device->dedx_samples) {
        TPC_DEDX_ARRAYS(HAND_OVER)
    }
    if (device->side) {
        TPC_HYPOTHESIS_ARRAYS(HAND_OVER)
    }
}

void hand_over_hit_arrays(Chain *chain, const TpcTracks *device, TpcTracks *host) {
    const uint64_t count = host->hit_count = device->hit_count;
    TPC_HIT_ARRAYS(HAND_OVER)
}
