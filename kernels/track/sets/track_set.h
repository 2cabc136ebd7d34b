/* Makes, grows and releases sets of tracks, on the host. */
#ifndef TPC_TRACK_TRACK_SET_H
#define TPC_TRACK_TRACK_SET_H

#include "track/search/search_start.h"
#include "track/sets/hit_set.h"

static inline TrackSource source_of(const HitSet *hits, const TrackSet *tracks) {
    return (TrackSource){index_of(hits), VIEW_OF(*tracks)};
}

/* A number of tracks or rows, or a failure if 32 bits cannot index them. */
int32_t checked_count(Run *run, int64_t count);

/* For a kernel that writes one track per item, and whose need of rows is a guess:
 *
 *     TrackWriter made = begin_tracks(run, count, rows);
 *     do LAUNCH(run, ..., .made = made);
 *     while (!tracks_fitted(run, &made));
 *
 * If the pool was too small, the second turn has one that fits. The result is made.set. */
TrackWriter begin_tracks(Run *run, int32_t count, int64_t rows);
bool tracks_fitted(Run *run, TrackWriter *made);

/* The arguments for following so many starts, with room for the tracks. The starts are the caller's scratch. */
FollowStarts begin_following(Run *run, HitIndex hits, int32_t count, int32_t min_rows, SearchStart **starts);

static inline int32_t lanes_for(const WorkQueue *queue) { return min_int(queue->count, MOST_QUEUE_LANES); }

/* Makes room for so many tracks and rows in all. */
void reserve_tracks(Run *run, TrackSet *set, int64_t tracks, int64_t rows);
/* For a kernel that appends so many tracks and rows to a set, which from now on counts them. */
TrackWriter append_tracks(Run *run, TrackSet *set, int32_t tracks, int64_t rows);
void release_tracks(Run *run, TrackSet *set);

#endif
