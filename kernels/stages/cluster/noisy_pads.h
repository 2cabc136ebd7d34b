/* A pad is noisy if it has charge in too many of the event's first time bins, or in too many in succession, unless a
 * saturating signal explains that. No peak lies on such a pad, but its charge still counts in its neighbours'. */
#ifndef TPC_CLUSTER_NOISY_PADS_H
#define TPC_CLUSTER_NOISY_PADS_H

#include "stages/cluster/tiles.h"

/* A row is looked at in periods of so many bins, which changes no result. */
enum { BUSY_WORDS = 64, BUSY_BINS = 32 * BUSY_WORDS };

typedef struct {
    struct WIDE {
        uint32_t words[BUSY_WORDS * MOST_LINE_CELLS]; /* by 32 bins and column: a bit for each bin with charge */
    } busy;
    struct WIDE {
        int32_t count[MOST_LINE_CELLS], run[MOST_LINE_CELLS], longest[MOST_LINE_CELLS]; /* of busy bins so far */
        uint32_t saturated[MOST_LINE_CELLS], any_noisy;
    } pads;
} NoiseScratch;

/* The slab of `first_bin`, with the batches of all that follow it for so many bins. */
INLINE Slab join_slabs(const Tiling *tiling, int32_t sector, int32_t region, int32_t first_bin, int32_t bins) {
    const int32_t first = slab_at(tiling, sector, region, first_bin);
    const int32_t last = slab_at(tiling, sector, region, first_bin + bins - 1);
    Slab joined = tiling->slabs[first];
    for (int32_t slab = first + 1; slab <= last; slab++) {
        UNROLL for (int32_t endpoint = 0; endpoint < ENDPOINTS; endpoint++) {
            const BatchSpan span = tiling->slabs[slab].spans[endpoint];
            joined.spans[endpoint].from_end = max_int(joined.spans[endpoint].from_end, span.from_end);
            joined.spans[endpoint].end = max_int(joined.spans[endpoint].end, span.end);
        }
    }
    return joined;
}

INLINE void note_busy_cells(const Context *ctx, NoiseScratch *scratch, const Slab *slab, int32_t bins,
                            const LoadedSamples *loaded) {
    EACH_LOADED (i, loaded) {
        if (!is_in_map(loaded, i, bins * slab->line_cells)) continue;
        const int32_t cell = (int32_t)loaded_cell(loaded, i), charge = sample_charge(loaded_sample(loaded, i));
        const int32_t line = line_of(slab, cell), column = column_of(slab, cell);
        shared_or(&scratch->busy.words[(line >> 5) * MOST_LINE_CELLS + column], (uint32_t)(charge > 0) << (line & 31));
        if (charge >= CHARGE_STEPS * SETTING(ctx, noisy_saturation)) shared_or(&scratch->pads.saturated[column], 1);
    }
}

/* A run that lies within one word is shorter than the setting can be. */
INLINE void count_busy_bins(NoiseScratch *scratch, int32_t column, int32_t bins) {
    int32_t count = 0, run = scratch->pads.run[column], longest = scratch->pads.longest[column];
    for (int32_t word = 0; word < (bins + 31) / 32; word++) {
        const uint32_t idle = ~scratch->busy.words[word * MOST_LINE_CELLS + column];
        count += 32 - count_bits(idle);
        run += idle ? trailing_zeros(idle) : 32;
        longest = max_int(longest, run);
        if (idle) run = leading_zeros(idle);
    }
    scratch->pads.count[column] += count;
    scratch->pads.run[column] = run;
    scratch->pads.longest[column] = longest;
}

/* O2 of 2024 and 2025 tests pads eight at a time, and by a slip misses some at the starts of rows and the last two. */
INLINE bool is_skipped(const PadPlane *pads, int32_t row, int32_t pad) {
    enum { GROUP = 8 };
    if (row == TPC_ROWS - 1 && pad >= row_pads(pads, row) / GROUP * GROUP) return true;
    return row > 0 && pad < GROUP && (-pads->first_pad[row] & (GROUP - 1)) < (-row_pads(pads, row - 1) & (GROUP - 1));
}

INLINE bool is_noisy(const Context *ctx, const FindNoisyPads *args, const NoiseScratch *scratch, int32_t row,
                     int32_t column) {
    const bool too_busy =
        scratch->pads.count[column] >= max_int(args->window_bins * SETTING(ctx, noisy_percent) / 100, 1) ||
        scratch->pads.longest[column] >= SETTING(ctx, noisy_run);
    return too_busy && !scratch->pads.saturated[column] &&
           !(args->rules != TPC_RULES_LATER && is_skipped(args->tiling.pads, row, column - LINE_MARGIN));
}

KERNEL find_noisy_pads(const Context *ctx, const FindNoisyPads *args, int32_t plane, int32_t member) {
    BLOCK_SHARED NoiseScratch scratch;
    const Tiling *tiling = &args->tiling;
    const int32_t row = plane % TPC_ROWS, region = tiling->pads->region[row];
    block_clear(&scratch.pads, sizeof scratch.pads, member);
    block_sync();
    for (int32_t first_bin = tiling->first_bin; first_bin < args->end_bin; first_bin += BUSY_BINS) {
        const int32_t bins = min_int(args->end_bin - first_bin, BUSY_BINS);
        const Slab slab = join_slabs(tiling, plane / TPC_ROWS, region, first_bin, bins);
        const MapSource source = map_source(tiling, &slab, plane - slab.first_plane, first_bin, bins);
        if (!source.batches) {
            EACH_SHARE (column, member, slab.line_cells) scratch.pads.run[column] = 0;
            continue;
        }
        block_clear(&scratch.busy, sizeof scratch.busy, member);
        MapReader reader = reader_at(tiling, &source, team_of(member));
        block_sync();
        while (reader.batch < source.batches) {
            const LoadedSamples loaded = read_on(tiling, &source, &reader, member);
            note_busy_cells(ctx, &scratch, &slab, bins, &loaded);
        }
        block_sync();
        EACH_SHARE (column, member, slab.line_cells) count_busy_bins(&scratch, column, bins);
        block_sync();
    }
    NoisyPads *noisy = &args->noisy[plane];
    EACH_SHARE (column, member, MOST_LINE_CELLS + 1) {
        noisy->at[column] = column < MOST_LINE_CELLS && is_noisy(ctx, args, &scratch, row, column);
        if (noisy->at[column]) shared_or(&scratch.pads.any_noisy, 1);
    }
    block_sync();
    if (member == 0) noisy->any = scratch.pads.any_noisy;
}

#endif
