/* Finds the hits of one plane that lie in a window of pads and time. */
#ifndef TPC_WINDOW_H
#define TPC_WINDOW_H

#include "math/functions.h"
#include "track/sets/hit.h"

/* The hits in a window's time range are held against its pads in batches of so many. */
enum { BATCH_HITS = 31, PAD_STEP_BITS = 6 };
enum { HITS_PER_CACHE_LINE = 64 / sizeof(Hit) };
/* Hit begin + i may be in the window if bit i is set. Cells and tags are coarse, so the hit itself has the last word.
 */
typedef struct {
    Int begin, bits;
} Batch;

/* The hits from `begin` up to `end`, as far as they lie on the first pad or up to so many beyond it. */
typedef struct {
    Int begin, end, first_pad, more_pads;
} Window;

typedef struct {
    Int when, where;
} Hits;

INLINE Hits load_hits(const HitIndex *hits, Int hit, Mask mask) {
    Hits read = {INT(0), INT(0)};
    gather_pairs(hits->at, hit, mask, &read.when, &read.where);
    return read;
}

INLINE Int hit_when(const HitIndex *hits, Int hit, Mask mask) { return GATHER_INT(hits->at, hit, when, mask); }
INLINE Int hit_where(const HitIndex *hits, Int hit, Mask mask) { return GATHER_INT(hits->at, hit, where, mask); }

/* In pads * 64. A hit beyond its row is far from any pad. */
INLINE Real pad_of(Int where) { return to_real(where & (HIT_PAD | HIT_BEYOND)); }
INLINE Mask is_taken(const HitIndex *hits, Int hit, Mask mask) {
    return gather_bytes(hits->tags, hit, mask) >= TAG_TAKEN;
}

/* The first hit from `low` up to `high` that is not before `time`. */
ROUTINE Int first_hit_from(const HitIndex *hits, Int low, Int high, Int time, Mask mask) {
    for (Mask open = mask & (low < high); any(open); open &= low < high) {
        const Int middle = low + ((high - low) >> 1);
        const Mask early = (hit_when(hits, middle, open) & HIT_TIME) < time;
        low = pick_int(open & early, middle + 1, low);
        high = pick_int(open & except(early), middle, high);
    }
    return low;
}

/* Bounds are inclusive, in ticks and in pads * 64. Of more than WINDOW_HITS in the time range, the middle ones are
 * seen. */
INLINE Window open_window(const HitIndex *hits, Int plane, Int first_time, Int last_time, Int first_pad, Int last_pad,
                          Mask mask) {
    const CellLayout *layout = &hits->layout;
    const Int first_cell = clamp_int((first_time - layout->first_time) >> layout->cell_shift, 0, layout->cells - 1);
    const Int end_cell = clamp_int(((last_time - layout->first_time) >> layout->cell_shift) + 1, 1, layout->cells);
    Window window = {load_ints(hits->cell_start, plane * (layout->cells + 1) + first_cell, mask),
                     load_ints(hits->cell_start, plane * (layout->cells + 1) + end_cell, mask),
                     first_pad >> PAD_STEP_BITS,
                     clamp_int((last_pad >> PAD_STEP_BITS) - (first_pad >> PAD_STEP_BITS), 0, TAG_PAD)};
    const Mask crowded = window.end - window.begin > WINDOW_HITS;
    if (any(crowded)) {
        window.begin = first_hit_from(hits, window.begin, window.end, first_time, crowded);
        window.end =
            pick_int(crowded, first_hit_from(hits, window.begin, window.end, last_time + 1, crowded), window.end);
        window.begin += vmax_int(window.end - window.begin - WINDOW_HITS, 0) >> 1;
        window.end = vmin_int(window.end, window.begin + WINDOW_HITS);
    }
    return window;
}

typedef enum { ALL_HITS = 0, FREE_HITS = TAG_TAKEN } HitFilter;

INLINE Mask has_more(const Window *window) { return window->begin < window->end; }

/* Takes the next batch out of a window. Nearly every window has only one. */
INLINE Batch next_batch(const HitIndex *hits, Window *window, HitFilter filter) {
    const Int count = vmin_int(window->end - window->begin, BATCH_HITS);
    const Batch batch = {window->begin, bytes_between(hits->tags, window->begin, count, window->first_pad,
                                                      window->more_pads, (uint8_t)filter)};
    window->begin += count;
    return batch;
}

/* Warms the cache for tracks that move on by `step` rows and `ticks` a row: the next row's tags and hits, and the cell
 * of the row after that. A GPU fetches only 32 bytes at a time, so it asks for both ends of a usual window. */
INLINE void prefetch_windows(const HitIndex *hits, Int sector, Int row, Int step, Int time, Int ticks, Mask mask) {
    const CellLayout *layout = &hits->layout;
    const Int first_plane = sector * TPC_ROWS, since = time + ticks - layout->first_time;
    const Int next = (first_plane + clamp_int(row + step, 0, TPC_ROWS - 1)) * (layout->cells + 1);
    const Int after_next = (first_plane + clamp_int(row + 2 * step, 0, TPC_ROWS - 1)) * (layout->cells + 1);
    const Int hit =
        load_ints(hits->cell_start, next + clamp_int(since >> layout->cell_shift, 0, layout->cells), everywhere(true));
    const Int cell = (since + ticks) >> layout->cell_shift;
#if TPC_GPU
    if (!mask) return;
    fetch_ahead(&hits->cell_start[after_next + clamp_int(cell - 2, 0, layout->cells)]);
    fetch_ahead(&hits->cell_start[after_next + clamp_int(cell + 2, 0, layout->cells)]);
    fetch_ahead(&hits->tags[max_int(hit - 4, 0)]);
    fetch_ahead(&hits->tags[hit + 8]);
    UNROLL for (int32_t beyond = -3; beyond < HIT_PADDING; beyond += 4)
        fetch_ahead(&hits->at[max_int(hit + beyond, 0)]);
#else
    (void)mask;
    prefetch(hits->cell_start, sizeof(int32_t), after_next + clamp_int(cell, 0, layout->cells));
    prefetch(hits->tags, sizeof(uint8_t), hit);
    prefetch(hits->at, sizeof(Hit), vmax_int(hit - HITS_PER_CACHE_LINE / 4, 0));
    prefetch(hits->at, sizeof(Hit), hit + HITS_PER_CACHE_LINE * 3 / 4);
#endif
}

INLINE void drop_from_batch(Batch *batch, Int hit) {
    const Int place = hit - batch->begin;
    batch->bits &= ~pick_int((place >= 0) & (place < BATCH_HITS), (Int)((Word)INT(1) << (Word)(place & 31)), 0);
}

/* Takes the next hit out of a batch; valid in the lanes whose bits were not 0. */
INLINE Int next_in_batch(Batch *batch) {
    const Int hit = batch->begin + lowest_bit(batch->bits);
    batch->bits &= batch->bits - 1;
    return hit;
}

#endif
