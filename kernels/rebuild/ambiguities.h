/* Settles the hits that several rebuilt tracks want.
 *
 * Every track bids for its hits with its rank (claim_hits), and one that loses most of them is a clone. In further
 * rounds a loser bids for its runners-up, below every earlier bid. What is still lost then is shared, up to a limit,
 * or given up. */
#ifndef TPC_AMBIGUITIES_H
#define TPC_AMBIGUITIES_H

#include "sector/select_tracklets.h"

/* The bids of round k lie in the k-th block of `tracks.count` numbers from the top. 0 is no bid. */
INLINE int32_t bid_in_round(const Work *w, int32_t track, int32_t round) {
    return bid_of(w, track) - round * w->tracks.count;
}

/* The runner-up that a slot bids for in a round, or NONE. */
INLINE int32_t next_choice(Slot slot, int32_t round) {
    const int32_t distance = OTHER_DISTANCE(slot.info, round - 1);
    return (slot.info & (SLOT_LOST | SLOT_SPLIT)) == SLOT_LOST && distance ? slot.hit + distance : NONE;
}

/* A track that is no clone bids for the runners-up of all later rounds at once: a later round's bid never beats an
 * earlier one's. */
KERNEL remove_clones(const Work *w, int32_t index) {
    const Track track = w->tracks.at[index];
    const Slot *slots = w->tracks.slots + track.slots;
    int32_t lost = 0, with_choice = 0;
    for (int32_t row = track.first_row; row <= track.last_row; row++) {
        lost += (slots[row].info & SLOT_LOST) != 0;
        with_choice += next_choice(slots[row], 1) != NONE;
    }
    if ((float)lost > SETTING(w, clone_shared) * (float)track.hits) {
        w->tracks.at[index].hits = 0;
        return;
    }
    for (int32_t row = track.first_row; row <= track.last_row && with_choice; row++)
        for (int32_t round = 1; round < SETTING(w, rebuild_rounds); round++) {
            const int32_t hit = next_choice(slots[row], round);
            if (hit != NONE) atomic_max(&w->claims[hit], bid_in_round(w, index, round));
        }
}

/* Gives a slot the first runner-up that it won. */
INLINE Slot after_rounds(const Work *w, int32_t index, Slot *slot) {
    const Slot old = *slot;
    for (int32_t round = 1; round < SETTING(w, rebuild_rounds) && (old.info & SLOT_LOST); round++) {
        const int32_t hit = next_choice(old, round);
        if (hit == NONE || w->claims[hit] != bid_in_round(w, index, round)) continue;
        const Slot won = {hit, WITHOUT_OTHERS(old.info) & ~SLOT_LOST};
        return *slot = won;
    }
    return old;
}

/* How much a hit speaks for the track running through its row. A merged cluster is expected to be shared. */
INLINE int32_t support_of(Slot slot) {
    if (!(slot.info & SLOT_LOST)) return 2;
    return (slot.info & (SLOT_BLURRED | SLOT_DOUBTFUL)) == SLOT_BLURRED ? 1 : -1;
}

/* Keeps the stretch with the most support. A track gives up lost hits outside it, doubtful ones, and if it would share
 * too many, those that do not look merged. */
KERNEL settle_hits(const Work *w, int32_t index) {
    const Track track = w->tracks.at[index];
    if (track.hits == 0) return;
    Slot *slots = w->tracks.slots + track.slots;
    int32_t lead = 0, start = 0, best_lead = 0, first = 0, last = NONE, own = 0, merged = 0;
    for (int32_t row = track.first_row; row <= track.last_row; row++) {
        const Slot slot = after_rounds(w, index, &slots[row]);
        if (slot.hit == NONE) continue;
        if (lead <= 0) lead = 0, start = row;
        lead += support_of(slot);
        if (lead > best_lead) best_lead = lead, first = start, last = row;
        own += support_of(slot) == 2, merged += support_of(slot) == 1;
    }
    const float may_share = SETTING(w, rebuild_share) ? SETTING(w, max_shared) * (float)track.hits : 0.0f;
    const int32_t least_support = (float)(track.hits - own) <= may_share ? -1 : (float)merged <= may_share ? 1 : 2;
    int32_t hits = 0;
    for (int32_t row = track.first_row; row <= track.last_row; row++) {
        const Slot slot = slots[row];
        if (slot.hit == NONE) continue;
        const bool doubtful = (slot.info & SLOT_LOST) && (slot.info & SLOT_DOUBTFUL);
        const bool given_up = row < first || row > last || doubtful || support_of(slot) < least_support;
        const int32_t info = (slot.info & ~SLOT_DOUBTFUL) | (given_up ? SLOT_REJECTED : 0);
        if (info != slot.info) slots[row].info = info;
        hits += !given_up;
    }
    const bool kept =
        hits >= SETTING(w, min_hits) && track.score * (float)own >= SETTING(w, min_score) * (float)track.hits;
    w->tracks.at[index].hits = kept ? hits : 0;
}

/* Without a rebuild, this alone removes tracks. */
KERNEL remove_short_tracks(const Work *w, int32_t index) {
    Track *track = &w->tracks.at[index];
    if (track->hits < SETTING(w, min_hits) || track->score < SETTING(w, min_score)) track->hits = 0;
}

#endif
