/* See track_set.h. */
#include "track/sets/track_set.h"

/* A set that grows takes this fraction more than it needs, so that the next few additions fit. */
enum { EXTRA_TRACKS_DIVISOR = 8, EXTRA_ROWS_DIVISOR = 16 };

int32_t checked_count(Run *run, int64_t count) {
    if (count < INT32_MAX - TPC_ROWS) return (int32_t)count;
    device_fail(run->device, TPC_NO_RESOURCE, "the tracks of this event span more than 2^31 pad rows in all");
    return 0;
}

/* A launch that is repeated must forget the debug rows that it wrote the first time. */
static void mark_debug_rows(Run *run) {
    DebugIndex *index = run->context.debug.index;
    if (index) device_copy(run->device, &index->mark, &index->rows, sizeof index->rows);
}

static void rewind_debug_rows(Run *run) {
    DebugIndex *index = run->context.debug.index;
    if (index) device_copy(run->device, &index->rows, &index->mark, sizeof index->rows);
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
    following.starts = SCRATCH(run, *starts, count);
    return following;
}

void reserve_tracks(Run *run, TrackSet *set, int64_t tracks, int64_t rows) {
    if (tracks > set->capacity) {
        set->capacity = checked_count(run, tracks + tracks / EXTRA_TRACKS_DIVISOR);
        GROW(run, set->at, set->count, set->capacity);
    }
    if (rows > set->row_capacity) {
        set->row_capacity = checked_count(run, rows + rows / EXTRA_ROWS_DIVISOR);
        GROW(run, set->row_hits, set->rows_used, set->row_capacity);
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
