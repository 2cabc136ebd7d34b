/* Gives every cluster its owner and its class. */
#ifndef TPC_ATTACH_CLASSIFY_H
#define TPC_ATTACH_CLASSIFY_H

#include "stages/attach/owners.h"
#include "track/state/pass.h"

/* A cluster within this distance (cm) of a track's hit is adjacent to it. */
#define ADJACENT_REACH 1.0f

KERNEL claim_track_hits(const Context *ctx, const ClaimClusters *args, Int item, Mask live) {
    const Int index = load_ints(args->order, item, live);
    const Tracks tracks = load_tracks(&args->source.tracks, index, live);
    const Pass rows = {tracks.first_row, tracks.last_row, 1, (Mask)(live & (tracks.hits > 0))};
    EACH_ROW (row, rows) {
        const RowHits row_hits = load_row_hits(&args->source.tracks, &tracks, INT(row), rows.live);
        const Mask accepted = (row_hits.hit >= 0) & IS_ACCEPTED(row_hits.info);
        EACH_LANE (lane) {
            const RowHit row_hit = {LANE(row_hits.hit, lane), LANE(row_hits.info, lane)};
            for (int k = 0; k <= ROW_HIT_OTHERS; k++)
                if (row_hit_part(row_hit, k) != NONE)
                    claim_as(args->owners, row_hit_part(row_hit, k),
                             LANE(accepted, lane) ? TPC_CLASS_ON_TRACK : TPC_CLASS_REJECTED, LANE(index, lane));
        }
        claim_around(ctx, args, (row_hits.info & ROW_HIT_SECTOR) * TPC_ROWS + row,
                     hit_where(&args->source.hits, row_hits.hit, accepted) & HIT_PAD,
                     hit_when(&args->source.hits, row_hits.hit, accepted) & HIT_TIME, ADJACENT_REACH,
                     REAL(ctx->geometry->rows[row].steps_per_cm), TPC_CLASS_ADJACENT, index, accepted);
    }
}

KERNEL classify_clusters(const Context *ctx, const ClassifyClusters *args, int32_t hit) {
    (void)ctx;
    const int32_t owner = args->owners[hit], cluster = args->cluster_of[hit];
    args->cluster_class[cluster] = (uint8_t)(owner >> OWNER_TRACK_BITS);
    args->cluster_track[cluster] = owner ? args->track_of[OWNER_TRACKS - (owner & OWNER_TRACKS)] : TPC_NONE;
}

#endif
