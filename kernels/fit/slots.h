/* Reading and writing the slots of tracks, one at a time and in lanes. */
#ifndef TPC_SLOTS_H
#define TPC_SLOTS_H

#include "math/functions.h"
#include "work.h"

/* The slant has 32 codes to a doubling, from 1. */
enum { SLANT_ZERO = 127 << 23, SLANT_STEP_BITS = 18 };
enum { OTHER_CODES = (1 << SLOT_OTHER_BITS) - 1, OTHER_SIGN = 1 << (SLOT_OTHER_BITS - 1) };

/* The distance from a slot's hit to its other hit k; 0 if it has none. For lanes and scalars. */
#define OTHER_DISTANCE(info, k)                                                                                        \
    (((((info) >> (SLOT_OTHERS_SHIFT + (k)*SLOT_OTHER_BITS)) & OTHER_CODES) ^ OTHER_SIGN) - OTHER_SIGN)
#define WITHOUT_OTHERS(info) ((info) & ((1 << SLOT_OTHERS_SHIFT) - 1))

INLINE int32_t other_bits(int32_t distance, int k) {
    return (int32_t)((uint32_t)(distance & OTHER_CODES) << (SLOT_OTHERS_SHIFT + k * SLOT_OTHER_BITS));
}

INLINE Int other_lane_bits(Int distance, int k) {
    return distance * (1 << (SLOT_OTHERS_SHIFT + k * SLOT_OTHER_BITS)) & other_bits(OTHER_CODES, k);
}

/* Part k of the crossing that a slot holds, 0 being its own hit; or NONE. */
INLINE int32_t slot_part(Slot slot, int k) {
    if (k == 0 || slot.hit == NONE) return slot.hit;
    const int32_t distance = slot.info & SLOT_SPLIT ? OTHER_DISTANCE(slot.info, k - 1) : 0;
    return distance ? slot.hit + distance : NONE;
}

INLINE bool slot_holds(Slot slot, int32_t hit) {
    return slot_part(slot, 0) == hit || slot_part(slot, 1) == hit || slot_part(slot, 2) == hit;
}

INLINE Slot slot_at(const TrackSet *set, const Track *track, int32_t row) {
    const Slot empty = {NONE, 0};
    return row >= track->first_row && row <= track->last_row ? set->slots[track->slots + row] : empty;
}

/* Finds room in `made` for a track's rows. If the pool is full, the host sees it and runs the kernel again with a
 * larger one. Where a track lies in the pool varies from run to run, and nothing depends on it. */
INLINE bool reserve_slots(const Work *w, Track *track) {
    const uint64_t rows = (uint64_t)max_int(track->last_row - track->first_row + 1, 0);
    const uint64_t at = (uint64_t)w->made.slots_used + (rows ? atomic_add_wide(&w->counters->slots, rows) : 0);
    const bool fits = at + rows <= (uint64_t)w->made.slot_capacity;
    track->slots = fits ? (int32_t)at - track->first_row : 0;
    return fits;
}

typedef struct __attribute__((aligned(8))) {
    Int hit, info;
} Slots;

typedef struct {
    Int slots, first_row, last_row, hits, time0, flags;
    Real score;
} Tracks;

INLINE Tracks load_tracks(const TrackSet *set, Int index, Mask live) {
    const Tracks tracks = {GATHER_INT(set->at, index, slots, live),    GATHER_INT(set->at, index, first_row, live),
                           GATHER_INT(set->at, index, last_row, live), GATHER_INT(set->at, index, hits, live),
                           GATHER_INT(set->at, index, time0, live),    GATHER_INT(set->at, index, flags, live),
                           GATHER(set->at, index, score, live)};
    return tracks;
}

INLINE Slots no_slots(void) {
    const Slots slots = {INT(NONE), INT(0)};
    return slots;
}

INLINE Slots load_slots(const TrackSet *set, const Tracks *tracks, Int row, Mask mask) {
    const Mask inside = mask & (row >= tracks->first_row) & (row <= tracks->last_row);
    Slots slots;
    gather_pairs(set->slots, tracks->slots + row, inside, &slots.hit, &slots.info);
    slots.hit = pick_int(inside, slots.hit, NONE);
    return slots;
}

INLINE Mask has_flag(Int bits, int32_t flag) { return (bits & flag) != 0; }
INLINE Int flag_if(Mask mask, int32_t flag) { return pick_int(mask, flag, 0); }
INLINE Mask can_be_fitted(Slots slots) { return (slots.hit >= 0) & ((slots.info & (SLOT_STEEP | SLOT_REJECTED)) == 0); }

INLINE Slots pick_slots(Mask mask, Slots yes, Slots no) {
    const Slots slots = {pick_int(mask, yes.hit, no.hit), pick_int(mask, yes.info, no.info)};
    return slots;
}

INLINE void note_slots(Slots *to, Slots slots, Mask mask) {
#if TPC_GPU
    if (mask) *to = slots;
#else
    *to = pick_slots(mask, slots, *to);
#endif
}

/* Stores tracks with their slots, given by row, in `made`. Those not `kept` are stored as removed. */
INLINE void store_tracks(const Work *w, Int index, const Tracks *tracks, const Slots *by_row, Mask kept, Mask live) {
    EACH_LANE (lane) {
        if (!LANE(live, lane)) continue;
        Track track = {0, 0, NONE, 0, LANE(tracks->time0, lane), LANE(tracks->flags, lane), 0.0f};
        if (LANE(kept, lane)) {
            track.first_row = LANE(tracks->first_row, lane), track.last_row = LANE(tracks->last_row, lane);
            track.score = LANE(tracks->score, lane);
        }
        if (!reserve_slots(w, &track)) continue;
        for (int32_t row = track.first_row; row <= track.last_row; row++) {
            const Slot slot = {LANE(by_row[row].hit, lane), LANE(by_row[row].info, lane)};
            w->made.slots[track.slots + row] = slot;
            track.hits += slot.hit != NONE;
        }
        w->made.at[LANE(index, lane)] = track;
    }
}

#endif
