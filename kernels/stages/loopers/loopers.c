/* See loopers.h. */
#include "stages/loopers/loopers.h"

#include "track/order/order.h"

LOOPERS_KERNELS(USE_KERNEL)

static PairList judge_candidates(Run *run, const Turn *turns, int32_t legs, int32_t *beam_turns) {
    OWN_SCRATCH(run);
    const int32_t count = ENDS_PER_TRACK * legs;
    const SortPairs sorted = take_sort_pairs(run, count);
    LAUNCH(run, key_turns, count, .turns = turns, .out = sorted, .beam_turns = beam_turns);
    device_sort(run->device, sorted.keys, sorted.order, count, TIME_KEY_BITS);
    TurnOutline *outlines;
    SCRATCH(run, outlines, count);
    LAUNCH(run, outline_turns, count, .turns = turns, .sorted = {sorted.keys, sorted.order, count},
           .outlines = outlines);
    const Shortlists shortlists = take_shortlists(run, legs);
    LAUNCH(run, find_next_legs, count, .turns = turns, .outlines = outlines,
           .sorted = {sorted.keys, sorted.order, count}, .out = shortlists);

    const PairList pairs = list_candidate_pairs(run, shortlists, legs);
    LAUNCH(run, judge_legs, pairs.count, .turns = turns, .beam_turns = beam_turns, .ends = pairs.ends,
           .pairs = pairs.at);
    return pairs;
}

JoinedLegs join_looper_legs(Run *run, const TrackSet *legs, const TrackFit *fits) {
    STAGE(run, "loopers");
    int32_t *next_leg, *previous_leg, *inward, *beam_turns;
    TAKE_FILLED(run, next_leg, legs->count, ALL_NONE);
    TAKE_FILLED(run, previous_leg, legs->count, ALL_NONE);
    TAKE_FILLED(run, inward, legs->count, 0);
    TAKE_FILLED(run, beam_turns, BEAM_CELLS, 0);
    JoinedLegs joined = {.flights = {{next_leg, previous_leg}, inward}, .beam_turns = beam_turns};
    if (!run->context.settings.merge_loopers) return joined;

    const int32_t count = checked_count(run, (int64_t)ENDS_PER_TRACK * legs->count);
    Turn *turns;
    SCRATCH(run, turns, count);
    LAUNCH(run, describe_turns, count, .legs = VIEW_OF(*legs), .fits = fits, .turns = turns);
    joined.pairs = judge_candidates(run, turns, legs->count, beam_turns);
    const Meetings meetings = choose_pairs(run, &joined.pairs, legs->count);
    LAUNCH(run, order_legs, legs->count, .met = meetings.end, .turns = turns, .fits = fits, .next = next_leg,
           .previous = previous_leg, .inward = inward);
    return joined;
}
