/* Turns one round's tracklets into sector tracks, after each hit has gone to the best tracklet that has it.
 *
 * A tracklet that ran onto a better one's hits is cut back to its own part. Going along it, every hit that it won
 * counts +1 and every hit that it lost -1. The stretch of rows with the highest sum becomes a sector track, if it has
 * enough hits. */
#ifndef TPC_SECTOR_SELECT_TRACKLETS_H
#define TPC_SECTOR_SELECT_TRACKLETS_H

#include "stages/sector/kernels.h"
#include "track/row_hits.h"

KERNEL judge_tracklets(const Context *ctx, const JudgeTracklets *args, int32_t index) {
    (void)ctx;
    const Track whole = args->tracklets[index];
    Track best = whole;
    int32_t lead = 0, won = 0, start = 0, best_lead = 0;
    best.hits = 0;
    for (int32_t row = whole.first_row; row <= whole.last_row; row++) {
        const RowHit row_hit = args->row_hits[whole.row_hits + row];
        if (row_hit.hit == NONE) continue;
        if (lead <= 0) lead = 0, won = 0, start = row;
        lead += row_hit.info & ROW_HIT_LOST ? -1 : 1;
        won += !(row_hit.info & ROW_HIT_LOST);
        if (lead > best_lead) best_lead = lead, best.first_row = start, best.last_row = row, best.hits = won;
    }
    args->kept[index] = best.hits >= args->min_won;
    if (best.hits < args->min_won) return;
    best.score *= (float)best.hits / (float)whole.hits;
    args->tracklets[index] = best;
    args->places[index] = (int32_t)atomic_add_wide(args->rows, (uint64_t)best.last_row - best.first_row + 1);
}

KERNEL keep_tracklets(const Context *ctx, const KeepTracklets *args, int32_t item, int32_t member) {
    (void)ctx;
    const int32_t index = args->order[item];
    if (args->kept_before[index + 1] == args->kept_before[index]) return;
    Track track = args->tracklets.at[index];
    const int32_t from = track.row_hits;
    track.row_hits = args->found.rows_used + args->places[index] - track.first_row;
    EACH_MEMBER_ROW (row, track, member) {
        RowHit row_hit = args->tracklets.row_hits[from + row];
        if (row_hit.info & ROW_HIT_LOST) row_hit.hit = NONE;
        row_hit.info &= ~(ROW_HIT_VERDICT | ROW_HIT_LOST);
        args->found.row_hits[track.row_hits + row] = row_hit;
        UNROLL for (int k = 0; k <= ROW_HIT_OTHERS; k++) {
            if (row_hit_part(row_hit, k) != NONE) set_bits(&args->hits[row_hit_part(row_hit, k)].where, HIT_TAKEN);
        }
    }
    if (member == 0) args->found.at[args->found.count + args->kept_before[index]] = track;
}

#endif
