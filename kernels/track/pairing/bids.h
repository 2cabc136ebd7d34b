/* A pair is accepted if it passed its cuts and is the cheapest for both of its tracks. */
#ifndef TPC_TRACK_PAIRING_BIDS_H
#define TPC_TRACK_PAIRING_BIDS_H

#include "track/pairing/kernels.h"

KERNEL list_pairs(const Context *ctx, const ListPairs *args, int32_t track) {
    (void)ctx;
    for (int32_t pair = args->first_pair[track], k = 0; pair < args->first_pair[track + 1]; pair++, k++) {
        args->pairs[pair].first = (uint32_t)track;
        args->pairs[pair].second = (uint32_t)args->partners[(int64_t)track * PARTNERS + k];
    }
}

/* The higher the bid, the cheaper the pair; costs are not negative. */
INLINE uint64_t pair_bid(const TpcMergePair *pair, int32_t index) {
    return ~((uint64_t)float_bits(pair->cost) << 32 | (uint64_t)index);
}

KERNEL bid_for_partners(const Context *ctx, const BidForPartners *args, int32_t index) {
    (void)ctx;
    const TpcMergePair *pair = &args->pairs[index];
    if (pair->verdict != TPC_MERGE_ACCEPTED) return;
    atomic_max_wide(&args->best[2 * (int64_t)pair->first], pair_bid(pair, index));
    atomic_max_wide(&args->best[2 * (int64_t)pair->second + (args->per_item == ONE_PAIR_EACH_WAY)],
                    pair_bid(pair, index));
}

KERNEL accept_pairs(const Context *ctx, const AcceptPairs *args, int32_t index) {
    (void)ctx;
    TpcMergePair *pair = &args->pairs[index];
    if (pair->verdict != TPC_MERGE_ACCEPTED) return;
    const uint64_t of_first = args->best[2 * (int64_t)pair->first];
    const uint64_t of_second = args->best[2 * (int64_t)pair->second + (args->per_item == ONE_PAIR_EACH_WAY)];
    const uint64_t best = of_first > of_second ? of_first : of_second;
    if (best != pair_bid(pair, index)) {
        pair->verdict = TPC_MERGE_OUTBID;
        pair->limit = bits_float((int32_t)(~best >> 32));
        return;
    }
    args->next[pair->first] = (int32_t)pair->second;
    args->previous[pair->second] = (int32_t)pair->first;
    args->next_pair[pair->first] = index;
}

/* Counts links that are not mutual, and tracks from which no first track can be reached. Without either, the links
 * form paths, and each track lies on exactly one. */
KERNEL validate_links(const Context *ctx, const ValidateLinks *args, int32_t track) {
    (void)ctx;
    const int32_t next = args->paths.next[track], previous = args->paths.previous[track];
    bool fault = (next != NONE && args->paths.previous[next] != track) ||
                 (previous != NONE && args->paths.next[previous] != track);
    int32_t steps = 0;
    for (int32_t at = previous; at != NONE && !fault; at = args->paths.previous[at]) fault = ++steps >= args->tracks;
    if (fault) atomic_add_wide(args->faults, 1);
}

#endif
