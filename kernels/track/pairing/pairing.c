/* See pairing.h. */
#include "track/pairing/pairing.h"

#include <string.h>

PAIRING_KERNELS(USE_KERNEL)

Shortlists take_shortlists(Chain *chain, int32_t tracks) {
    Shortlists shortlists;
    TAKE(chain, shortlists.partners, (int64_t)tracks * PARTNERS);
    TAKE(chain, shortlists.counts, tracks + 1);
    return shortlists;
}

PairList list_candidate_pairs(Chain *chain, Shortlists shortlists, int32_t tracks) {
    PairList pairs = {.count = device_scan(chain->device, shortlists.counts, tracks)};
    TAKE(chain, pairs.at, pairs.count);
    LAUNCH(chain, list_pairs, tracks, .partners = shortlists.partners, .first_pair = shortlists.counts,
           .pairs = pairs.at);
    RELEASE(chain, shortlists.partners, shortlists.counts);
    return pairs;
}

static void validate(Chain *chain, Paths paths, int32_t tracks) {
    Counter *faults = take_counter(chain);
    LAUNCH(chain, validate_links, tracks, .paths = paths, .tracks = tracks, .faults = faults);
    if (read_counter(chain, faults))
        device_fail(chain->device, TPC_NO_RESOURCE, "internal error: merge links are one-sided or form a loop");
}

PairLinks choose_pairs(Chain *chain, PairList *pairs, int32_t tracks, PairsPerItem per_item) {
    int32_t *next, *previous, *next_pair;
    uint64_t *best_pair;
    TAKE(chain, next_pair, tracks);
    TAKE_FILLED(chain, next, tracks, ALL_NONE);
    TAKE_FILLED(chain, previous, tracks, ALL_NONE);
    TAKE_FILLED(chain, best_pair, 2 * (int64_t)tracks, 0);
    LAUNCH(chain, bid_for_partners, pairs->count, .pairs = pairs->at, .per_item = per_item, .best = best_pair);
    LAUNCH(chain, accept_pairs, pairs->count, .per_item = per_item, .best = best_pair, .pairs = pairs->at, .next = next,
           .previous = previous, .next_pair = next_pair);
    RELEASE(chain, best_pair);
    const PairLinks links = {{next, previous}, next_pair};
    if (chain->context.settings.validate) validate(chain, links.paths, tracks);
    return links;
}

void release_links(Chain *chain, const PairLinks *links) {
    RELEASE(chain, links->paths.next, links->paths.previous, links->next_pair);
}

void record_pairs(Chain *chain, const PairList *pairs, TpcHistory *history) {
    TpcMergePair *all = device_take_host(chain->device, history->pair_count + (uint64_t)pairs->count, sizeof *all);
    if (!all) return;
    if (history->pair_count) memcpy(all, history->pairs, history->pair_count * sizeof *all);
    device_download(chain->device, all + history->pair_count, pairs->at, (uint64_t)pairs->count * sizeof *all);
    history->pairs = all;
    history->pair_count += (uint64_t)pairs->count;
}
