/* See order.h. */
#include "track/order/order.h"

ORDER_KERNELS(USE_KERNEL)

SortPairs take_sort_pairs(Run *run, int32_t count) {
    SortPairs pairs;
    SCRATCH(run, pairs.keys, count);
    SCRATCH(run, pairs.order, count);
    return pairs;
}

int32_t *sorted_order(Run *run, SortPairs pairs, int32_t count, int bits) {
    device_sort(run->device, pairs.keys, pairs.order, count, bits);
    RELEASE(run, pairs.keys);
    return pairs.order;
}

int32_t *order_by_rows(Run *run, const HitSet *hits, const TrackSet *tracks) {
    const SortPairs pairs = take_sort_pairs(run, tracks->count);
    LAUNCH(run, key_by_rows, tracks->count, .tracks = VIEW_OF(*tracks), .hits = hits->at, .out = pairs);
    return sorted_order(run, pairs, tracks->count, ROWS_KEY_BITS);
}

int32_t *order_by_place(Run *run, const HitSet *hits, const TrackSet *tracks) {
    const SortPairs pairs = take_sort_pairs(run, tracks->count);
    LAUNCH(run, key_by_place, tracks->count, .tracks = VIEW_OF(*tracks), .hits = hits->at, .out = pairs);
    return sorted_order(run, pairs, tracks->count, PLACE_KEY_BITS);
}

int32_t *order_by_quality(Run *run, const TrackSet *tracks) {
    const SortPairs pairs = take_sort_pairs(run, tracks->count);
    LAUNCH(run, key_by_quality, tracks->count, .tracks = VIEW_OF(*tracks), .out = pairs);
    return sorted_order(run, pairs, tracks->count, QUALITY_KEY_BITS);
}
