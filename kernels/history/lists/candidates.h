/* For the history: the hits that the rebuild ranked in each row, and which of them each track ended up with. */
#ifndef TPC_REBUILD_CANDIDATES_H
#define TPC_REBUILD_CANDIDATES_H

#include "history/lists/kernels.h"
#include "track/sets/row_hits.h"

/* The hit of a rank in a row, or NONE. The search gives a row parts or runners-up, never both. */
INLINE int32_t candidate_of(RowHit row_hit, int rank) {
    if (rank == 0 || row_hit.hit == NONE) return row_hit.hit;
    const int32_t distance =
        OTHER_DISTANCE(row_hit.info, PART, rank - 1) + OTHER_DISTANCE(row_hit.info, RUNNER_UP, rank - 1);
    return distance ? row_hit.hit + distance : NONE;
}

KERNEL count_candidate_hits(const Context *ctx, const CountCandidates *args, int32_t index) {
    (void)ctx;
    const Track track = args->tracks.at[index];
    int32_t count = 0;
    for (int32_t row = track.first_row; row <= track.last_row; row++)
        for (int rank = 0; rank <= ROW_HIT_OTHERS; rank++)
            count += candidate_of(args->tracks.row_hits[track.row_hits + row], rank) != NONE;
    args->counts[index] = count;
}

KERNEL list_candidate_hits(const Context *ctx, const ListCandidates *args, int32_t index) {
    (void)ctx;
    const Track track = args->tracks.at[index];
    int32_t at = args->first_candidate[index];
    for (int32_t row = track.first_row; row <= track.last_row; row++)
        for (int rank = 0; rank <= ROW_HIT_OTHERS; rank++) {
            const int32_t hit = candidate_of(args->tracks.row_hits[track.row_hits + row], rank);
            const TpcCandidate candidate = {(uint32_t)index, TPC_NONE, (uint8_t)row, (uint8_t)rank, 0};
            if (hit == NONE) continue;
            args->hits[at] = hit;
            args->candidates[at++] = candidate;
        }
}

KERNEL mark_candidates(const Context *ctx, const MarkCandidates *args, int32_t index) {
    (void)ctx;
    TpcCandidate *candidate = &args->candidates[index];
    const Track *track = &args->tracks.at[candidate->track];
    const RowHit row_hit = row_hit_at(&args->tracks, track, candidate->row);
    candidate->chosen =
        track->hits > 0 && !(row_hit.info & ROW_HIT_REJECTED) && row_hit_holds(row_hit, args->hits[index]);
    candidate->cluster = (uint32_t)args->cluster_of[args->hits[index]];
}

#endif
