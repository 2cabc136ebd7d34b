/* See loopers.h. */
#include "stages/loopers/loopers.h"

#include "stages/loopers/kernels.h"
#include "track/order/order.h"

LOOPERS_KERNELS(USE_KERNEL)

static PairList judge_candidates(Chain *chain, const TrackSet *legs, const TrackFit *fits) {
    const int32_t count = legs->count;
    Turn *turns;
    TAKE(chain, turns, 2 * (int64_t)count);
    LAUNCH(chain, describe_turns, count, .legs = VIEW_OF(*legs), .fits = fits, .turns = turns);
    const SortPairs early = take_sort_pairs(chain, count);
    LAUNCH(chain, key_turns, count, .turns = turns, .out = early);
    device_sort(chain->device, early.keys, early.order, count, TIME_KEY_BITS);
    const Shortlists shortlists = take_shortlists(chain, count);
    LAUNCH(chain, find_next_legs, count, .turns = turns, .early = {early.keys, early.order, count}, .out = shortlists);
    const PairList pairs = list_candidate_pairs(chain, shortlists, count);
    LAUNCH(chain, judge_legs, pairs.count, .turns = turns, .pairs = pairs.at);
    RELEASE(chain, turns, early.keys, early.order);
    return pairs;
}

JoinedLegs join_looper_legs(Chain *chain, const TrackSet *legs, const TrackFit *fits) {
    JoinedLegs joined = {0};
    if (chain->context.settings.merge_loopers) joined.pairs = judge_candidates(chain, legs, fits);
    joined.links = choose_pairs(chain, &joined.pairs, legs->count);
    return joined;
}
