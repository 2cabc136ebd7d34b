/* A pad is noisy if it has charge in too many of the event's first time bins, or in too many in succession, unless a
 * saturating signal explains that. No peak lies on such a pad, but its charge still counts in its neighbours'. */
#ifndef TPC_CLUSTER_NOISY_PADS_H
#define TPC_CLUSTER_NOISY_PADS_H

#include "stages/cluster/tiles.h"

typedef struct WIDE {
    uint32_t words[SLAB_WORDS * LINE_CELLS];
} BusyBins;

INLINE void note_busy_cells(const Context *ctx, BusyBins *busy, int32_t *saturated, int32_t bins,
                            const LoadedSamples *loaded) {
    UNROLL for (int32_t i = 0; i < SAMPLES_AT_ONCE; i++) {
        if (loaded->cell[i] >= (uint32_t)bins * LINE_CELLS) continue;
        const uint32_t line = loaded->cell[i] / LINE_CELLS, column = loaded->cell[i] % LINE_CELLS;
        if (loaded->charge[i]) shared_or(&busy->words[line / 32 * LINE_CELLS + column], 1u << line % 32);
        if (loaded->charge[i] >= CHARGE_STEPS * SETTING(ctx, noisy_saturation)) atomic_max(&saturated[column], 1);
    }
}

KERNEL note_busy_bins(const Context *ctx, const NoteBusyBins *args, int32_t item, int32_t member) {
    BLOCK_SHARED BusyBins busy;
    const int32_t plane = item / args->window.slabs;
    const TileSource source = tile_source(&args->tiling, plane, item % args->window.slabs);
    if (!source.batches) return;
    if (member == 0) atomic_max(&args->in_use[plane], 1);
    const int32_t bins = min_int(args->window.bins - source.slab_start, SLAB_BINS);
    int32_t *saturated = &args->saturated[(int64_t)plane * LINE_CELLS];
    block_clear(&busy, sizeof busy, member);
    block_sync();
    EACH_TILE_LOAD(&args->tiling, &source, member, source.slab_start, bins,
                   note_busy_cells(ctx, &busy, saturated, bins, &loaded))
    block_sync();
    EACH_SHARE (i, member, SLAB_WORDS * LINE_CELLS)
        args->busy[(int64_t)item * SLAB_WORDS * LINE_CELLS + i] = busy.words[i];
}

/* O2 of 2024 tests pads in groups of eight, and by a slip misses some at the starts of rows and the last two. */
INLINE bool untested_in_2024(const PadPlane *pads, int32_t row, int32_t pad) {
    enum { GROUP = 8 };
    if (row == TPC_ROWS - 1 && pad >= row_pads(pads, row) / GROUP * GROUP) return true;
    return row > 0 && pad < GROUP && (-pads->first_pad[row] & (GROUP - 1)) < (-row_pads(pads, row - 1) & (GROUP - 1));
}

/* A run that lies within one word is shorter than the setting can be. */
KERNEL find_noisy_pads(const Context *ctx, const FindNoisyPads *args, int32_t item) {
    const int32_t plane = item / LINE_CELLS, column = item % LINE_CELLS, words = args->window.slabs * SLAB_WORDS;
    args->noisy[item] = false;
    if (!args->in_use[plane]) return;
    int32_t count = 0, run = 0, longest = 0;
    for (int32_t word = 0; word < words; word++) {
        const uint32_t idle = ~args->busy[((int64_t)plane * words + word) * LINE_CELLS + column];
        count += 32 - count_bits(idle);
        run += idle ? trailing_zeros(idle) : 32;
        longest = max_int(longest, run);
        if (idle) run = leading_zeros(idle);
    }
    const bool too_busy = count >= max_int(args->window.bins * SETTING(ctx, noisy_percent) / 100, 1) ||
                          longest >= SETTING(ctx, noisy_run);
    const bool spared = args->rules_of_2024 && untested_in_2024(args->pads, plane % TPC_ROWS, column - LINE_MARGIN);
    args->noisy[item] = too_busy && !args->saturated[item] && !spared;
}

#endif
