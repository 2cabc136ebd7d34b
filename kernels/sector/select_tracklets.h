/* Settles one round's tracklets. Each hit goes to the best tracklet that has it. A tracklet becomes a sector track
 * with the stretch of rows in which it mostly won, if that is long enough. */
#ifndef TPC_SELECT_TRACKLETS_H
#define TPC_SELECT_TRACKLETS_H

#include "fit/slots.h"
#include "prepare/hit.h"

/* Each round's bids lie above those of the rounds before, so the claims need no clearing. */
INLINE int32_t bid_of(const Work *w, int32_t track) { return w->bid_base + w->rank[track]; }

KERNEL claim_hits(const Work *w, int32_t index) {
    const Track track = w->tracks.at[index];
    const int32_t bid = bid_of(w, index);
    for (int32_t row = track.first_row; row <= track.last_row && track.hits > 0; row++) {
        const Slot slot = w->tracks.slots[track.slots + row];
        UNROLL for (int k = 0; k <= SLOT_OTHERS; k++) {
            const int32_t hit = slot_part(slot, k);
            if (hit != NONE && (k == 0 || !w->all_hits || w->all_hits[hit].where >= 0))
                atomic_max(&w->claims[hit], bid);
        }
    }
}

/* The slot without the other parts that went to another bid, and without runners-up. */
INLINE Slot without_lost_parts(const Work *w, Slot slot, int32_t bid) {
    Slot kept = {slot.hit, WITHOUT_OTHERS(slot.info)};
    UNROLL for (int k = 0; k < SLOT_OTHERS; k++) {
        const int32_t part = slot_part(slot, k + 1);
        if (part != NONE && w->claims[part] == bid) kept.info |= other_bits(part - slot.hit, k);
    }
    return kept;
}

/* Finds the stretch with the most hits won over hits lost. */
KERNEL judge_tracklets(const Work *w, int32_t index) {
    Track *track = &w->tracks.at[index];
    const int32_t bid = bid_of(w, index), last_row = track->last_row, had = track->hits;
    int32_t lead = 0, won = 0, start = 0, best_lead = 0;
    track->hits = 0;
    for (int32_t row = track->first_row; row <= last_row; row++) {
        Slot *slot = &w->tracks.slots[track->slots + row];
        if (slot->hit == NONE) continue;
        if (w->claims[slot->hit] != bid) {
            slot->hit = NONE, lead--;
            continue;
        }
        if (lead <= 0) lead = 0, won = 0, start = row;
        lead++, won++;
        if (lead > best_lead) best_lead = lead, track->first_row = start, track->last_row = row, track->hits = won;
    }
    const bool kept = track->hits >= w->min_won;
    if (kept) {
        track->score *= (float)track->hits / (float)had;
        atomic_add_wide(&w->counters->slots, (uint64_t)(track->last_row - track->first_row + 1));
    }
    w->offsets[index] = kept;
}

KERNEL keep_tracklets(const Work *w, int32_t index) {
    if (w->offsets[index + 1] == w->offsets[index]) return;
    const int32_t bid = bid_of(w, index), from = w->tracks.at[index].slots;
    Track track = w->tracks.at[index];
    if (!reserve_slots(w, &track)) return;
    for (int32_t row = track.first_row; row <= track.last_row; row++) {
        Slot slot = without_lost_parts(w, w->tracks.slots[from + row], bid);
        slot.info &= ~SLOT_DOUBTFUL;
        w->made.slots[track.slots + row] = slot;
        UNROLL for (int k = 0; k <= SLOT_OTHERS; k++) {
            if (slot_part(slot, k) != NONE) w->hits[slot_part(slot, k)].where |= HIT_TAKEN;
        }
    }
    w->made.at[w->made.count + w->offsets[index]] = track;
}

#endif
