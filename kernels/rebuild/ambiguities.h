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

KERNEL remove_clones(const Work *w, int32_t index) {
    Track *track = &w->tracks.at[index];
    const int32_t bid = bid_in_round(w, index, 0);
    int32_t lost = 0;
    for (int32_t row = track->first_row; row <= track->last_row; row++) {
        Slot *slot = &w->tracks.slots[track->slots + row];
        if (slot->hit == NONE || w->claims[slot->hit] == bid) continue;
        slot->info |= SLOT_LOST;
        lost++;
    }
    if ((float)lost > SETTING(w, clone_shared) * (float)track->hits) track->hits = 0;
}

/* The runner-up that a slot bids for in a round, or NONE. */
INLINE int32_t next_choice(Slot slot, int32_t round) {
    const int32_t distance = OTHER_DISTANCE(slot.info, round - 1);
    return (slot.info & (SLOT_LOST | SLOT_SPLIT)) == SLOT_LOST && distance ? slot.hit + distance : NONE;
}

/* Bids for the runners-up of all later rounds at once: a later round's bid never beats an earlier one's. */
KERNEL claim_runners_up(const Work *w, int32_t index) {
    const Track track = w->tracks.at[index];
    for (int32_t row = track.first_row; row <= track.last_row && track.hits > 0; row++) {
        const Slot slot = w->tracks.slots[track.slots + row];
        for (int32_t round = 1; round < SETTING(w, rebuild_rounds); round++) {
            const int32_t hit = next_choice(slot, round);
            if (hit != NONE) atomic_max(&w->claims[hit], bid_in_round(w, index, round));
        }
    }
}

/* The slot after all rounds: with a runner-up that it won, and without the parts that it lost. */
INLINE Slot after_rounds(const Work *w, int32_t index, Slot slot) {
    for (int32_t round = 1; round < SETTING(w, rebuild_rounds); round++) {
        const int32_t hit = next_choice(slot, round);
        if (hit == NONE || w->claims[hit] != bid_in_round(w, index, round)) continue;
        const Slot won = {hit, WITHOUT_OTHERS(slot.info) & ~SLOT_LOST};
        return won;
    }
    return without_lost_parts(w, slot, bid_in_round(w, index, 0));
}

/* How much a hit speaks for the track running through its row. A merged cluster is expected to be shared. */
INLINE int32_t support_of(Slot slot) {
    if (!(slot.info & SLOT_LOST)) return 2;
    return (slot.info & (SLOT_BLURRED | SLOT_DOUBTFUL)) == SLOT_BLURRED ? 1 : -1;
}

/* Keeps the stretch with the most support. A track gives up lost hits outside it, doubtful ones, and if it would share
 * too many, those that do not look merged. */
KERNEL settle_hits(const Work *w, int32_t index) {
    Track *track = &w->tracks.at[index];
    if (track->hits == 0) return;
    Slot *slots = w->tracks.slots + track->slots;
    int32_t lead = 0, start = 0, best_lead = 0, first = 0, last = NONE, own = 0, merged = 0, lost = 0;
    for (int32_t row = track->first_row; row <= track->last_row; row++) {
        if (slots[row].hit == NONE) continue;
        const Slot slot = slots[row] = after_rounds(w, index, slots[row]);
        if (lead <= 0) lead = 0, start = row;
        lead += support_of(slot);
        if (lead > best_lead) best_lead = lead, first = start, last = row;
        own += support_of(slot) == 2, merged += support_of(slot) == 1, lost++;
    }
    lost -= own;
    const float may_share = SETTING(w, rebuild_share) ? SETTING(w, max_shared) * (float)(own + lost) : 0.0f;
    const int32_t least_support = (float)lost <= may_share ? -1 : (float)merged <= may_share ? 1 : 2;
    int32_t hits = 0;
    for (int32_t row = track->first_row; row <= track->last_row; row++) {
        if (slots[row].hit == NONE) continue;
        const int32_t info = slots[row].info;
        const bool doubtful = (info & SLOT_LOST) && (info & SLOT_DOUBTFUL);
        const bool given_up = row < first || row > last || doubtful || support_of(slots[row]) < least_support;
        slots[row].info = (info & ~SLOT_DOUBTFUL) | (given_up ? SLOT_REJECTED : 0);
        hits += !given_up;
    }
    const bool kept =
        hits >= SETTING(w, min_hits) && track->score * (float)own >= SETTING(w, min_score) * (float)(own + lost);
    track->hits = kept ? hits : 0;
}

/* Without a rebuild, this alone removes tracks. */
KERNEL remove_short_tracks(const Work *w, int32_t index) {
    Track *track = &w->tracks.at[index];
    if (track->hits < SETTING(w, min_hits) || track->score < SETTING(w, min_score)) track->hits = 0;
}

#endif
