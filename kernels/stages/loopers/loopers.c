/* See loopers.h. */
#include "stages/loopers/loopers.h"

#include "track/order/order.h"

LOOPERS_KERNELS(USE_KERNEL)

static PairList judge_candidates(Chain *chain, const Turn *turns, int32_t count) {
    const SortPairs sorted = take_sort_pairs(chain, count);
    LAUNCH(chain, key_turns, count, .turns = turns, .out = sorted);
    device_sort(chain->device, sorted.keys, sorted.order, count, TIME_KEY_BITS);
    TurnOutline *outlines;
    TAKE(chain, outlines, count);
    LAUNCH(chain, outline_turns, count, .turns = turns, .sorted = {sorted.keys, sorted.order, count},
           .outlines = outlines);
    const Shortlists shortlists = take_shortlists(chain, count);
    LAUNCH(chain, find_next_legs, count, .turns = turns, .outlines = outlines,
           .sorted = {sorted.keys, sorted.order, count}, .out = shortlists);
    RELEASE(chain, sorted.keys, sorted.order, outlines);
    const PairList pairs = list_candidate_pairs(chain, shortlists, count);
    LAUNCH(chain, judge_legs, pairs.count, .turns = turns, .pairs = pairs.at);
    return pairs;
}

JoinedLegs join_looper_legs(Chain *chain, const TrackSet *legs, const TrackFit *fits) {
    int32_t *next_leg, *previous_leg, *inward;
    TAKE_FILLED(chain, next_leg, legs->count, ALL_NONE);
    TAKE_FILLED(chain, previous_leg, legs->count, ALL_NONE);
    TAKE_FILLED(chain, inward, legs->count, 0);
    JoinedLegs joined = {.flights = {{next_leg, previous_leg}, inward}};
    if (!chain->context.settings.merge_loopers) return joined;

    const int32_t count = checked_count(chain, (int64_t)TURNS_PER_LEG * legs->count);
    Turn *turns;
    TAKE(chain, turns, count);
    LAUNCH(chain, describe_turns, count, .legs = VIEW_OF(*legs), .fits = fits, .turns = turns);
    joined.pairs = judge_candidates(chain, turns, count);
    const PairLinks meetings = choose_pairs(chain, &joined.pairs, count, ONE_PAIR);
    LAUNCH(chain, name_legs, joined.pairs.count, .pairs = joined.pairs.at);
    LAUNCH(chain, order_legs, legs->count, .meetings = meetings.paths, .turns = turns, .fits = fits, .next = next_leg,
           .previous = previous_leg, .inward = inward);
    joined.turns = turns;
    release_links(chain, &meetings);
    return joined;
}
