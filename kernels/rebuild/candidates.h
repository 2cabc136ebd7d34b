/* For the history: the hits that the rebuild ranked in each row, and which of them each track ended up with. */
#ifndef TPC_CANDIDATES_H
#define TPC_CANDIDATES_H

#include "fit/slots.h"

/* Counts a track's candidates, and writes them once there is room. Their `cluster` is a hit until mark_candidates. */
KERNEL list_candidates(const Work *w, int32_t index) {
    const Track track = w->tracks.at[index];
    int32_t count = 0;
    for (int32_t row = track.first_row; row <= track.last_row; row++) {
        const Slot slot = w->tracks.slots[track.slots + row];
        for (int rank = 0; rank <= SLOT_OTHERS && slot.hit != NONE; rank++) {
            const int32_t distance = rank ? OTHER_DISTANCE(slot.info, rank - 1) : 0;
            if (rank && !distance) continue;
            const TpcCandidate candidate = {(uint32_t)index, (uint32_t)(slot.hit + distance), (uint8_t)row,
                                            (uint8_t)rank, 0};
            if (w->candidates) w->candidates[w->offsets[index] + count] = candidate;
            count++;
        }
    }
    if (!w->candidates) w->offsets[index] = count;
}

KERNEL mark_candidates(const Work *w, int32_t index) {
    TpcCandidate *candidate = &w->candidates[index];
    const Track *track = &w->tracks.at[candidate->track];
    const Slot slot = slot_at(&w->tracks, track, candidate->row);
    candidate->chosen =
        track->hits > 0 && !(slot.info & SLOT_REJECTED) && slot_holds(slot, (int32_t)candidate->cluster);
    candidate->cluster = (uint32_t)w->cluster_of[candidate->cluster];
}

#endif
