/* What merging sector tracks and joining looper legs have in common. Each track names its few likeliest partners,
 * every such pair is judged, and a pair is accepted if it is the cheapest for both of its tracks. */
#ifndef TPC_PAIRS_H
#define TPC_PAIRS_H

#include "prepare/hit.h"
#include "work.h"

enum { NO_GROUP = (1 << (PLACE_KEY_BITS - PLACE_TIME_BITS)) - 1 };

INLINE uint64_t place_key(const Work *w, int32_t group, int32_t time) {
    const int32_t since = max_int(0, min_int(time - w->first_time + (1 << 24), (1 << PLACE_TIME_BITS) - 1));
    return (uint64_t)group << PLACE_TIME_BITS | (uint64_t)since;
}

INLINE int32_t first_key_from(const uint64_t *keys, int32_t count, uint64_t key) {
    int32_t low = 0;
    while (count > 0) {
        const int32_t half = count / 2;
        const bool before = keys[low + half] < key;
        low += before ? half + 1 : 0;
        count = before ? count - half - 1 : half;
    }
    return low;
}

typedef struct {
    int32_t track[PARTNERS];
    float mismatch[PARTNERS];
} Shortlist;

INLINE Shortlist empty_shortlist(float worst) {
    Shortlist list;
    UNROLL for (int k = 0; k < PARTNERS; k++) list.track[k] = NONE, list.mismatch[k] = worst;
    return list;
}

INLINE void consider(Shortlist *list, int32_t track, float mismatch) {
    if (!(mismatch < list->mismatch[PARTNERS - 1])) return;
    UNROLL for (int k = 0; k < PARTNERS; k++) {
        if (mismatch >= list->mismatch[k]) continue;
        const int32_t other = list->track[k];
        const float other_mismatch = list->mismatch[k];
        list->track[k] = track, list->mismatch[k] = mismatch;
        track = other, mismatch = other_mismatch;
    }
}

INLINE void store_shortlist(const Work *w, int32_t track, const Shortlist *list) {
    int32_t count = 0;
    UNROLL for (int k = 0; k < PARTNERS; k++) {
        w->partners[(int64_t)track * PARTNERS + k] = list->track[k];
        count += list->track[k] != NONE;
    }
    w->offsets[track] = count;
}

KERNEL list_pairs(const Work *w, int32_t track) {
    for (int32_t pair = w->offsets[track], k = 0; pair < w->offsets[track + 1]; pair++, k++) {
        w->pairs[pair].first = (uint32_t)track;
        w->pairs[pair].second = (uint32_t)w->partners[(int64_t)track * PARTNERS + k];
    }
}

/* The higher the bid, the cheaper the pair; costs are not negative. */
INLINE uint64_t pair_bid(const TpcMergePair *pair, int32_t index) {
    return ~((uint64_t)float_bits(pair->cost) << 32 | (uint64_t)index);
}

KERNEL bid_for_partners(const Work *w, int32_t index) {
    const TpcMergePair *pair = &w->pairs[index];
    if (pair->verdict != TPC_MERGE_ACCEPTED) return;
    atomic_max_wide(&w->best_pair[2 * (int64_t)pair->first], pair_bid(pair, index));
    atomic_max_wide(&w->best_pair[2 * (int64_t)pair->second + 1], pair_bid(pair, index));
}

KERNEL accept_pairs(const Work *w, int32_t index) {
    TpcMergePair *pair = &w->pairs[index];
    if (pair->verdict != TPC_MERGE_ACCEPTED) return;
    const uint64_t of_first = w->best_pair[2 * (int64_t)pair->first];
    const uint64_t of_second = w->best_pair[2 * (int64_t)pair->second + 1];
    const uint64_t best = of_first > of_second ? of_first : of_second;
    if (best != pair_bid(pair, index)) {
        pair->verdict = TPC_MERGE_OUTBID;
        pair->limit = bits_float((int32_t)(~best >> 32));
        return;
    }
    w->next[pair->first] = (int32_t)pair->second;
    w->previous[pair->second] = (int32_t)pair->first;
    w->next_pair[pair->first] = index;
}

/* Counts links that are not mutual, and tracks from which no first track can be reached. Without either, the links
 * form paths, and each track lies on exactly one. */
KERNEL validate_links(const Work *w, int32_t track) {
    const int32_t next = w->next[track], previous = w->previous[track];
    bool fault = (next != NONE && w->previous[next] != track) || (previous != NONE && w->next[previous] != track);
    int32_t steps = 0;
    for (int32_t at = previous; at != NONE && !fault; at = w->previous[at]) fault = ++steps >= w->tracks.count;
    if (fault) atomic_add(&w->counters->faults, 1);
}

#endif
