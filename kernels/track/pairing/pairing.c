/* See pairing.h. */
#include "track/pairing/pairing.h"

#include <string.h>

PAIRING_KERNELS(USE_KERNEL)

Shortlists take_shortlists(Run *run, int32_t tracks) {
    Shortlists shortlists;
    SCRATCH(run, shortlists.partners, (int64_t)tracks * PARTNERS);
    SCRATCH(run, shortlists.counts, tracks + 1);
    return shortlists;
}

PairList list_candidate_pairs(Run *run, Shortlists shortlists, int32_t tracks) {
    PairList pairs = {.count = device_scan(run->device, shortlists.counts, tracks)};
    TAKE(run, pairs.at, pairs.count);
    LAUNCH(run, list_pairs, tracks, .partners = shortlists.partners, .first_pair = shortlists.counts,
           .pairs = pairs.at);

    return pairs;
}

static void validate(Run *run, Paths paths, int32_t tracks) {
    Counter *faults = take_counter(run);
    LAUNCH(run, validate_links, tracks, .paths = paths, .tracks = tracks, .faults = faults);
    if (read_counter(run, faults))
        device_fail(run->device, TPC_NO_RESOURCE, "internal error: merge links are one-sided or form a loop");
}

PairLinks choose_pairs(Run *run, PairList *pairs, int32_t tracks, PairsPerItem per_item) {
    int32_t *next, *previous, *next_pair;
    uint64_t *best_pair;
    SCRATCH(run, next_pair, tracks);
    SCRATCH_FILLED(run, next, tracks, ALL_NONE);
    SCRATCH_FILLED(run, previous, tracks, ALL_NONE);
    SCRATCH_FILLED(run, best_pair, 2 * (int64_t)tracks, 0);
    LAUNCH(run, bid_for_partners, pairs->count, .pairs = pairs->at, .per_item = per_item, .best = best_pair);
    LAUNCH(run, accept_pairs, pairs->count, .per_item = per_item, .best = best_pair, .pairs = pairs->at, .next = next,
           .previous = previous, .next_pair = next_pair);

    const PairLinks links = {{next, previous}, next_pair};
    if (run->context.settings.validate) validate(run, links.paths, tracks);
    return links;
}
