/* Turns one round's contenders into sector tracks, after each hit has gone to the best contender that has it.
 *
 * A contender that ran onto a better one's hits is cut back to its own part. Going along it, every hit that it won
 * counts +1 and every hit that it lost -1. The span of rows with the highest sum becomes a sector track, if it has
 * enough hits. */
#ifndef TPC_SECTOR_SELECT_TRACKS_H
#define TPC_SECTOR_SELECT_TRACKS_H

#include "stages/sector/kernels.h"
#include "track/sets/row_hits.h"
#include "track/sets/winnings.h"

KERNEL judge_contenders(const Context *ctx, const JudgeContenders *args, int32_t index) {
    (void)ctx;
    const Winnings rows = winnings_of(&args->claims[index]);
    RowSpan span = {0};
    EACH_ROW_OF (row, &rows.lost) add_lost_row(&span, &rows.won, 1, row, -1);
    add_won_rows(&span, &rows.won, TPC_ROWS, 1);
    const int32_t won = count_rows(&rows.won, span.from, span.end);
    args->kept[index] = won >= args->min_won;
    args->rows[index] = 0;
    if (won < args->min_won) return;
    Track *track = &args->contenders[index];
    ends_of_rows(&rows.won, span.from, span.end, &track->first_row, &track->last_row);
    track->hits = won;
    track->score *= (float)won / (float)(span.won + count_rows(&rows.lost, 0, TPC_ROWS));
    args->rows[index] = track->last_row - track->first_row + 1;
}

/* Another hit of the row that then lies too far off to be named is dropped. */
INLINE int32_t others_among_all(const Origins *origins, RowHit row_hit, Other other) {
    int32_t bits = 0;
    UNROLL for (int k = 0; k < ROW_HIT_OTHERS; k++) {
        const int32_t distance =
            origins->origin[row_hit.hit + OTHER_DISTANCE(row_hit.info, other, k)] - origins->origin[row_hit.hit];
        if (CAN_BE_NAMED(distance, other)) bits |= other_bits(distance, other, k);
    }
    return bits;
}

INLINE RowHit row_hit_among_all(const Origins *origins, RowHit row_hit) {
    if (origins->on == ON_ALL_HITS || row_hit.hit == NONE) return row_hit;
    const RowHit among_all = {origins->origin[row_hit.hit], WITHOUT_OTHERS(row_hit.info) |
                                                                others_among_all(origins, row_hit, PART) |
                                                                others_among_all(origins, row_hit, RUNNER_UP)};
    return among_all;
}

KERNEL keep_contenders(const Context *ctx, const KeepContenders *args, int32_t index, int32_t member) {
    (void)ctx;
    if (args->kept_before[index + 1] == args->kept_before[index]) return;
    Track track = args->contenders.at[index];
    const int32_t from = track.row_hits;
    track.row_hits = args->found.rows_used + args->rows_before[index] - track.first_row;
    EACH_MEMBER_ROW (row, track, member) {
        RowHit row_hit = args->contenders.row_hits[from + row];
        if (has_row(&args->claims[index].lost, row)) row_hit.hit = NONE;
        args->found.row_hits[track.row_hits + row] = row_hit_among_all(&args->origins, row_hit);
        if (row_hit.hit != NONE) set_bits(&args->tags[row_hit.hit], TAG_TAKEN);
        for (int k = 1; k <= ROW_HIT_OTHERS && (row_hit.info & ROW_HIT_PARTS); k++) {
            if (row_hit_part(row_hit, k) != NONE) set_bits(&args->tags[row_hit_part(row_hit, k)], TAG_TAKEN);
        }
    }
    if (member == 0) args->found.at[args->found.count + args->kept_before[index]] = track;
}

KERNEL gather_tracks(const Context *ctx, const GatherTracks *args, int32_t place) {
    (void)ctx;
    args->to[place] = args->from[args->order[place]];
}

#endif
