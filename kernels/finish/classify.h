/* Gives every cluster its owner and its class. */
#ifndef TPC_CLASSIFY_H
#define TPC_CLASSIFY_H

#include "finish/owners.h"
#include "fit/pass.h"

#define ADJACENT_REACH 1.0f

KERNEL claim_track_hits(const Work *w, Int item, Mask live) {
    const Int index = load_ints(w->order, item, live);
    const Tracks tracks = load_tracks(&w->tracks, index, live);
    const Pass rows = {tracks.first_row, tracks.last_row, 1, (Mask)(live & (tracks.hits > 0))};
    EACH_ROW (row, rows) {
        const Slots slots = load_slots(&w->tracks, &tracks, INT(row), rows.live);
        const Mask accepted = (slots.hit >= 0) & except(has_flag(slots.info, SLOT_REJECTED | SLOT_OUTLIER));
        EACH_LANE (lane) {
            const Slot slot = {LANE(slots.hit, lane), LANE(slots.info, lane)};
            for (int k = 0; k <= SLOT_OTHERS; k++)
                if (slot_part(slot, k) != NONE)
                    claim_as(w, slot_part(slot, k), LANE(accepted, lane) ? TPC_CLASS_ON_TRACK : TPC_CLASS_REJECTED,
                             LANE(index, lane));
        }
        claim_around(w, (slots.info & SLOT_SECTOR) * TPC_ROWS + row, hit_where(w, slots.hit, accepted) & HIT_PAD,
                     hit_when(w, slots.hit, accepted) & HIT_TIME, ADJACENT_REACH,
                     REAL(w->geometry->rows[row].steps_per_cm), TPC_CLASS_ADJACENT, index, accepted);
    }
}

KERNEL classify_clusters(const Work *w, int32_t hit) {
    const int32_t owner = w->owners[hit], cluster = w->cluster_of[hit];
    w->cluster_class[cluster] = (uint8_t)(owner >> OWNER_TRACK_BITS);
    w->cluster_track[cluster] = owner ? w->track_of[OWNER_TRACKS - (owner & OWNER_TRACKS)] : TPC_NONE;
}

#endif
