/* A tile in a block's memory, and the steps that find its peaks and share its charge among them. All are in integers.
 *
 * A cell's inner ring is its 8 neighbours, and its outer ring the 16 cells around those. Each step looks a little
 * further than the next needs, which adds up to the halo:
 *
 *     sums reach 2 bins from a peak;  sharing there depends on peaks within 4;
 *     those on candidates within 7;   and those on charges within 8.
 *
 * On a GPU the limit is the rate of shared memory, in which a warp's scattered access takes about three turns. */
#ifndef TPC_CLUSTER_PEAKS_H
#define TPC_CLUSTER_PEAKS_H

#include "stages/cluster/tiles.h"

enum { CANDIDATE_REACH = 7, PEAK_REACH = 4 };
/* No two candidates touch. */
enum { MOST_CANDIDATES = TILE_CELLS / 4, EXTRA_HIGH_CELLS = 12, MOST_HIGH_CELLS = TILE_CELLS / 2 - EXTRA_HIGH_CELLS };
/* The words of a bit for each cell, in equal shares for the members of a GPU's team. */
enum { TILE_WORDS = (TILE_CELLS / 32 / (4 * GPU_TEAM_SIZE) + 1) * 4 * GPU_TEAM_SIZE };
/* A cell's claims. Up to 4 peaks have it in their inner ring or are it, and up to 8 claim it from afar. The unit is
 * the size of a share's factor, which spares each look-up a shift. */
enum { FAR_CLAIM = sizeof(uint32_t), NEAR_CLAIM = 9 * FAR_CLAIM, CLAIM_KINDS = 5 * 9 };
/* Windows reach a few cells beyond the last line. Behind those, each member of a team has a dummy word. */
enum { FIRST_DUMMY_CELL = TILE_CELLS + 8, LEVEL_CELLS = FIRST_DUMMY_CELL + 2 * GPU_TEAM_SIZE };
/* Marks a listed candidate. */
enum { IS_PEAK = 1 << 15 };

/* The part of a tile that starts as all zero. */
typedef struct WIDE {
    union WIDE {
        uint16_t at[LEVEL_CELLS];
        uint32_t words[LEVEL_CELLS / 2];
    } level;
    /* The list is wiped as it is read, before the claims begin. */
    union WIDE {
        /* Those above the threshold of a peak, in any order, if all fit. The extra ones take the overflow. */
        uint16_t high_cells[MOST_HIGH_CELLS + EXTRA_HIGH_CELLS];
        uint8_t claims[TILE_CELLS];
        int32_t claim_words[TILE_CELLS / 4];
    } turn;
    uint32_t is_candidate[TILE_WORDS]; /* a bit for each cell */
    int32_t high_count;
} TileMaps;

/* The steps from a candidate to a possible rival, and to the cells between them, which may be one and the same. */
typedef struct __attribute__((aligned(8))) {
    int16_t rival, between, further;
} RivalSteps;

typedef struct {
    TileMaps maps;
    uint16_t candidates[MOST_CANDIDATES]; /* their cells, in order */
    RivalSteps rivals[32];                /* by bit of rivals_around */
    uint32_t inner_factors[CLAIM_KINDS], outer_factors[CLAIM_KINDS];
    NoisyPads noisy;
    int32_t candidate_count, first_in_slab;
    FoundRange found; /* for the slab's candidates; empty if there is no room */
} Tile;

/* What each member knows of its tile. */
typedef struct {
    Tile *tile;
    Slab slab;
    int32_t peak_level;
    bool has_noise;
} TileView;

INLINE int32_t cell_step(const TileView *view, int32_t pads, int32_t bins) {
    return bins * view->slab.line_cells + pads;
}
INLINE int32_t step_sign(int32_t step) { return (step > 0) - (step < 0); }
INLINE int32_t charge_at(const TileView *view, int32_t cell) { return view->tile->maps.level.at[cell] >> 1; }

/* Whether the cell is at most `reach` bins from the tile's slab. */
INLINE bool near_slab(const TileView *view, uint32_t cell, int32_t reach) {
    return cell - (uint32_t)cell_step(view, 0, HALO_BINS - reach) <
           (uint32_t)cell_step(view, 0, view->slab.bins + 2 * reach);
}

/* Damaged data may name a cell twice. Joining the bits gives the same in any order. A sample that is not `wanted`
 * goes into a dummy cell, which is cheaper than a branch. */
INLINE void put_sample(TileMaps *maps, uint32_t cell, int32_t level, bool wanted, int32_t member) {
    cell = wanted ? cell : FIRST_DUMMY_CELL + 2 * (uint32_t)place_in_team(member);
#if TPC_GPU
    shared_or(&maps->level.words[cell >> 1], (uint32_t)level << (16 * cell & 31));
#else
    maps->level.at[cell] |= (uint16_t)level;
#endif
}

/* The whole team calls it. */
INLINE void put_samples(const TileView *view, const LoadedSamples *loaded, int32_t member) {
    TileMaps *maps = &view->tile->maps;
    uint32_t high = 0; /* a bit for each sample */
    EACH_LOADED (i, loaded) {
        const bool inside = is_in_map(loaded, i, cell_step(view, 0, view->slab.bins + 2 * HALO_BINS));
        const int32_t level = sample_level(loaded_sample(loaded, i));
        put_sample(maps, loaded_cell(loaded, i), level, inside, member);
        if (inside & (level > view->peak_level)) high |= 1u << i;
    }
    const int32_t place =
        team_reserve(&maps->high_count, TPC_GPU ? count_bits(high) : (int32_t)high, place_in_team(member));
    uint16_t *next = &maps->turn.high_cells[min_int(place, MOST_HIGH_CELLS)];
    EACH_LOADED (i, loaded) {
        /* A CPU would guess wrongly too often, so it writes a 0 for a low cell, and the next high one over it. */
        if (!TPC_GPU)
            *next = (uint16_t)(loaded_cell(loaded, i) * high);
        else if (high >> i & 1)
            *next++ = (uint16_t)loaded_cell(loaded, i);
    }
}

/* A cell's level in the low half, and that of the other cell of its word in the high half. */
INLINE uint32_t level_pair(const TileView *view, int32_t cell, int32_t bins) {
    const uint32_t word = view->tile->maps.level.words[(cell >> 1) + bins * (view->slab.line_cells >> 1)];
    return join_words(word, word, 16 * (uint32_t)cell);
}

/* A candidate is the largest of its inner ring. Of equal neighbours the later wins, by pad and then by time. The cell
 * must be above the threshold. Three words hold five of its neighbours, which rule out three cells in four. */
INLINE void test_candidate(const TileView *view, int32_t cell) {
    Tile *tile = view->tile;
    if (!near_slab(view, (uint32_t)cell, CANDIDATE_REACH)) return;
    const uint32_t before = level_pair(view, cell, -1), own = level_pair(view, cell, 0);
    const uint32_t after = level_pair(view, cell, 1);
    const int32_t level = (int32_t)(own & 0xffff), odd = cell & 1;
    const int32_t along = max_int((int32_t)(before & 0xffff) - 1, (int32_t)(after & 0xffff));
    const int32_t beside = max_int(max_int((int32_t)before, (int32_t)own), (int32_t)after) >> 16;
    const bool leads = level > max_int(along, beside - odd);
    /* A GPU's threads that leave no longer contend for memory, but a CPU would too often guess wrongly. */
    if (TPC_GPU && !leads) return;
    const uint16_t *at = &tile->maps.level.at[cell - 1 + 2 * odd];
    const int32_t opposite = max_int(max_int(at[cell_step(view, 0, -1)], *at), at[cell_step(view, 0, 1)]);
    const bool largest = leads & (level - odd >= opposite);
    if ((TPC_GPU && !largest) || (view->has_noise && tile->noisy.at[column_of(&view->slab, cell)])) return;
    shared_or(&tile->maps.is_candidate[cell >> 5], (uint32_t)largest << (cell & 31));
}

INLINE void find_candidates(const TileView *view, int32_t member) {
    TileMaps *maps = &view->tile->maps;
    const int32_t listed = maps->high_count;
    if (listed <= MOST_HIGH_CELLS) {
        EACH_SHARE (i, member, listed) {
            const int32_t cell = maps->turn.high_cells[i];
            maps->turn.high_cells[i] = 0;
            test_candidate(view, cell);
        }
        return;
    }
    block_clear(&maps->turn, sizeof maps->turn, member);
    EACH_SHARE (cell, member, TILE_CELLS)
        if (maps->level.at[cell] > view->peak_level) test_candidate(view, cell);
}

/* Lists the candidates in the order of their cells. Each member of a team has some words in succession. A few teams
 * count them all, and each lists a part of them. */
enum { MEMBER_WORDS = TILE_WORDS / TEAM_SIZE, PART_WORDS = TPC_GPU ? 4 : MEMBER_WORDS };

INLINE void list_candidates(Tile *tile, int32_t part, int32_t member) {
    const uint32_t *words = &tile->maps.is_candidate[member * MEMBER_WORDS];
    int32_t own = 0, part_end = 0, all;
    UNROLL for (int32_t i = 0; i < MEMBER_WORDS; i++) {
        own += count_bits(words[i]);
        if (i + 1 == (part + 1) * PART_WORDS) part_end = own;
    }
    uint16_t *next = &tile->candidates[team_prefix(own, member, &all) + part_end];
    if (part == 0 && member == 0) tile->candidate_count = all;
    uint32_t bits[PART_WORDS];
    UNROLL for (int32_t i = 0; i < PART_WORDS; i++) bits[i] = words[part * PART_WORDS + i];
    UNROLL for (int32_t i = PART_WORDS - 1; i >= 0; i--) {
        const int32_t first_cell = 32 * (member * MEMBER_WORDS + part * PART_WORDS + i);
        while (bits[i]) *--next = (uint16_t)(first_cell + take_highest_bit(&bits[i]));
    }
}

/* The candidates from one cell up to another. A whole team calls it. */
INLINE int32_t count_candidates(const Tile *tile, int32_t first, int32_t end, int32_t member) {
    int32_t own = 0, all;
    NO_UNROLL for (int32_t word = (first >> 5) + member; 32 * word < end; word += TEAM_SIZE) {
        const uint32_t wanted =
            low_bits((uint32_t)(end - 32 * word)) & ~low_bits((uint32_t)max_int(first - 32 * word, 0));
        own += count_bits(tile->maps.is_candidate[word] & wanted);
    }
    team_prefix(own, member, &all);
    return all;
}

/* ---- peaks ---- */

/* The candidates among the five cells of a line around this one. */
INLINE uint32_t candidates_around(const TileView *view, int32_t cell) {
    const uint32_t *words = &view->tile->maps.is_candidate[(cell - 2) >> 5];
    const bool straddles = !TPC_GPU || ((cell - 2) & 31) > 32 - 5;
    return join_words(words[0], straddles ? words[1] : 0, (uint32_t)cell - 2) & 31;
}

/* A candidate's rivals are the others within 2 pads and 3 bins. There are five bits for each line but its own, and two
 * for the ends of that. */
INLINE int32_t rival_bins(int32_t line) { return line - (line < 3 ? 3 : 2); }

INLINE uint32_t rivals_around(const TileView *view, int32_t cell) {
    const uint32_t own_line = candidates_around(view, cell);
    uint32_t rivals = (own_line & 1) << 30 | (own_line >> 4) << 31;
    UNROLL for (int32_t line = 0; line < 6; line++) rivals |=
        candidates_around(view, cell + cell_step(view, 0, rival_bins(line))) << 5 * line;
    return rivals;
}

INLINE RivalSteps rival_steps(const TileView *view, int32_t bit) {
    const int32_t pads = bit < 30 ? bit % 5 - 2 : 4 * (bit - 30) - 2, bins = bit < 30 ? rival_bins(bit / 5) : 0;
    const int32_t between = cell_step(view, step_sign(pads), step_sign(bins));
    const RivalSteps steps = {(int16_t)cell_step(view, pads, bins), (int16_t)between,
                              (int16_t)(between + cell_step(view, 0, bins / 3))};
    return steps;
}

/* A candidate is a peak unless it has a higher rival with no dip between them. */
INLINE bool stands_out(const Context *ctx, const TileView *view, int32_t cell) {
    const int32_t top = charge_at(view, cell);
    const int32_t share_of_top = (int32_t)((uint32_t)(SETTING(ctx, dip_share) * top) / 255);
    const int32_t above_dips = top - max_int(CHARGE_STEPS * SETTING(ctx, dip_depth), share_of_top);
    const uint16_t *at = &view->tile->maps.level.at[cell];
    bool stands = true;
    for (uint32_t rivals = rivals_around(view, cell); rivals;) {
        const RivalSteps steps = view->tile->rivals[take_highest_bit(&rivals)];
        stands &= (at[steps.rival] <= *at) | (min_int(at[steps.between], at[steps.further]) < 2 * above_dips);
    }
    return stands;
}

/* ---- sharing ---- */

/* A peak claims itself and its inner ring, and each cell of its outer ring that lies behind a live one: a cell with
 * charge, on a pad that is not noisy. The five claims of a line are added at once, and none overflows its byte. */
INLINE void claim_cells(const TileView *view, int32_t peak) {
    Tile *tile = view->tile;
    const uint16_t *at = &tile->maps.level.at[peak];
    uint32_t far[3][3]; /* the claim on the cells behind each of the inner ring */
    UNROLL for (int32_t pads = -1; pads <= 1; pads++) {
        const bool noisy = pads && tile->noisy.at[view->has_noise ? column_of(&view->slab, peak) + pads : 0];
        const int32_t most_dead = noisy ? INT32_MAX : 1;
        UNROLL for (int32_t bins = -1; bins <= 1; bins++) far[bins + 1][pads + 1] =
            (at[cell_step(view, pads, bins)] > most_dead) * FAR_CLAIM;
    }
    const int32_t first = peak - 2, line_words = view->slab.line_cells >> 2;
    UNROLL for (int32_t bins = -2; bins <= 2; bins++) {
        uint64_t claims = 0;
        UNROLL for (int32_t pads = -2; pads <= 2; pads++) {
            const bool inner = pads * pads <= 1 && bins * bins <= 1;
            const uint64_t claim = inner ? (uint32_t)NEAR_CLAIM : far[step_sign(bins) + 1][step_sign(pads) + 1];
            claims |= claim << 8 * (pads + 2);
        }
        claims <<= 8 * (first & 3);
        int32_t *words = &tile->maps.turn.claim_words[(first >> 2) + bins * line_words];
        shared_add(&words[0], (int32_t)(uint32_t)claims);
        shared_add(&words[1], (int32_t)(claims >> 32));
    }
}

INLINE void test_peak(const Context *ctx, const TileView *view, uint16_t *candidate) {
    const int32_t cell = *candidate;
    if (!near_slab(view, (uint32_t)cell, PEAK_REACH) || !stands_out(ctx, view, cell)) return;
    *candidate = (uint16_t)(cell | IS_PEAK);
    claim_cells(view, cell);
}

#endif
