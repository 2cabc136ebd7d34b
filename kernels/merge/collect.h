/* Makes one track of each path of merged sector tracks. */
#ifndef TPC_COLLECT_H
#define TPC_COLLECT_H

#include "fit/slots.h"

/* The rows, score and time of the track that starts with `first`. */
INLINE Track outline_of(const Work *w, int32_t first) {
    Track track = w->tracks.at[first];
    for (int32_t piece = first; w->next[piece] != NONE; piece = w->next[piece]) {
        const Track *next = &w->tracks.at[w->next[piece]];
        track.last_row = next->last_row, track.score += next->score;
        if (w->pairs[w->next_pair[piece]].kind != TPC_MERGE_ACROSS_ELECTRODE || (track.flags & TRACK_TIMED)) continue;
        track.time0 = w->pair_time0[w->next_pair[piece]];
        track.flags |= TRACK_TIMED;
    }
    return track;
}

KERNEL mark_first_pieces(const Work *w, int32_t piece) {
    w->offsets[piece] = w->previous[piece] == NONE;
    if (w->previous[piece] != NONE || w->next[piece] == NONE) return;
    const Track track = outline_of(w, piece);
    atomic_add_wide(&w->counters->slots, (uint64_t)track.last_row - track.first_row + 1);
}

/* `made` shares its pool with `tracks`, so a piece that merges with none keeps its slots. Where two pieces have a hit
 * in the same row, the inner piece's stays. */
KERNEL collect_tracks(const Work *w, int32_t first) {
    if (w->previous[first] != NONE) return;
    for (int32_t index = first; index != NONE && w->collected_of; index = w->next[index])
        w->collected_of[index] = (uint32_t)w->offsets[first];
    Track track = w->made.at[w->offsets[first]] = outline_of(w, first);
    if (w->next[first] == NONE || !reserve_slots(w, &track)) return;
    int32_t written = track.first_row;
    track.hits = 0;
    for (int32_t index = first; index != NONE; index = w->next[index]) {
        const Track piece = w->tracks.at[index];
        for (int32_t row = min_int(written, piece.first_row); row <= piece.last_row; row++) {
            Slot *to = &w->made.slots[track.slots + row];
            if (row < written && to->hit != NONE) continue;
            const Slot slot = slot_at(&w->tracks, &piece, row);
            *to = slot;
            track.hits += slot.hit != NONE;
        }
        written = piece.last_row + 1;
    }
    w->made.at[w->offsets[first]] = track;
}

#endif
