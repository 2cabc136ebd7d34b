/* Protects the hits where a kept leg passes a row without having one: in its gaps, and for some rows beyond its ends.
 *
 * The place comes from a straight line through two of its hits, as measured, so distortion does not matter. */
#ifndef TPC_ATTACH_PROTECT_GAPS_H
#define TPC_ATTACH_PROTECT_GAPS_H

#include "stages/attach/judge_hits.h"
#include "track/sets/row_hits.h"
#include "track/sets/winnings.h"

/* A line leads so many rows beyond a hit. Its second hit lies at least LEVER_ROWS behind the first. */
enum { PROTECTED_ROWS = 10, LEVER_ROWS = 5 };

/* A hit of the leg that the line may go through. */
typedef struct {
    int32_t row, hit, sector; /* all NONE if there is none */
} LinePoint;

/* For all the members of a team. */
INLINE RowSet accepted_rows(const TrackView *legs, const Track *leg, int32_t member) {
    RowSet rows;
    EACH_ROW_WORD (word) {
        rows.words[word] = 0;
        for (int32_t bit = member; bit < 32; bit += TEAM_SIZE) {
            const RowHit row_hit = row_hit_at(legs, leg, 32 * word + bit);
            rows.words[word] |= (uint32_t)((row_hit.hit != NONE) & IS_ACCEPTED(row_hit.info)) << bit;
        }
    }
    EACH_ROW_WORD (word) rows.words[word] = team_bits(rows.words[word]);
    return rows;
}

/* The first accepted hit from `row` on, inward or outward. */
INLINE LinePoint line_point_from(const TrackView *legs, const Track *leg, const RowSet *accepted, int32_t row,
                                 int32_t way) {
    int32_t first, last;
    ends_of_rows(accepted, way > 0 ? row : 0, way > 0 ? TPC_ROWS : row + 1, &first, &last);
    LinePoint point = {NONE, NONE, NONE};
    if (last == NONE) return point;
    point.row = way > 0 ? first : last;
    const RowHit row_hit = legs->row_hits[leg->row_hits + point.row];
    point.hit = row_hit.hit;
    point.sector = row_hit.info & ROW_HIT_SECTOR;
    return point;
}

/* In cm from the row's middle. */
INLINE float place_in_row(const RowGeometry *row, Hit hit) {
    return (float)(hit.where & HIT_PAD) * (row->pad_width * (1.0f / STEPS_PER_PAD)) - row->half_width;
}

typedef struct {
    int32_t begin, end;
} HitRange;

/* The first hit of a range that is not before `time`. */
INLINE int32_t first_in_range_from(const HitIndex *hits, HitRange range, int32_t time) {
    while (range.begin < range.end) {
        const int32_t middle = range.begin + (range.end - range.begin) / 2;
        if ((hits->at[middle].when & HIT_TIME) < time)
            range.begin = middle + 1;
        else
            range.end = middle;
    }
    return range.begin;
}

/* Includes a plane's hits within so many ticks of a time, or the first WINDOW_HITS of them. */
INLINE HitRange hits_around(const HitIndex *hits, int32_t plane, int32_t time, int32_t ticks) {
    const CellLayout *layout = &hits->layout;
    const int32_t *cells = &hits->cell_start[plane * (layout->cells + 1)], since = time - layout->first_time;
    HitRange range = {cells[min_int(max_int((since - ticks) >> layout->cell_shift, 0), layout->cells - 1)],
                      cells[min_int(max_int((since + ticks) >> layout->cell_shift, 0) + 1, layout->cells)]};
    if (range.end - range.begin > WINDOW_HITS) range.begin = first_in_range_from(hits, range, time - ticks);
    range.end = min_int(range.end, range.begin + WINDOW_HITS);
    return range;
}

INLINE void protect_on_line(const Context *ctx, const ProtectGaps *args, LinePoint near, LinePoint far, int32_t row) {
    const HitIndex *hits = &args->source.hits;
    const RowGeometry *rows = ctx->geometry->rows;
    const Hit from = hits->at[near.hit], to = hits->at[far.hit];
    const float share = (rows[row].x - rows[near.row].x) / (rows[far.row].x - rows[near.row].x);
    const float start = place_in_row(&rows[near.row], from);
    const float place = start + share * (place_in_row(&rows[far.row], to) - start);
    const float later = share * (float)((to.when & HIT_TIME) - (from.when & HIT_TIME));
    if (!(fabsf(later) < (float)HIT_TIME)) return;
    const int32_t time = (from.when & HIT_TIME) + (int32_t)later;
    const HitRange range =
        hits_around(hits, near.sector * TPC_ROWS + row, time, (int32_t)(PROTECTED_RADIUS * ctx->ticks_per_cm));
    const RowGeometry geometry = rows[row];
    for (int32_t at = range.begin; at < range.end; at++) {
        const Hit hit = hits->at[at];
        const float along_row = place_in_row(&geometry, hit) - place;
        const float in_z = (float)((hit.when & HIT_TIME) - time) * ctx->drift_per_tick;
        if (IS_WITHIN_PROTECTION(along_row, in_z)) args->owners.fate[at] = TPC_FATE_PROTECTED;
    }
}

KERNEL protect_gaps(const Context *ctx, const ProtectGaps *args, int32_t index, int32_t member) {
    const TrackView *legs = &args->source.tracks;
    const Track leg = legs->at[index];
    if (leg.hits == 0 || !(args->owners.mark[index] & OWNER_KEPT)) return;
    const RowSet accepted = accepted_rows(legs, &leg, member);
    RowSet gaps;
    EACH_ROW_WORD (word) gaps.words[word] = ~accepted.words[word];
    const int32_t first_gap = count_rows(&gaps, 0, leg.first_row - PROTECTED_ROWS);
    const int32_t end_gap = count_rows(&gaps, 0, min_int(leg.last_row + PROTECTED_ROWS + 1, TPC_ROWS));
    for (int32_t gap = first_gap + member; gap < end_gap; gap += TEAM_SIZE) {
        const int32_t row = nth_row(&gaps, gap);
        const LinePoint below = line_point_from(legs, &leg, &accepted, row, -1);
        const LinePoint above = line_point_from(legs, &leg, &accepted, row, 1);
        const bool from_below = above.row == NONE || (below.row != NONE && row - below.row <= above.row - row);
        const int32_t way = from_below ? -1 : 1;
        const LinePoint near = from_below ? below : above;
        LinePoint far = from_below ? above : below;
        if (near.row == NONE) continue;
        if (far.sector != near.sector) {
            if (way * (near.row - row) > PROTECTED_ROWS) continue;
            far = line_point_from(legs, &leg, &accepted, near.row + way * LEVER_ROWS, way);
        }
        if (far.sector == near.sector) protect_on_line(ctx, args, near, far, row);
    }
}

#endif
