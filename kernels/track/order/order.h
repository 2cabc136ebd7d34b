/* Orders of tracks. Each is a buffer with an entry per track, which the caller releases. */
#ifndef TPC_TRACK_ORDER_ORDER_H
#define TPC_TRACK_ORDER_ORDER_H

#include "track/hit_set.h"
#include "track/order/kernels.h"
#include "track/track_set.h"

/* The tracks' indices, so that batches of lanes get tracks with like rows. */
int32_t *order_by_rows(Chain *chain, const HitSet *hits, const TrackSet *tracks);
/* Likewise, by sector and time, so that teams at work together touch the same hits. The merger numbers its tracks in
 * this order, and equal scores rank by number, so it shows in the result. */
int32_t *order_by_place(Chain *chain, const HitSet *hits, const TrackSet *tracks);
/* By rising score. */
int32_t *order_by_quality(Chain *chain, const TrackSet *tracks);

/* For orders of a stage's own: room for keys and indices, and the sorted indices of those that a kernel has filled. */
SortPairs take_sort_pairs(Chain *chain, int32_t count);
int32_t *sorted_order(Chain *chain, SortPairs pairs, int32_t count, int bits);

#endif
