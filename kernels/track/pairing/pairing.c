/* See pairing.h. */
#include "track/pairing/pairing.h"

PAIRING_KERNELS(USE_KERNEL)

Shortlists take_shortlists(Run *run, int32_t tracks) {
    const int64_t ends = (int64_t)ENDS_PER_TRACK * tracks;
    Shortlists shortlists;
    SCRATCH(run, shortlists.partners, ends * PARTNERS);
    SCRATCH(run, shortlists.counts, ends + 1);
    return shortlists;
}

PairList list_candidate_pairs(Run *run, Shortlists shortlists, int32_t tracks) {
    const int32_t ends = ENDS_PER_TRACK * tracks;
    PairList pairs = {.count = device_scan(run->device, shortlists.counts, ends)};
    TAKE(run, pairs.at, pairs.count);
    TAKE(run, pairs.ends, pairs.count);
    LAUNCH(run, list_pairs, ends, .partners = shortlists.partners, .first_pair = shortlists.counts, .pairs = pairs);
    return pairs;
}

Meetings choose_pairs(Run *run, PairList *pairs, int32_t tracks) {
    const int32_t ends = ENDS_PER_TRACK * tracks;
    Meetings meetings;
    uint64_t *best_bid;
    SCRATCH(run, meetings.pair, ends);
    SCRATCH_FILLED(run, meetings.end, ends, ALL_NONE);
    SCRATCH_FILLED(run, best_bid, ends, 0);
    LAUNCH(run, bid_for_partners, pairs->count, .pairs = *pairs, .best = best_bid);
    LAUNCH(run, accept_pairs, pairs->count, .pairs = *pairs, .best = best_bid, .meetings = meetings);
    return meetings;
}
