/* See loopers.h. */
#include "stages/loopers/loopers.h"

#include "track/order/order.h"

LOOPERS_KERNELS(USE_KERNEL)

static PairList judge_candidates(Run *run, const Turn *turns, int32_t count) {
    OWN_SCRATCH(run);
    const SortPairs sorted = take_sort_pairs(run, count);
    LAUNCH(run, key_turns, count, .turns = turns, .out = sorted);
    device_sort(run->device, sorted.keys, sorted.order, count, TIME_KEY_BITS);
    TurnOutline *outlines;
    SCRATCH(run, outlines, count);
    LAUNCH(run, outline_turns, count, .turns = turns, .sorted = {sorted.keys, sorted.order, count},
           .outlines = outlines);
    const Shortlists shortlists = take_shortlists(run, count);
    LAUNCH(run, find_next_legs, count, .turns = turns, .outlines = outlines,
           .sorted = {sorted.keys, sorted.order, count}, .out = shortlists);

    const PairList pairs = list_candidate_pairs(run, shortlists, count);
    LAUNCH(run, judge_legs, pairs.count, .turns = turns, .pairs = pairs.at);
    return pairs;
}

JoinedLegs join_looper_legs(Run *run, const TrackSet *legs, const TrackFit *fits) {
    STAGE(run, "loopers");
    int32_t *next_leg, *previous_leg, *inward;
    TAKE_FILLED(run, next_leg, legs->count, ALL_NONE);
    TAKE_FILLED(run, previous_leg, legs->count, ALL_NONE);
    TAKE_FILLED(run, inward, legs->count, 0);
    JoinedLegs joined = {.flights = {{next_leg, previous_leg}, inward}};
    if (!run->context.settings.merge_loopers) return joined;

    const int32_t count = checked_count(run, (int64_t)TURNS_PER_LEG * legs->count);
    Turn *turns;
    TAKE(run, turns, count);
    LAUNCH(run, describe_turns, count, .legs = VIEW_OF(*legs), .fits = fits, .turns = turns);
    joined.pairs = judge_candidates(run, turns, count);
    const PairLinks meetings = choose_pairs(run, &joined.pairs, count, ONE_PAIR);
    LAUNCH(run, name_legs, joined.pairs.count, .pairs = joined.pairs.at);
    LAUNCH(run, order_legs, legs->count, .meetings = meetings.paths, .turns = turns, .fits = fits, .next = next_leg,
           .previous = previous_leg, .inward = inward);
    joined.turns = turns;

    return joined;
}
