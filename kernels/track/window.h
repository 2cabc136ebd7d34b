/* Finds the hits of one plane that lie in a window of pads and time. */
#ifndef TPC_WINDOW_H
#define TPC_WINDOW_H

#include "math/functions.h"
#include "track/hit.h"

/* The hits in a window's time range are held against its pads in batches of so many. */
enum { BATCH_HITS = 31 };
enum { HITS_PER_CACHE_LINE = 64 / sizeof(Hit) };

/* Hit begin + i is in the window if bit i is set. It may still lie a little outside the time range. */
typedef struct {
    Int begin, bits;
} Batch;

/* The hits from `begin` up to `end`, as far as they lie on these pads. */
typedef struct {
    Int begin, end, first_pad, last_pad;
} Window;

typedef struct {
    Int when, where;
} Hits;

INLINE Hits load_hits(const HitIndex *hits, Int hit, Mask mask) {
    Hits read;
    gather_pairs(hits->at, hit, mask, &read.when, &read.where);
    return read;
}

INLINE Int hit_when(const HitIndex *hits, Int hit, Mask mask) { return GATHER_INT(hits->at, hit, when, mask); }
INLINE Int hit_where(const HitIndex *hits, Int hit, Mask mask) { return GATHER_INT(hits->at, hit, where, mask); }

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
                     load_ints(hits->cell_start, plane * (layout->cells + 1) + end_cell, mask), vmax_int(first_pad, 0),
                     vmin_int(last_pad, HIT_PAD - 1)};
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

typedef enum { ALL_HITS = HIT_PAD, FREE_HITS = HIT_PAD | HIT_TAKEN } HitFilter;

INLINE Mask has_more(const Window *window) { return window->begin < window->end; }

/* Takes the next batch out of a window. Nearly every window has only one. */
INLINE Batch next_batch(const HitIndex *hits, Window *window, HitFilter filter) {
    const Int count = vmin_int(window->end - window->begin, BATCH_HITS);
    const Batch batch = {window->begin, hits_between(&hits->at->where, window->begin, count, filter, window->first_pad,
                                                     window->last_pad)};
    window->begin += count;
    return batch;
}

/* Warms the cache for a track that moves on by `step` rows and `ticks` a row: the next row's hits, and the cell of the
 * row after that. */
INLINE void prefetch_windows(const HitIndex *hits, Int sector, int32_t row, int32_t step, Int time, Int ticks) {
    if (TPC_GPU || row + 2 * step < 0 || row + 2 * step >= TPC_ROWS) return;
    const Int plane = (sector * TPC_ROWS + row + step) * (hits->layout.cells + 1),
              since = time + ticks - hits->layout.first_time;
    const Int cell = plane + clamp_int(since >> hits->layout.cell_shift, 0, hits->layout.cells);
    const Int begin = load_ints(hits->cell_start, cell, everywhere(true));
    prefetch(hits->at, sizeof(Hit), begin);
    prefetch(hits->at, sizeof(Hit), begin + HITS_PER_CACHE_LINE);
    prefetch(hits->cell_start, sizeof(int32_t),
             plane + step * (hits->layout.cells + 1) +
                 clamp_int((since + ticks) >> hits->layout.cell_shift, 0, hits->layout.cells));
}

/* Takes the next hit out of a batch; valid in the lanes whose bits were not 0. */
INLINE Int next_in_batch(Batch *batch) {
    const Int hit = batch->begin + lowest_bit(batch->bits);
    batch->bits &= batch->bits - 1;
    return hit;
}

#endif
