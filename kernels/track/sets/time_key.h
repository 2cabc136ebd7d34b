/* Sort keys made of a group, which stands for a place, and then a time. */
#ifndef TPC_TRACK_TIME_KEY_H
#define TPC_TRACK_TIME_KEY_H

#include "track/sets/hit.h"

enum { KEY_TIME_BITS = 26, TIME_KEY_BITS = 35, NO_GROUP = (1 << (TIME_KEY_BITS - KEY_TIME_BITS)) - 1 };

/* Keys in rising order, and the item of each. */
typedef struct {
    const uint64_t *keys;
    const int32_t *order;
    int32_t count;
} SortedKeys;

/* The key has room for the clusters' whole range of times before and after that range. */
INLINE uint64_t time_key(int32_t group, int32_t tick) {
    const int32_t since = max_int(0, min_int(tick + (HIT_TIME + 1), (1 << KEY_TIME_BITS) - 1));
    return (uint64_t)group << KEY_TIME_BITS | (uint64_t)since;
}

INLINE int32_t first_key_from(const SortedKeys *sorted, uint64_t key) {
    int32_t low = 0;
    for (int32_t count = sorted->count; count > 0;) {
        const int32_t half = count / 2;
        const bool before = sorted->keys[low + half] < key;
        low += before ? half + 1 : 0;
        count = before ? count - half - 1 : half;
    }
    return low;
}

#endif
