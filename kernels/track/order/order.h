/* Orders of tracks. Each is a buffer with an entry per track, which is the caller's scratch. */
#ifndef TPC_TRACK_ORDER_ORDER_H
#define TPC_TRACK_ORDER_ORDER_H

#include "track/order/kernels.h"
#include "track/sets/hit_set.h"
#include "track/sets/track_set.h"

/* The tracks' indices, so that batches of lanes get tracks with like rows. */
int32_t *order_by_rows(Run *run, const HitSet *hits, const TrackSet *tracks);
/* Likewise, by side, time and sector, so that teams at work together touch the same hits. Sector tracks are numbered in
 * this order, and equal scores rank by number, so it shows in the result. */
int32_t *order_by_place(Run *run, const HitSet *hits, const TrackSet *tracks);
/* By rising score. */
int32_t *order_by_quality(Run *run, const TrackSet *tracks);

/* For orders of a stage's own: room for keys and indices, and the sorted indices of those that a kernel has filled. */
SortPairs take_sort_pairs(Run *run, int32_t count);
int32_t *sorted_order(Run *run, SortPairs pairs, int32_t count, int bits);

#endif
