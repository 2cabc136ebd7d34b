/* Two legs are one particle's if they have the same turn, and head against each other there. That holds for a looper's
 * outer and inner turns, within the gas or beyond its walls, and for a stiff track that passes through the TPC. */
#ifndef TPC_LOOPERS_MATCH_TURNS_H
#define TPC_LOOPERS_MATCH_TURNS_H

#include "math/bits.h"
#include "stages/loopers/beam_turns.h"
#include "track/pairing/shortlist.h"

KERNEL key_turns(const Context *ctx, const KeyTurns *args, int32_t index) {
    (void)ctx;
    const Turn *turn = &args->turns[index];
    args->out.keys[index] = time_key(turn->group == NONE ? NO_GROUP : turn->group, turn->time);
    args->out.order[index] = index;
    if (is_at_beam(turn)) atomic_add(&args->beam_turns[beam_cell(turn, 0)], 1);
}

KERNEL outline_turns(const Context *ctx, const OutlineTurns *args, int32_t place) {
    (void)ctx;
    if (args->sorted.keys[place] >= time_key(NO_GROUP, INT32_MIN / 2)) return;
    args->outlines[place] = outline_of_turn(&args->turns[args->sorted.order[place]]);
}

/* Considers the turns from `begin` up to `end` in their order. The members of a team work out their mismatches side by
 * side, and all keep the same list. */
INLINE void search_turns(const Context *ctx, const FindNextLegs *args, int32_t own_place, int32_t begin, int32_t end,
                         int32_t member, Shortlist *list) {
    const int32_t index = args->sorted.order[own_place];
    const TurnOutline own = args->outlines[own_place];
    for (; begin < end; begin += 32) {
        uint32_t likely = 0, better = 0;
        for (int32_t k = member; k < min_int(end - begin, 32); k += TEAM_SIZE) {
            const TurnOutline outline = args->outlines[begin + k];
            likely |= (uint32_t)(outline_cut(ctx, &own, &outline).failed == NO_CUT) << k;
        }
        float mismatches[32 / TEAM_SIZE];
        mismatches[0] = 0.0f;
        for (; likely; likely &= likely - 1) {
            const int32_t k = trailing_zeros(likely), other = args->sorted.order[begin + k];
            if (other == index || other == opposite_end(index) || looks_first(args->turns, other, index)) continue;
            const Cut cut = first_failed_looper_cut(ctx, &args->turns[index], &args->turns[other]);
            mismatches[TPC_GPU ? 0 : k] = cut.value;
            better |= (uint32_t)(cut.failed == NO_CUT && cut.value < list->mismatch[PARTNERS - 1]) << k;
        }
        for (better = team_bits(better); better; better &= better - 1) {
            const int32_t k = trailing_zeros(better);
            consider(list, args->sorted.order[begin + k],
                     bits_float(team_read(float_bits(mismatches[TPC_GPU ? 0 : k]), k)));
        }
    }
}

/* Each pair is named by one of its turns only. */
KERNEL find_next_legs(const Context *ctx, const FindNextLegs *args, int32_t place, int32_t member) {
    const int32_t index = args->sorted.order[place];
    const Turn *turn = &args->turns[index];
    Shortlist list = empty_shortlist(most_turn_mismatch(ctx));
    if (turn->group != NONE) {
        const TurnReach reach = reach_of_turn(ctx, turn);
        const int32_t bounds = BOUNDS_PER_AZIMUTH * reach.azimuths;
        int32_t places[TPC_GPU ? 1 : KEY_BOUNDS] = {0};
        for (int32_t bound = member; bound < bounds; bound += TEAM_SIZE) {
            const uint64_t key = key_bound(turn, &reach, bound);
            if (key) places[TPC_GPU ? 0 : bound] = first_key_from(&args->sorted, key);
        }
        NO_UNROLL for (int32_t bound = 0; bound < bounds; bound += 2)
            search_turns(ctx, args, place, team_read(places[TPC_GPU ? 0 : bound], bound),
                         team_read(places[TPC_GPU ? 0 : bound + 1], bound + 1), member, &list);
    }
    if (member == 0) store_shortlist(&args->out, index, &list);
}

#endif
