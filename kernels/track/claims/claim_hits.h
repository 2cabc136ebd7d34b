/* Every track bids for its hits, and each hit goes to the highest bid. */
#ifndef TPC_TRACK_CLAIMS_CLAIM_HITS_H
#define TPC_TRACK_CLAIMS_CLAIM_HITS_H

#include "track/claims/kernels.h"
#include "track/row_hits.h"

KERNEL claim_hits(const Context *ctx, const ClaimHits *args, int32_t item, int32_t member) {
    (void)ctx;
    const int32_t index = args->order[item], bid = args->bids.base + args->bids.rank[index];
    const Track track = args->tracks.at[index];
    EACH_MEMBER_ROW (row, track, member) {
        const RowHit row_hit = args->tracks.row_hits[track.row_hits + row];
        if (row_hit.hit != NONE) atomic_max(&args->highest[row_hit.hit], bid);
        for (int k = 1; k <= ROW_HIT_OTHERS && (row_hit.info & ROW_HIT_SPLIT); k++) {
            const int32_t part = row_hit_part(row_hit, k);
            if (part != NONE && (args->parts == ALL_PARTS || args->hits[part].where >= 0))
                atomic_max(&args->highest[part], bid);
        }
    }
}

/* Marks the rows whose hit went to a higher bid, and takes out the other parts that did. */
KERNEL mark_losses(const Context *ctx, const MarkLosses *args, int32_t item, int32_t member) {
    (void)ctx;
    const int32_t index = args->order[item], bid = args->bids.base + args->bids.rank[index];
    const Track track = args->tracks[index];
    EACH_MEMBER_ROW (row, track, member) {
        const RowHit row_hit = args->row_hits[track.row_hits + row];
        if (row_hit.hit == NONE) continue;
        int32_t info = row_hit.info | (args->highest[row_hit.hit] != bid ? ROW_HIT_LOST : 0);
        for (int k = 1; k <= ROW_HIT_OTHERS && (row_hit.info & ROW_HIT_SPLIT); k++) {
            const int32_t part = row_hit_part(row_hit, k);
            if (part != NONE && args->highest[part] != bid) info &= ~other_bits(OTHER_CODES, k - 1);
        }
        if (info != row_hit.info) args->row_hits[track.row_hits + row].info = info;
    }
}

#endif
