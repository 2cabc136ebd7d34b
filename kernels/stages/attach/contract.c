/* Every cluster has a class, and a track unless it is unattached. Those that a leg accepts are on a track. */
#include "stages/attach/attach.h"

Breach breach_of_attach(Audit *audit, HitSet hits, TrackSet legs, int32_t tracks, ClusterOwners owners) {
    FETCH(audit, owners.kind, hits.count);
    FETCH(audit, owners.track, hits.count);
    for (int32_t cluster = 0; cluster < hits.count; cluster++) {
        MUST(owners.kind[cluster] < TPC_CLASS_COUNT, "a cluster has a class");
        MUST(owners.kind[cluster] == TPC_CLASS_UNATTACHED ? owners.track[cluster] == TPC_NONE
                                                          : is_index(owners.track[cluster], tracks),
             "a cluster has a track unless it is unattached");
    }
    FETCH(audit, hits.cluster_of, hits.count);
    FETCH(audit, legs.at, legs.count);
    FETCH(audit, legs.row_hits, legs.rows_used);
    for (const Track *leg = legs.at; leg < legs.at + legs.count; leg++)
        for (int32_t row = leg->first_row; row <= leg->last_row && leg->hits > 0; row++) {
            const RowHit row_hit = legs.row_hits[leg->row_hits + row];
            if (row_hit.hit == NONE || !IS_ACCEPTED(row_hit.info)) continue;
            MUST(owners.kind[hits.cluster_of[row_hit.hit]] == TPC_CLASS_ON_TRACK, "an accepted hit is on a track");
        }
    return NO_BREACH;
}
