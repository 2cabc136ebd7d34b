/* Decides between what the rebuild's search found and what each track had, and packs the rows into a new pool. */
#ifndef TPC_REBUILD_ADOPT_HITS_H
#define TPC_REBUILD_ADOPT_HITS_H

#include "stages/rebuild/kernels.h"
#include "track/sets/row_hits.h"

/* A search can lose its track, mostly where that runs nearly along a row, or change over to a neighbour. Then the old
 * hits stay. */
KERNEL compare_hits(const Context *ctx, const CompareHits *args, int32_t index, int32_t member) {
    const Track old = args->old.at[index], found = args->found.at[index];
    int32_t own = 0, confirmed;
    EACH_MEMBER_ROW (row, old, member) {
        const int32_t hit = row_hit_at(&args->found, &found, row).hit;
        own += (hit != NONE) & (hit == args->old.row_hits[old.row_hits + row].hit);
    }
    team_prefix(own, member, &confirmed);
    if (member != 0) return;
    const bool started = found.row_hits != NONE;
    const bool lost = found.hits == 0 || found.score < SETTING(ctx, rebuild_least_score) * old.score ||
                      (float)confirmed < SETTING(ctx, rebuild_least_kept) * (float)old.hits;
    Track track = found;
    if (lost || !SETTING(ctx, rebuild_replace)) {
        track.first_row = lost ? old.first_row : min_int(old.first_row, found.first_row);
        track.last_row = lost ? old.last_row : max_int(old.last_row, found.last_row);
    }
    if (lost) track.score = old.score;
    if (!SETTING(ctx, rebuild_inward)) track.first_row = max_int(track.first_row, old.first_row);
    if (!SETTING(ctx, rebuild_outward)) track.last_row = min_int(track.last_row, old.last_row);
    const bool spans_rows = started && track.first_row < track.last_row;
    if (!spans_rows || !(track.score >= SETTING(ctx, min_score))) {
        note_removal(args->removals, index, spans_rows ? REMOVAL_SCORE : REMOVAL_NO_START, track.score);
        track.first_row = 0, track.last_row = NONE, track.score = 0.0f;
    }
    args->tracks[index] = track;
    args->keeps_old[index] = lost;
    args->rows[index] = track.last_row - track.first_row + 1;
}

/* Between the old ends, a row stays as it was if the step that would change it is switched off. */
INLINE bool row_stays(const Context *ctx, const Track *old, int32_t row, RowHit before) {
    return row >= old->first_row && row <= old->last_row &&
           !(before.hit != NONE ? SETTING(ctx, rebuild_replace) : SETTING(ctx, rebuild_fill));
}

/* The search knows nothing of the switches, so its score is for all that it found. A track that they leave with fewer
 * hits gets its share. For all the members of a team. */
INLINE float score_of_adopted(const Context *ctx, const TrackView *set, const Track *found, const Track *track,
                              int32_t member) {
    if (SETTING(ctx, rebuild_inward) && SETTING(ctx, rebuild_outward) && SETTING(ctx, rebuild_fill))
        return track->score;
    int32_t own = 0, all;
    EACH_MEMBER_ROW (row, *found, member) own += set->row_hits[found->row_hits + row].hit != NONE;
    team_prefix(own, member, &all);
    return track->hits < all ? track->score * (float)track->hits / (float)all : track->score;
}

KERNEL adopt_hits(const Context *ctx, const AdoptHits *args, int32_t index, int32_t member) {
    const Track old = args->old.at[index], found = args->found.at[index];
    const bool keeps_old = args->keeps_old[index];
    const bool needs_old = keeps_old || !SETTING(ctx, rebuild_replace) || !SETTING(ctx, rebuild_fill);
    Track track = args->made.at[index];
    track.row_hits = args->rows_before[index] - track.first_row;
    int32_t own = 0;
    for (int32_t row = track.first_row + member; row <= track.last_row; row += TEAM_SIZE) {
        RowHit row_hit = row_hit_at(&args->found, &found, row);
        if (needs_old) {
            const RowHit before = row_hit_at(&args->old, &old, row);
            if (keeps_old || row_stays(ctx, &old, row, before)) row_hit = before;
        }
        args->made.row_hits[track.row_hits + row] = row_hit;
        own += row_hit.hit != NONE;
    }
    team_prefix(own, member, &track.hits);
    if (!keeps_old) track.score = score_of_adopted(ctx, &args->found, &found, &track, member);
    if (member == 0) args->made.at[index] = track;
}

#endif
