/* Makes one track of each path of merged sector tracks. */
#ifndef TPC_MERGE_COLLECT_H
#define TPC_MERGE_COLLECT_H

#include "stages/merge/kernels.h"
#include "track/sets/row_hits.h"

/* The sector track that is merged to this end of one, or NONE. */
INLINE int32_t merged_to(const LinkedSectorTracks *linked, int32_t sector_track, int32_t which) {
    const int32_t met = linked->meetings.end[end_number(sector_track, which)];
    return met == NONE ? NONE : track_of_end(met);
}

/* The rows, score and time of the track that starts with `first`. */
INLINE Track outline_of(const LinkedSectorTracks *linked, int32_t first) {
    Track track = linked->sector_tracks.at[first];
    for (int32_t at = merged_to(linked, first, OUTER_END); at != NONE; at = merged_to(linked, at, OUTER_END)) {
        const Track *next = &linked->sector_tracks.at[at];
        const int32_t pair = linked->meetings.pair[end_number(at, INNER_END)];
        track.last_row = next->last_row;
        track.score += next->score;
        if (linked->pairs[pair].kind != TPC_MERGE_ACROSS_ELECTRODE || (track.flags & TRACK_TIMED)) continue;
        track.time0 = linked->pair_time0[pair];
        track.flags |= TRACK_TIMED;
    }
    return track;
}

KERNEL mark_first_tracks(const Context *ctx, const MarkFirstTracks *args, int32_t sector_track) {
    (void)ctx;
    const bool is_first = merged_to(&args->linked, sector_track, INNER_END) == NONE;
    args->is_first[sector_track] = is_first;
    if (!is_first || merged_to(&args->linked, sector_track, OUTER_END) == NONE) return;
    const Track track = outline_of(&args->linked, sector_track);
    atomic_add_wide(args->joined, ((uint64_t)1 << JOINED_TRACKS_SHIFT) + track.last_row - track.first_row + 1);
}

/* The new pool begins with the sector tracks', so a sector track that merges with none keeps its place. */
KERNEL collect_tracks(const Context *ctx, const CollectTracks *args, int32_t first) {
    (void)ctx;
    const int32_t collected = args->firsts_before[first];
    if (merged_to(&args->linked, first, INNER_END) != NONE) return;
    for (int32_t index = first; index != NONE; index = merged_to(&args->linked, index, OUTER_END))
        args->collected_of[index] = (uint32_t)collected;
    Track track = outline_of(&args->linked, first);
    if (merged_to(&args->linked, first, OUTER_END) != NONE) {
        reserve_rows(&args->made, &track);
        args->joined[atomic_add_wide(args->joined_count, 1)] = first;
    }
    args->made.set.at[collected] = track;
}

/* Where two sector tracks have a hit in the same row, the inner sector track's stays. */
KERNEL join_rows(const Context *ctx, const CollectTracks *args, int32_t item, int32_t member) {
    (void)ctx;
    const TrackView *sector_tracks = &args->linked.sector_tracks;
    const int32_t first = args->joined[item];
    Track *track = &args->made.set.at[args->collected_of[first]];
    int32_t own = 0, all;
    for (int32_t row = track->first_row + member; row <= track->last_row; row += TEAM_SIZE) {
        RowHit row_hit = {NONE, 0};
        for (int32_t index = first; index != NONE && row_hit.hit == NONE;
             index = merged_to(&args->linked, index, OUTER_END))
            row_hit = row_hit_at(sector_tracks, &sector_tracks->at[index], row);
        args->made.set.row_hits[track->row_hits + row] = row_hit;
        own += row_hit.hit != NONE;
    }
    team_prefix(own, member, &all);
    if (member == 0) track->hits = all;
}

#endif
