/* Sort keys for tracks: by quality, for contests, and by rows and place, for batches of lanes that keep in step. */
#ifndef TPC_ORDER_H
#define TPC_ORDER_H

#include "detector/scalar.h"
#include "prepare/hit.h"
#include "work.h"

enum { ROW_BUCKET = 12 };

KERNEL key_by_quality(const Work *w, int32_t index) {
    w->keys[index] = (uint64_t)scalar_bin(w->tracks.at[index].score * 16.0f, (1 << QUALITY_KEY_BITS) - 1);
    w->order[index] = index;
}

KERNEL note_ranks(const Work *w, int32_t rank) { w->rank[w->order[rank]] = rank; }

/* The sector of a track's middle hit in the top 6 bits, and its time bin in the low 18; all ones if it was removed. */
INLINE uint32_t place_of(const Work *w, const Track *track) {
    for (int32_t row = (track->first_row + track->last_row) / 2; row <= track->last_row && track->hits > 0; row++) {
        const Slot slot = w->tracks.slots[track->slots + row];
        if (slot.hit != NONE)
            return (uint32_t)(slot.info & SLOT_SECTOR) << 26 | (uint32_t)(w->hits[slot.hit].when & HIT_TIME) >> 6;
    }
    return UINT32_MAX;
}

KERNEL key_by_place(const Work *w, int32_t index) {
    const uint32_t place = place_of(w, &w->tracks.at[index]);
    w->keys[index] = (place >> 26) << 10 | (place >> 8 & 1023);
    w->order[index] = index;
}

/* The closed ends have buckets of their own. */
INLINE int32_t row_bucket(int32_t row) { return (row + ROW_BUCKET - OPEN_END_ROWS) / ROW_BUCKET; }

/* Sector by sector, so that the tracks at work together share their hits' cache lines. Within one, the long tracks
 * come first, so that the last batches to start are quick. */
KERNEL key_by_rows(const Work *w, int32_t index) {
    const Track *track = &w->tracks.at[index];
    const int32_t first = row_bucket(track->first_row), span = row_bucket(track->last_row) - first;
    w->keys[index] = place_of(w, track) | (uint32_t)(14 - span) << 22 | (uint32_t)first << 18;
    w->order[index] = index;
}

#endif
