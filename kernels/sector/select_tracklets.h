/* Settles one round's tracklets. Each hit goes to the best tracklet that has it. A tracklet becomes a sector track
 * with the stretch of rows in which it mostly won, if that is long enough. */
#ifndef TPC_SELECT_TRACKLETS_H
#define TPC_SELECT_TRACKLETS_H

#include "fit/slots.h"
#include "prepare/hit.h"

/* Each round's bids lie above those of the rounds before, so the claims need no clearing. */
INLINE int32_t bid_of(const Work *w, int32_t track) { return w->bid_base + w->rank[track]; }

#define EACH_MEMBER_ROW(row, track, member)                                                                            \
    for (int32_t row = (track).first_row + (member); (row) <= (track).last_row && (track).hits > 0; (row) += TEAM_SIZE)

KERNEL claim_hits(const Work *w, int32_t item, int32_t member) {
    const Track track = w->tracks.at[w->order[item]];
    const int32_t bid = bid_of(w, w->order[item]);
    EACH_MEMBER_ROW (row, track, member) {
        const Slot slot = w->tracks.slots[track.slots + row];
        if (slot.hit != NONE) atomic_max(&w->claims[slot.hit], bid);
        for (int k = 1; k <= SLOT_OTHERS && (slot.info & SLOT_SPLIT); k++) {
            const int32_t part = slot_part(slot, k);
            if (part != NONE && (!w->all_hits || w->all_hits[part].where >= 0)) atomic_max(&w->claims[part], bid);
        }
    }
}

/* Marks the slots whose hit went to a higher bid, and takes out the other parts that did. */
KERNEL mark_losses(const Work *w, int32_t item, int32_t member) {
    const Track track = w->tracks.at[w->order[item]];
    const int32_t bid = bid_of(w, w->order[item]);
    EACH_MEMBER_ROW (row, track, member) {
        const Slot slot = w->tracks.slots[track.slots + row];
        if (slot.hit == NONE) continue;
        int32_t info = slot.info | (w->claims[slot.hit] != bid ? SLOT_LOST : 0);
        for (int k = 1; k <= SLOT_OTHERS && (slot.info & SLOT_SPLIT); k++) {
            const int32_t part = slot_part(slot, k);
            if (part != NONE && w->claims[part] != bid) info &= ~other_bits(OTHER_CODES, k - 1);
        }
        if (info != slot.info) w->tracks.slots[track.slots + row].info = info;
    }
}

/* Finds the stretch with the most hits won over hits lost. */
KERNEL judge_tracklets(const Work *w, int32_t index) {
    const Track whole = w->tracks.at[index];
    Track best = whole;
    int32_t lead = 0, won = 0, start = 0, best_lead = 0;
    best.hits = 0;
    for (int32_t row = whole.first_row; row <= whole.last_row; row++) {
        const Slot slot = w->tracks.slots[whole.slots + row];
        if (slot.hit == NONE) continue;
        if (lead <= 0) lead = 0, won = 0, start = row;
        lead += slot.info & SLOT_LOST ? -1 : 1;
        won += !(slot.info & SLOT_LOST);
        if (lead > best_lead) best_lead = lead, best.first_row = start, best.last_row = row, best.hits = won;
    }
    w->offsets[index] = best.hits >= w->min_won;
    if (best.hits < w->min_won) return;
    best.score *= (float)best.hits / (float)whole.hits;
    w->tracks.at[index] = best;
    w->places[index] = (int32_t)atomic_add_wide(&w->counters->slots, (uint64_t)best.last_row - best.first_row + 1);
}

KERNEL keep_tracklets(const Work *w, int32_t item, int32_t member) {
    const int32_t index = w->order[item];
    if (w->offsets[index + 1] == w->offsets[index]) return;
    Track track = w->tracks.at[index];
    const int32_t from = track.slots;
    track.slots = w->made.slots_used + w->places[index] - track.first_row;
    EACH_MEMBER_ROW (row, track, member) {
        Slot slot = w->tracks.slots[from + row];
        if (slot.info & SLOT_LOST) slot.hit = NONE;
        slot.info &= ~(SLOT_DOUBTFUL | SLOT_LOST);
        w->made.slots[track.slots + row] = slot;
        UNROLL for (int k = 0; k <= SLOT_OTHERS; k++) {
            if (slot_part(slot, k) != NONE) set_bits(&w->hits[slot_part(slot, k)].where, HIT_TAKEN);
        }
    }
    if (member == 0) w->made.at[w->made.count + w->offsets[index]] = track;
}

#endif
