/* Sort keys for tracks: by quality, for contests, and by rows and place, for batches of lanes that keep in step. */
#ifndef TPC_TRACK_ORDER_SORT_KEYS_H
#define TPC_TRACK_ORDER_SORT_KEYS_H

#include "math/scalar.h"
#include "track/order/kernels.h"

/* Scores that differ by less than the inverse of this rank by their tracks' order. */
#define QUALITY_STEPS 16.0f
/* Tracks that begin in the same bucket of so many rows keep well enough in step. */
enum { ROW_BUCKET = 12 };
/* A place has the sector in its top 6 bits and the time bin in its low 18. */
enum { PLACE_SECTOR_SHIFT = 26, PLACE_BINS = (1 << 18) - 1 };
/* The short key has the time in periods of 256 bins, and so many bits of that come below the sector. */
enum { PERIOD_SHIFT = 8, BITS_BELOW_SECTOR = 2 };

KERNEL key_by_quality(const Context *ctx, const KeyByQuality *args, int32_t index) {
    (void)ctx;
    args->out.keys[index] =
        (uint64_t)scalar_bin(args->tracks.at[index].score * QUALITY_STEPS, (1 << QUALITY_KEY_BITS) - 1);
    args->out.order[index] = index;
}

/* That of a track's middle hit; all ones if it was removed. */
INLINE uint32_t place_of(const KeyByPlace *args, const Track *track) {
    for (int32_t row = (track->first_row + track->last_row) / 2; row <= track->last_row && track->hits > 0; row++) {
        const RowHit row_hit = args->tracks.row_hits[track->row_hits + row];
        if (row_hit.hit == NONE) continue;
        const uint32_t bin = (uint32_t)(args->hits[row_hit.hit].when & HIT_TIME) / TICKS_PER_BIN;
        return (uint32_t)(row_hit.info & ROW_HIT_SECTOR) << PLACE_SECTOR_SHIFT | bin;
    }
    return UINT32_MAX;
}

/* Many tracks reach into a neighbouring sector. So a few periods are taken round all sectors of a side, while the cache
 * still holds the last one's hits. */
KERNEL key_by_place(const Context *ctx, const KeyByPlace *args, int32_t index) {
    (void)ctx;
    const uint32_t place = place_of(args, &args->tracks.at[index]), period = (place & PLACE_BINS) >> PERIOD_SHIFT;
    const uint32_t sector = place >> PLACE_SECTOR_SHIFT, side = sector >= SECTORS_PER_SIDE;
    const uint32_t round =
        side * ((PLACE_BINS + 1) >> PERIOD_SHIFT >> BITS_BELOW_SECTOR) + (period >> BITS_BELOW_SECTOR);
    args->out.keys[index] =
        (round * SECTORS_PER_SIDE + sector % SECTORS_PER_SIDE) << BITS_BELOW_SECTOR | period % (1 << BITS_BELOW_SECTOR);
    args->out.order[index] = index;
}

/* The first few rows have a bucket of their own, since the merger does not fit ends that lie there. */
INLINE int32_t row_bucket(const Context *ctx, int32_t row) {
    return (row + ROW_BUCKET - min_int(SETTING(ctx, merge_open_rows), ROW_BUCKET - 1)) / ROW_BUCKET;
}

/* A GPU has about so many sectors' tracks at work together, in a time frame. */
enum { SECTORS_TOGETHER = TPC_GPU ? 3 : 1, LAST_ROW_BUCKET = 4 };
/* Between that group of sectors at the top of the key and the time at its bottom. */
enum { LAST_ROW_SHIFT = 20, SECTOR_IN_GROUP_SHIFT = 17, FIRST_ROW_SHIFT = 13, DROPPED_BIN_BITS = 5 };

/* Tracks that use the same cache lines should do so at the same time. So a group of sectors is taken from its outermost
 * ends to its innermost, about as fast as the first of them get inward. That also leaves short tracks for last. */
KERNEL key_by_rows(const Context *ctx, const KeyByPlace *args, int32_t index) {
    const Track *track = &args->tracks.at[index];
    const uint32_t place = place_of(args, track), sector = place >> PLACE_SECTOR_SHIFT;
    const uint32_t from_outside = (uint32_t)(TPC_ROWS - 1 - track->last_row) / LAST_ROW_BUCKET;
    args->out.keys[index] = sector / SECTORS_TOGETHER << PLACE_SECTOR_SHIFT | from_outside << LAST_ROW_SHIFT |
                            sector % SECTORS_TOGETHER << SECTOR_IN_GROUP_SHIFT |
                            (uint32_t)row_bucket(ctx, track->first_row) << FIRST_ROW_SHIFT |
                            (place & PLACE_BINS) >> DROPPED_BIN_BITS;
    args->out.order[index] = index;
}

#endif
