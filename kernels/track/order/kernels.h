/* The kernels that put tracks in order. */
#ifndef TPC_TRACK_ORDER_KERNELS_H
#define TPC_TRACK_ORDER_KERNELS_H

#include "track/sets/hit.h"
#include "track/sets/records.h"

/* Each kernel makes a key for every track, to be sorted with its index. */
typedef struct {
    uint64_t *keys;
    int32_t *order;
} SortPairs;

enum { QUALITY_KEY_BITS = 16, PLACE_KEY_BITS = 16, ROWS_KEY_BITS = 32 };

typedef struct {
    TrackView tracks;
    SortPairs out;
} KeyByQuality;

typedef struct {
    TrackView tracks;
    const Hit *hits;
    SortPairs out;
} KeyByPlace;

#define ORDER_KERNELS(X)                                                                                               \
    X(key_by_quality, ITEM, KeyByQuality)                                                                              \
    X(key_by_rows, ITEM, KeyByPlace)                                                                                   \
    X(key_by_place, ITEM, KeyByPlace)

#endif
