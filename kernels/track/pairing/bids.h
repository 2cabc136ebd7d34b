/* A pair is accepted if it passed its cuts and is the cheapest for both of its ends. */
#ifndef TPC_TRACK_PAIRING_BIDS_H
#define TPC_TRACK_PAIRING_BIDS_H

#include "track/pairing/kernels.h"

KERNEL list_pairs(const Context *ctx, const ListPairs *args, int32_t end) {
    (void)ctx;
    for (int32_t pair = args->first_pair[end], k = 0; pair < args->first_pair[end + 1]; pair++, k++) {
        const EndPair ends = {end, args->partners[(int64_t)end * PARTNERS + k]};
        args->pairs.ends[pair] = ends;
        args->pairs.at[pair].first = (uint32_t)track_of_end(ends.first);
        args->pairs.at[pair].second = (uint32_t)track_of_end(ends.second);
    }
}

/* The higher the bid, the cheaper the pair; costs are not negative. */
INLINE uint64_t pair_bid(const TpcMergePair *pair, int32_t index) {
    return ~((uint64_t)float_bits(pair->cost) << 32 | (uint64_t)index);
}

KERNEL bid_for_partners(const Context *ctx, const BidForPartners *args, int32_t index) {
    (void)ctx;
    const TpcMergePair *pair = &args->pairs.at[index];
    if (pair->verdict != TPC_MERGE_ACCEPTED) return;
    atomic_max_wide(&args->best[args->pairs.ends[index].first], pair_bid(pair, index));
    atomic_max_wide(&args->best[args->pairs.ends[index].second], pair_bid(pair, index));
}

KERNEL accept_pairs(const Context *ctx, const AcceptPairs *args, int32_t index) {
    (void)ctx;
    TpcMergePair *pair = &args->pairs.at[index];
    if (pair->verdict != TPC_MERGE_ACCEPTED) return;
    const EndPair ends = args->pairs.ends[index];
    const uint64_t of_first = args->best[ends.first], of_second = args->best[ends.second];
    const uint64_t best = of_first > of_second ? of_first : of_second;
    if (best != pair_bid(pair, index)) {
        pair->verdict = TPC_MERGE_OUTBID;
        pair->limit = bits_float((int32_t)(~best >> 32));
        return;
    }
    args->meetings.end[ends.first] = ends.second;
    args->meetings.end[ends.second] = ends.first;
    args->meetings.pair[ends.first] = args->meetings.pair[ends.second] = index;
}

#endif
