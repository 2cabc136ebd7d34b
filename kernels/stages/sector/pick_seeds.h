/* Picks the seeds of one round: the chains that still have enough free hits, and cross the pivot row if there is one.
 */
#ifndef TPC_SECTOR_PICK_SEEDS_H
#define TPC_SECTOR_PICK_SEEDS_H

#include "stages/sector/kernels.h"
#include "track/sets/row_hits.h"

/* Seeds are sorted by their time in stretches of 256 bins, so that those at work together share their hits. */
enum { TICKS_PER_STRETCH = 256 * TICKS_PER_BIN };

INLINE bool qualifies(const PickSeeds *args, const LinkChain *chain) {
    const int32_t to_pivot = args->pivot_row - chain->plane % TPC_ROWS;
    return chain->free >= args->min_chain && (args->pivot_row == NONE || (to_pivot >= 0 && to_pivot < chain->length));
}

/* Lists the places of a chain's free hits, and returns their number. A GPU asks for several tags at once. */
INLINE int32_t list_free_hits(const PickSeeds *args, const LinkChain *chain, uint8_t *places) {
    enum { TOGETHER = TPC_GPU ? 8 : 1 };
    int32_t count = 0;
    for (int32_t first = 0; first < chain->length; first += TOGETHER) {
        uint8_t tags[TOGETHER];
        UNROLL for (int k = 0; k < TOGETHER; k++) tags[k] =
            first + k < chain->length ? args->hits.tags[args->chains.hits[chain->first + first + k]]
                                      : (uint8_t)TAG_TAKEN;
        UNROLL for (int k = 0; k < TOGETHER; k++) {
            places[count] = (uint8_t)(first + k);
            count += tags[k] < TAG_TAKEN;
        }
    }
    return count;
}

/* The plane of a hit that lies in `plane` or beyond. Among spare hits, a link may bridge a row. */
INLINE int32_t plane_of(const int32_t *plane_start, int32_t plane, int32_t hit) {
    while (hit >= plane_start[plane + 1]) plane++;
    return plane;
}

/* Counts a chain's free hits again. Returns whether they make a seed. */
INLINE bool make_seed(const PickSeeds *args, int32_t index, Seed *seed) {
    LinkChain chain = args->chains.at[index];
    if (chain.plane < args->planes.first || chain.plane >= args->planes.end || !qualifies(args, &chain)) return false;
    uint8_t free_at[TPC_ROWS];
    const int32_t count = list_free_hits(args, &chain, free_at);
    chain.free = (uint8_t)count;
    args->chains.at[index].free = qualifies(args, &chain) ? 0 : chain.free;
    if (!qualifies(args, &chain)) return false;

    seed->sector = chain.plane / TPC_ROWS;
    seed->listed = chain.first + free_at[0];
    UNROLL for (int k = 0; k < 3; k++) {
        const int32_t place = free_at[k * (count - 1) / 2];
        seed->hit[k] = args->chains.hits[chain.first + place];
        seed->row[k] = plane_of(args->plane_start, chain.plane + place, seed->hit[k]) - seed->sector * TPC_ROWS;
    }
    return true;
}

INLINE uint64_t seed_key(const PickSeeds *args, const Seed *seed) {
    const int32_t stretch = (args->hits.at[seed->hit[1]].when & HIT_TIME) / TICKS_PER_STRETCH;
    return (uint64_t)seed->sector << SEED_SECTOR_SHIFT | (uint64_t)stretch << SEED_STRETCH_SHIFT |
           (uint64_t)seed->hit[0];
}

/* A team asks once for room for all its seeds. */
KERNEL pick_seeds(const Context *ctx, const PickSeeds *args, int32_t item, int32_t member) {
    (void)ctx;
    Seed seeds[CHAINS_PER_TEAM / TEAM_SIZE];
    int32_t count = 0, all;
    for (int32_t index = item * CHAINS_PER_TEAM + member;
         index < min_int((item + 1) * CHAINS_PER_TEAM, args->chain_count); index += TEAM_SIZE)
        count += make_seed(args, index, &seeds[count]);
    int32_t at = team_prefix(count, member, &all);
    at += team_read(member == 0 && all ? (int32_t)atomic_add_wide(args->seed_count, (uint64_t)all) : 0, 0);
    for (int32_t k = 0; k < count; k++, at++) {
        args->seeds[at] = seeds[k];
        args->sort.keys[at] = seed_key(args, &seeds[k]);
        args->sort.order[at] = at;
    }
}

KERNEL count_seed_rows(const Context *ctx, const CountSeedRows *args, int32_t index) {
    (void)ctx;
    atomic_add_wide(args->rows, (uint64_t)args->seeds[index].row[2] - args->seeds[index].row[0] + 1);
}

/* For the history: a seed as a track that holds its chain. */
KERNEL record_seeds(const Context *ctx, const RecordSeeds *args, int32_t index) {
    (void)ctx;
    const Seed *seed = &args->seeds[args->order[index]];
    Track track = {0, seed->row[0], seed->row[2], 0, 0, 0, 0.0f};
    if (!reserve_rows(&args->made, &track)) return;
    for (int32_t row = track.first_row; row <= track.last_row; row++) {
        const int32_t hit = args->chain_hits[seed->listed + track.hits];
        const bool is_here = hit < args->plane_start[seed->sector * TPC_ROWS + row + 1];
        const RowHit row_hit = {is_here ? among_all_hits(&args->origins, hit) : NONE, seed->sector};
        args->made.set.row_hits[track.row_hits + row] = row_hit;
        track.hits += is_here;
    }
    args->made.set.at[args->made.set.count + index] = track;
}

#endif
