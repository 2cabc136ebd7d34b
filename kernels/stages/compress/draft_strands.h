/* Lists the clusters that each leg owns, from the inside out, and writes their charges, widths and flags. */
#ifndef TPC_COMPRESS_DRAFT_STRANDS_H
#define TPC_COMPRESS_DRAFT_STRANDS_H

#include "stages/compress/kernels.h"
#include "stages/compress/shorten.h"
#include "track/sets/row_hits.h"

enum { MOST_PARTS = 1 + ROW_HIT_OTHERS };

KERNEL size_drafts(const Context *ctx, const SizeDrafts *args, int32_t leg) {
    args->drafts.start[leg] = removes_leg(ctx, args->owners.mark[leg]) ? 0 : args->owners.won[leg];
}

INLINE void write_attached(const BlockWriter *block, int32_t at, TpcCluster cluster) {
    block->attached_q_total[at] = cluster.q_total;
    block->attached_q_max[at] = cluster.q_max;
    block->attached_flags[at] = (uint8_t)(cluster.time_flags >> CLUSTER_FLAGS_SHIFT);
    block->attached_sigma_pad[at] = cluster.sigma_pad;
    block->attached_sigma_time[at] = cluster.sigma_time;
}

KERNEL draft_strands(const Context *ctx, const DraftStrands *args, int32_t index, int32_t member) {
    (void)ctx;
    const Track leg = args->legs.at[index];
    const int32_t claim = claim_of(TPC_CLASS_ON_TRACK, args->owners.mark[index]), end = args->drafts.start[index + 1];
    int32_t place = args->drafts.start[index], all;
    for (int32_t first = leg.first_row; first <= leg.last_row && place < end; first += TEAM_SIZE, place += all) {
        const int32_t row = first + member;
        const RowHit row_hit = row_hit_at(&args->legs, &leg, row);
        const int32_t plane = (row_hit.info & ROW_HIT_SECTOR) * TPC_ROWS + row;
        int32_t clusters[MOST_PARTS], own = 0;
        UNROLL for (int k = 0; k < MOST_PARTS; k++) {
            const int32_t hit = row_hit_part(row_hit, k), cluster = hit == NONE ? NONE : args->cluster_of[hit];
            clusters[k] = hit != NONE && args->owners.of_hit[hit] == claim ? cluster : NONE;
            own += clusters[k] != NONE;
        }
        int32_t at = place + team_prefix(own, member, &all);
        UNROLL for (int k = 0; k < MOST_PARTS; k++) {
            if (clusters[k] == NONE) continue;
            const TpcCluster cluster = shorten_cluster(args->clusters[clusters[k]]);
            const StrandPoint point = {cluster_tick(&cluster), cluster.pad, (uint16_t)plane};
            write_attached(&args->block, at, cluster);
            args->drafts.points[at++] = point;
        }
    }
}

#endif
