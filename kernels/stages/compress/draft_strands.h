/* Lists the clusters of each leg, from the inside out. A cluster that several legs accept goes to one of them. */
#ifndef TPC_COMPRESS_DRAFT_STRANDS_H
#define TPC_COMPRESS_DRAFT_STRANDS_H

#include "stages/compress/kernels.h"
#include "track/sets/row_hits.h"

enum { MOST_PARTS = 1 + ROW_HIT_OTHERS };

/* Part k of what a leg accepts in a row, or NONE. */
INLINE int32_t accepted_part(RowHit row_hit, int k) {
    return IS_ACCEPTED(row_hit.info) ? row_hit_part(row_hit, k) : NONE;
}

KERNEL claim_for_strands(const Context *ctx, const ClaimForStrands *args, int32_t draft, int32_t member) {
    (void)ctx;
    const Track leg = args->from.legs.at[args->from.order[draft]];
    int32_t own = 0, all;
    EACH_MEMBER_ROW (row, leg, member) {
        const RowHit row_hit = row_hit_at(&args->from.legs, &leg, row);
        UNROLL for (int k = 0; k < MOST_PARTS; k++) {
            const int32_t hit = accepted_part(row_hit, k);
            if (hit == NONE) continue;
            atomic_max(&args->owner[hit], draft);
            own++;
        }
    }
    team_prefix(own, member, &all);
    if (member == 0) args->draft_room[draft] = all;
}

KERNEL draft_strands(const Context *ctx, const DraftStrands *args, int32_t draft, int32_t member) {
    (void)ctx;
    const Track leg = args->from.legs.at[args->from.order[draft]];
    const int32_t start = args->drafts.start[draft];
    int32_t length = 0, all;
    for (int32_t first = leg.first_row; first <= leg.last_row && leg.hits > 0; first += TEAM_SIZE, length += all) {
        const int32_t row = first + member;
        const RowHit row_hit = row_hit_at(&args->from.legs, &leg, row);
        const int32_t plane = (row_hit.info & ROW_HIT_SECTOR) * TPC_ROWS + row;
        int32_t hits[MOST_PARTS], own = 0;
        UNROLL for (int k = 0; k < MOST_PARTS; k++) {
            const int32_t hit = accepted_part(row_hit, k);
            hits[k] = hit != NONE && args->owner[hit] == draft ? hit : NONE;
            own += hits[k] != NONE;
        }
        int32_t at = start + length + team_prefix(own, member, &all);
        UNROLL for (int k = 0; k < MOST_PARTS; k++) {
            if (hits[k] == NONE) continue;
            const TpcCluster *cluster = &args->hits.clusters[args->hits.cluster_of[hits[k]]];
            const StrandPoint point = {cluster_tick(cluster), cluster->pad, (uint16_t)plane};
            args->drafts.hit[at] = hits[k];
            args->drafts.points[at++] = point;
        }
    }
    if (member == 0) args->drafts.length[draft] = length;
}

#endif
