/* The rules for judged pairs, which are part of the contracts of the merger and the loopers. */
#include "track/pairing/pairing.h"

#include <math.h>

Breach breach_of_pairs(Audit *audit, PairList *pairs, int32_t tracks) {
    const int64_t end_count = (int64_t)ENDS_PER_TRACK * tracks;
    uint8_t *times_met;
    HOST_SCRATCH(audit, times_met, end_count);
    FETCH(audit, pairs->at, pairs->count);
    FETCH(audit, pairs->ends, pairs->count);
    for (int32_t i = 0; i < pairs->count; i++) {
        const TpcMergePair *pair = &pairs->at[i];
        const EndPair ends = pairs->ends[i];
        MUST(is_index(ends.first, end_count) && is_index(ends.second, end_count) &&
                 pair->first == (uint32_t)track_of_end(ends.first) &&
                 pair->second == (uint32_t)track_of_end(ends.second) && pair->first != pair->second,
             "a pair has an end of each of two tracks");
        MUST(pair->kind < TPC_MERGE_KIND_COUNT && pair->verdict < TPC_MERGE_VERDICT_COUNT,
             "a pair has a kind and a verdict");
        MUST(isfinite(pair->chi2) && isfinite(pair->limit) && isfinite(pair->cost) && pair->cost >= 0,
             "a pair's figures are finite, and its cost is not negative");
        if (pair->verdict != TPC_MERGE_ACCEPTED) continue;
        MUST(times_met[ends.first]++ == 0 && times_met[ends.second]++ == 0, "an end meets one other at most");
    }
    return NO_BREACH;
}
