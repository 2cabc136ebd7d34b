/* Makes one track of each path of merged sector tracks. */
#ifndef TPC_MERGE_COLLECT_H
#define TPC_MERGE_COLLECT_H

#include "stages/merge/kernels.h"
#include "track/row_hits.h"

/* The rows, score and time of the track that starts with `first`. */
INLINE Track outline_of(const LinkedPieces *linked, int32_t first) {
    Track track = linked->pieces.at[first];
    for (int32_t piece = first; linked->paths.next[piece] != NONE; piece = linked->paths.next[piece]) {
        const Track *next = &linked->pieces.at[linked->paths.next[piece]];
        const int32_t pair = linked->next_pair[piece];
        track.last_row = next->last_row;
        track.score += next->score;
        if (linked->pairs[pair].kind != TPC_MERGE_ACROSS_ELECTRODE || (track.flags & TRACK_TIMED)) continue;
        track.time0 = linked->pair_time0[pair];
        track.flags |= TRACK_TIMED;
    }
    return track;
}

KERNEL mark_first_pieces(const Context *ctx, const MarkFirstPieces *args, int32_t piece) {
    (void)ctx;
    const Paths *paths = &args->linked.paths;
    args->is_first[piece] = paths->previous[piece] == NONE;
    if (paths->previous[piece] != NONE || paths->next[piece] == NONE) return;
    const Track track = outline_of(&args->linked, piece);
    atomic_add_wide(args->rows, (uint64_t)track.last_row - track.first_row + 1);
}

/* The new pool begins with a copy of the pieces', so a piece that merges with none keeps its place. Where two pieces
 * have a hit in the same row, the inner piece's stays. */
KERNEL collect_tracks(const Context *ctx, const CollectTracks *args, int32_t first) {
    (void)ctx;
    const Paths *paths = &args->linked.paths;
    const TrackView *pieces = &args->linked.pieces;
    const TrackSet *made = &args->made.set;
    if (paths->previous[first] != NONE) return;
    const int32_t collected = args->firsts_before[first];
    for (int32_t index = first; index != NONE; index = paths->next[index])
        args->collected_of[index] = (uint32_t)collected;
    Track track = made->at[collected] = outline_of(&args->linked, first);
    if (paths->next[first] == NONE || !reserve_rows(&args->made, &track)) return;
    int32_t written = track.first_row;
    track.hits = 0;
    for (int32_t index = first; index != NONE; index = paths->next[index]) {
        const Track piece = pieces->at[index];
        for (int32_t row = min_int(written, piece.first_row); row <= piece.last_row; row++) {
            RowHit *to = &made->row_hits[track.row_hits + row];
            if (row < written && to->hit != NONE) continue;
            const RowHit row_hit = row_hit_at(pieces, &piece, row);
            *to = row_hit;
            track.hits += row_hit.hit != NONE;
        }
        written = piece.last_row + 1;
    }
    made->at[collected] = track;
}

#endif
