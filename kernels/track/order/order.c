/* See order.h. */
#include "track/order/order.h"

ORDER_KERNELS(USE_KERNEL)

SortPairs take_sort_pairs(Chain *chain, int32_t count) {
    SortPairs pairs;
    TAKE(chain, pairs.keys, count);
    TAKE(chain, pairs.order, count);
    return pairs;
}

int32_t *sorted_order(Chain *chain, SortPairs pairs, int32_t count, int bits) {
    device_sort(chain->device, pairs.keys, pairs.order, count, bits);
    RELEASE(chain, pairs.keys);
    return pairs.order;
}

int32_t *order_by_rows(Chain *chain, const HitSet *hits, const TrackSet *tracks) {
    const SortPairs pairs = take_sort_pairs(chain, tracks->count);
    LAUNCH(chain, key_by_rows, tracks->count, .tracks = VIEW_OF(*tracks), .hits = hits->at, .out = pairs);
    return sorted_order(chain, pairs, tracks->count, ROWS_KEY_BITS);
}

int32_t *order_by_place(Chain *chain, const HitSet *hits, const TrackSet *tracks) {
    const SortPairs pairs = take_sort_pairs(chain, tracks->count);
    LAUNCH(chain, key_by_place, tracks->count, .tracks = VIEW_OF(*tracks), .hits = hits->at, .out = pairs);
    return sorted_order(chain, pairs, tracks->count, PLACE_KEY_BITS);
}

int32_t *order_by_quality(Chain *chain, const TrackSet *tracks) {
    const SortPairs pairs = take_sort_pairs(chain, tracks->count);
    LAUNCH(chain, key_by_quality, tracks->count, .tracks = VIEW_OF(*tracks), .out = pairs);
    return sorted_order(chain, pairs, tracks->count, QUALITY_KEY_BITS);
}
