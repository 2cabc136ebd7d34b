/* Picks the seeds of one round: the segments that still have enough free hits, and cross the required row if there is
 * one.
 */
#ifndef TPC_SECTOR_PICK_SEEDS_H
#define TPC_SECTOR_PICK_SEEDS_H

#include "stages/sector/kernels.h"
#include "track/sets/row_hits.h"

/* Seeds are sorted by their time in periodes of 256 bins, so that those at work together share their hits. */
enum { TICKS_PER_PERIOD = 256 * TICKS_PER_BIN };

INLINE bool qualifies(const PickSeeds *args, const Segment *segment) {
    const int32_t to_required = args->required_row - segment->plane % TPC_ROWS;
    return !segment->is_seed && segment->free >= args->min_segment &&
           (args->required_row == NONE || (to_required >= 0 && to_required < segment->length));
}

/* Lists the places of a segment's free hits, and returns their number. A GPU asks for several tags at once. */
INLINE int32_t list_free_hits(const PickSeeds *args, const Segment *segment, uint8_t *places) {
    enum { TOGETHER = TPC_GPU ? 8 : 1 };
    int32_t count = 0;
    for (int32_t first = 0; first < segment->length; first += TOGETHER) {
        uint8_t tags[TOGETHER];
        UNROLL for (int k = 0; k < TOGETHER; k++) tags[k] =
            first + k < segment->length ? args->hits.tags[args->segments.hits[segment->first + first + k]]
                                        : (uint8_t)TAG_TAKEN;
        UNROLL for (int k = 0; k < TOGETHER; k++) {
            places[count] = (uint8_t)(first + k);
            count += tags[k] < TAG_TAKEN;
        }
    }
    return count;
}

/* Counts a segment's free hits again. Returns whether they make a seed. */
INLINE bool make_seed(const PickSeeds *args, int32_t index, Seed *seed) {
    Segment segment = args->segments.at[index];
    if (!qualifies(args, &segment)) return false;
    uint8_t free_at[TPC_ROWS];
    const int32_t count = list_free_hits(args, &segment, free_at);
    segment.free = (uint8_t)count;
    args->segments.at[index].free = segment.free;
    if (!qualifies(args, &segment)) return false;

    seed->sector = segment.plane / TPC_ROWS;

    UNROLL for (int k = 0; k < 3; k++) {
        const int32_t place = free_at[k * (count - 1) / 2];
        seed->hit[k] = args->segments.hits[segment.first + place];
        seed->row[k] = plane_of(args->plane_start, segment.plane + place, seed->hit[k]) - seed->sector * TPC_ROWS;
    }
    const Segment of_seed = {segment.first + free_at[0], (uint16_t)(seed->sector * TPC_ROWS + seed->row[0]), true,
                             (uint8_t)(free_at[count - 1] - free_at[0] + 1), segment.free};
    args->segments.at[index] = of_seed;
    return true;
}

INLINE uint64_t seed_key(const PickSeeds *args, const Seed *seed) {
    const int32_t period = (args->hits.at[seed->hit[1]].when & HIT_TIME) / TICKS_PER_PERIOD;
    return (uint64_t)seed->sector << SEED_SECTOR_SHIFT | (uint64_t)period << SEED_PERIOD_SHIFT | (uint64_t)seed->hit[0];
}

/* A team asks once for room for all its seeds. */
KERNEL pick_seeds(const Context *ctx, const PickSeeds *args, int32_t item, int32_t member) {
    (void)ctx;
    Seed seeds[SEGMENTS_PER_TEAM / TEAM_SIZE];
    int32_t count = 0, all;
    const int32_t first = args->first_segment + item * SEGMENTS_PER_TEAM;
    for (int32_t index = first + member; index < min_int(first + SEGMENTS_PER_TEAM, args->end_segment);
         index += TEAM_SIZE)
        count += make_seed(args, index, &seeds[count]);
    int32_t at = team_prefix(count, member, &all);
    at += team_read(member == 0 && all ? (int32_t)atomic_add_wide(args->seed_count, (uint64_t)all) : 0, 0);
    for (int32_t k = 0; k < count; k++, at++) {
        args->seeds[at] = seeds[k];
        args->sort.keys[at] = seed_key(args, &seeds[k]);
        args->sort.order[at] = at;
    }
}

#endif
