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

KERNEL key_by_place(const Work *w, int32_t index) {
    const Track *track = &w->tracks.at[index];
    uint32_t key = (1 << REGION_KEY_BITS) - 1;
    for (int32_t row = (track->first_row + track->last_row) / 2; row <= track->last_row && track->hits > 0; row++) {
        const Slot slot = w->tracks.slots[track->slots + row];
        if (slot.hit == NONE) continue;
        key = (uint32_t)((slot.info & SLOT_SECTOR) << 10 | (w->hits[slot.hit].when & HIT_TIME) >> 14);
        break;
    }
    w->keys[index] = key;
    w->order[index] = index;
}

/* The closed ends have buckets of their own. */
INLINE int32_t row_bucket(int32_t row) { return (row + ROW_BUCKET - OPEN_END_ROWS) / ROW_BUCKET; }

/* Long tracks come first, so that the last batches to start are quick. Removed ones come last. */
KERNEL key_by_rows(const Work *w, int32_t index) {
    const Track *track = &w->tracks.at[index];
    uint32_t key = UINT32_MAX;
    if (track->hits > 0) {
        const Slot slot = w->tracks.slots[track->slots + track->first_row];
        const int32_t first = row_bucket(track->first_row), span = row_bucket(track->last_row) - first;
        const int32_t time = slot.hit == NONE ? 0 : w->hits[slot.hit].when & HIT_TIME;
        key = (uint32_t)(14 - span) << 28 | (uint32_t)(first << 24 | (slot.info & SLOT_SECTOR) << 18 | time >> 6);
    }
    w->keys[index] = key;
    w->order[index] = index;
}

#endif
