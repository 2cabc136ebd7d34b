/* Sort keys for tracks: by quality, for contests, and by rows and place, for batches of lanes that keep in step. */
#ifndef TPC_TRACK_ORDER_SORT_KEYS_H
#define TPC_TRACK_ORDER_SORT_KEYS_H

#include "math/scalar.h"
#include "track/order/kernels.h"

/* Scores that differ by less than the inverse of this rank by their tracks' order. */
#define QUALITY_STEPS 16.0f
/* Tracks whose ends lie in the same buckets of so many rows keep well enough in step. */
enum { ROW_BUCKET = 12, ROW_BUCKETS = (TPC_ROWS + ROW_BUCKET) / ROW_BUCKET + 1 };
/* A place has the sector in its top 6 bits and the time bin in its low 18. Between them is room for two row buckets. */
enum { PLACE_SECTOR_SHIFT = 26, PLACE_SPAN_SHIFT = 22, PLACE_FIRST_SHIFT = 18 };
/* The short key has the sector and, in 10 bits, the time in stretches of 256 bins. */
enum { STRETCH_SHIFT = 8, STRETCH_BITS = 10 };

KERNEL key_by_quality(const Context *ctx, const KeyByQuality *args, int32_t index) {
    (void)ctx;
    args->out.keys[index] =
        (uint64_t)scalar_bin(args->tracks.at[index].score * QUALITY_STEPS, (1 << QUALITY_KEY_BITS) - 1);
    args->out.order[index] = index;
}

KERNEL note_ranks(const Context *ctx, const NoteRanks *args, int32_t rank) {
    (void)ctx;
    args->rank[args->order[rank]] = rank;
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

KERNEL key_by_place(const Context *ctx, const KeyByPlace *args, int32_t index) {
    (void)ctx;
    const uint32_t place = place_of(args, &args->tracks.at[index]);
    args->out.keys[index] =
        (place >> PLACE_SECTOR_SHIFT) << STRETCH_BITS | (place >> STRETCH_SHIFT & ((1 << STRETCH_BITS) - 1));
    args->out.order[index] = index;
}

/* The first and last few rows have buckets of their own, since the merger does not fit ends that lie there. */
INLINE int32_t row_bucket(const Context *ctx, int32_t row) {
    return (row + ROW_BUCKET - min_int(SETTING(ctx, merge_open_rows), ROW_BUCKET - 1)) / ROW_BUCKET;
}

/* Sector by sector, so that the tracks at work together share their hits' cache lines. Within one, the long tracks
 * come first, so that the last batches to start are quick. */
KERNEL key_by_rows(const Context *ctx, const KeyByPlace *args, int32_t index) {
    const Track *track = &args->tracks.at[index];
    const int32_t first = row_bucket(ctx, track->first_row), span = row_bucket(ctx, track->last_row) - first;
    args->out.keys[index] = place_of(args, track) | (uint32_t)(ROW_BUCKETS - span) << PLACE_SPAN_SHIFT |
                            (uint32_t)first << PLACE_FIRST_SHIFT;
    args->out.order[index] = index;
}

#endif
