/* A tile in a block's memory, and the steps that find its peaks and share its charge among them. All are in integers.
 *
 * A cell's inner ring is its 8 neighbours, and its outer ring the 16 cells around those. Each step looks a little
 * further than the next needs, which adds up to the halo:
 *
 *     sums reach 2 bins from a peak;  sharing there depends on peaks within 4;
 *     those on candidates within 7;   and those on charges within 8. */
#ifndef TPC_CLUSTER_PEAKS_H
#define TPC_CLUSTER_PEAKS_H

#include "stages/cluster/tiles.h"

enum { CANDIDATE_REACH = 7, PEAK_REACH = 4, TILE_WORDS = TILE_CELLS / 32 };
/* No two candidates touch. */
enum { MOST_CANDIDATES = (SLAB_BINS / 2 + CANDIDATE_REACH) * (MAX_ROW_PADS / 2) };
/* A cell's claims: the peaks that have it in their inner ring, or are it, count this much, and the others 1. */
enum { NEAR_CLAIM = 16 };
enum { MOST_HIGH_CELLS = TILE_CELLS / 2 };

/* The part of a tile that starts as all zero. */
typedef struct WIDE {
    union {
        uint16_t at[TILE_CELLS]; /* 2 charge + 1 if the cell has a sample, which may be of no charge */
        uint32_t words[TILE_CELLS / 2];
    } level;
    uint32_t is_candidate[TILE_WORDS + 1], is_peak[TILE_WORDS]; /* a bit for each cell */
    int32_t high_count, candidate_count;
} TileMaps;

typedef struct {
    TileMaps maps;
    /* The list is done with before the claims begin. */
    union WIDE {
        uint16_t high_cells[MOST_HIGH_CELLS]; /* those above the threshold of a peak, in any order, if all fit */
        uint8_t claims[TILE_CELLS];
        int32_t claim_words[TILE_CELLS / 4];
    } turn;
    uint16_t candidates[MOST_CANDIDATES]; /* their cells, in any order */
    uint16_t peaks_before[TILE_WORDS];    /* of the slab itself, by word of is_peak */
    uint8_t noisy[LINE_CELLS];
    int32_t first_found; /* NONE: there is no room */
} Tile;

INLINE int32_t cell_step(int32_t pads, int32_t bins) { return bins * LINE_CELLS + pads; }
INLINE int32_t column_of(int32_t cell) { return (int32_t)((uint32_t)cell % LINE_CELLS); }
INLINE int32_t step_sign(int32_t step) { return (step > 0) - (step < 0); }
INLINE int32_t charge_at(const Tile *tile, int32_t cell) { return tile->maps.level.at[cell] >> 1; }
INLINE bool has_bit(const uint32_t *bits, int32_t cell) { return bits[cell >> 5] >> (cell & 31) & 1; }

/* Whether the cell is at most `reach` bins from the tile's slab. */
INLINE bool near_slab(int32_t cell, int32_t reach) {
    return (uint32_t)(cell - (HALO_BINS - reach) * LINE_CELLS) < (uint32_t)((SLAB_BINS + 2 * reach) * LINE_CELLS);
}

/* Damaged data may name a cell twice. Joining the bits gives the same in any order. */
INLINE void put_sample(Tile *tile, uint32_t cell, int32_t charge) {
#if TPC_GPU
    shared_or(&tile->maps.level.words[cell >> 1], (uint32_t)(2 * charge + 1) << 16 * (cell & 1));
#else
    tile->maps.level.at[cell] |= (uint16_t)(2 * charge + 1);
#endif
}

INLINE void put_samples(const Context *ctx, Tile *tile, const LoadedSamples *loaded) {
    UNROLL for (int32_t i = 0; i < SAMPLES_AT_ONCE; i++) {
        if (loaded->cell[i] >= TILE_CELLS) continue;
        put_sample(tile, loaded->cell[i], loaded->charge[i]);
        if (loaded->charge[i] <= CHARGE_STEPS * SETTING(ctx, peak_threshold)) continue;
        const int32_t place = shared_add(&tile->maps.high_count, 1);
        if (place < MOST_HIGH_CELLS) tile->turn.high_cells[place] = (uint16_t)loaded->cell[i];
    }
}

/* A candidate is the largest of its inner ring. Of equal neighbours the later wins, by pad and then by time. */
INLINE void test_candidate(const Context *ctx, Tile *tile, int32_t cell) {
    if (!near_slab(cell, CANDIDATE_REACH)) return;
    const uint16_t *at = &tile->maps.level.at[cell];
    /* This also passes over the empty margins, whose rings reach beyond the tile. */
    if (*at <= 2 * CHARGE_STEPS * SETTING(ctx, peak_threshold) + 1) return;
    const int32_t earlier = max_int(max_int(at[cell_step(-1, -1)], at[cell_step(-1, 0)]),
                                    max_int(at[cell_step(-1, 1)], at[cell_step(0, -1)]));
    const int32_t later =
        max_int(max_int(at[cell_step(0, 1)], at[cell_step(1, -1)]), max_int(at[cell_step(1, 0)], at[cell_step(1, 1)]));
    if (*at <= max_int(earlier - 1, later) || tile->noisy[column_of(cell)]) return;
    const uint32_t bit = 1u << (cell & 31);
    if (shared_or(&tile->maps.is_candidate[cell >> 5], bit) & bit) return;
    tile->candidates[shared_add(&tile->maps.candidate_count, 1)] = (uint16_t)cell;
}

INLINE void find_candidates(const Context *ctx, Tile *tile, int32_t member) {
    const int32_t listed = tile->maps.high_count;
    if (listed <= MOST_HIGH_CELLS)
        EACH_SHARE (i, member, listed) test_candidate(ctx, tile, tile->turn.high_cells[i]);
    else
        EACH_SHARE (cell, member, TILE_CELLS) test_candidate(ctx, tile, cell);
}

/* ---- peaks ---- */

INLINE bool is_dip(const Context *ctx, int32_t top, int32_t charge) {
    const int32_t fall = top - charge;
    return (fall > CHARGE_STEPS * SETTING(ctx, dip_depth)) & (255 * fall > SETTING(ctx, dip_share) * top);
}

/* The candidates among the five cells of a line around this one. */
INLINE uint32_t candidates_around(const Tile *tile, int32_t cell) {
    const uint32_t *words = &tile->maps.is_candidate[(cell - 2) >> 5];
    return join_words(words[0], words[1], (uint32_t)cell - 2) & 31;
}

/* A candidate is a peak unless a higher one lies within 2 pads and 3 bins, with no dip between them. */
INLINE bool stands_out(const Context *ctx, const Tile *tile, int32_t cell) {
    uint32_t others = 0; /* five bits for each line but its own, in which the candidates can only be at the ends */
    UNROLL for (int32_t line = 0; line < 6; line++) others |=
        candidates_around(tile, cell + cell_step(0, line - (line < 3 ? 3 : 2))) << 5 * line;
    const uint32_t own_line = candidates_around(tile, cell);
    others |= (own_line & 1) << 30 | (own_line >> 4) << 31;

    const int32_t top = charge_at(tile, cell);
    bool stands = true;
    for (; others; others &= others - 1) {
        const int32_t bit = trailing_zeros(others), line = bit / 5;
        const int32_t pads = bit < 30 ? bit % 5 - 2 : 4 * (bit - 30) - 2;
        const int32_t bins = bit < 30 ? line - (line < 3 ? 3 : 2) : 0;
        const int32_t between = cell + cell_step(step_sign(pads), step_sign(bins));
        const int32_t further = between + (bins == 3 || bins == -3 ? cell_step(0, step_sign(bins)) : 0);
        const bool higher = charge_at(tile, cell + cell_step(pads, bins)) > top;
        const bool apart = is_dip(ctx, top, min_int(charge_at(tile, between), charge_at(tile, further)));
        stands &= (!higher) | apart;
    }
    return stands;
}

INLINE void test_peak(const Context *ctx, Tile *tile, int32_t cell) {
    if (near_slab(cell, PEAK_REACH))
        shared_or(&tile->maps.is_peak[cell >> 5], (uint32_t)stands_out(ctx, tile, cell) << (cell & 31));
}

/* ---- sharing ---- */

/* A peak claims itself and its inner ring, and each cell of its outer ring that lies behind a live one: a cell with
 * charge, on a pad that is not noisy. The five claims of a line are added at once, and none overflows its byte. */
INLINE void claim_cells(Tile *tile, int32_t peak) {
    bool live[3][3];
    UNROLL for (int32_t pads = -1; pads <= 1; pads++) {
        const bool quiet = !tile->noisy[column_of(peak) + pads];
        UNROLL for (int32_t bins = -1; bins <= 1; bins++) live[bins + 1][pads + 1] =
            quiet & (charge_at(tile, peak + cell_step(pads, bins)) > 0);
    }
    UNROLL for (int32_t bins = -2; bins <= 2; bins++) {
        uint64_t claims = 0;
        UNROLL for (int32_t pads = -2; pads <= 2; pads++) {
            const bool inner = pads * pads <= 1 && bins * bins <= 1;
            const uint64_t claim = inner ? (uint64_t)NEAR_CLAIM : live[step_sign(bins) + 1][step_sign(pads) + 1];
            claims |= claim << 8 * (pads + 2);
        }
        const int32_t first = peak + cell_step(-2, bins);
        claims <<= 8 * (first & 3);
        shared_add(&tile->turn.claim_words[first >> 2], (int32_t)(uint32_t)claims);
        shared_add(&tile->turn.claim_words[(first >> 2) + 1], (int32_t)(claims >> 32));
    }
}

#endif
