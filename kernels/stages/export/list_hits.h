/* Lists the hits of each leg in flight order, with what the rebuild did to them. */
#ifndef TPC_EXPORT_LIST_HITS_H
#define TPC_EXPORT_LIST_HITS_H

#include "stages/export/kernels.h"
#include "track/sets/row_hits.h"

/* What a leg lists for one row: the parts of its crossing, then those that the rebuild dropped there. */
enum { MOST_LISTED = 2 * (1 + ROW_HIT_OTHERS) };

typedef struct {
    RowHit now, before;
    int32_t row;
    bool of_looper;
} ListedRow;

INLINE int32_t state_of(RowHit row_hit) {
    return (IS_ACCEPTED(row_hit.info) ? TPC_HIT_ON_TRACK : 0) |
           (HAS_VERDICT(row_hit.info, VERDICT_FITTED) ? TPC_HIT_FITTED : 0) |
           (row_hit.info & ROW_HIT_STEEP ? TPC_HIT_STEEP : 0) | (row_hit.info & ROW_HIT_LOST ? TPC_HIT_SHARED : 0);
}

/* The origin of a hit that the track did not have before the rebuild. */
INLINE TpcHitOrigin origin_of_newcomer(const Track *old, int32_t row, RowHit before, RowHit row_hit) {
    if (before.hit != NONE) return row_hit_holds(row_hit, before.hit) ? TPC_ORIGIN_FILLED : TPC_ORIGIN_REPLACED;
    return row > old->first_row && row < old->last_row ? TPC_ORIGIN_FILLED : TPC_ORIGIN_EXTENDED;
}

/* Most rows have one hit or none, as they had before the rebuild. That is a short cut only for a team of one. */
INLINE bool is_plain(const ListedRow *row) {
    return TEAM_SIZE == 1 && row->now.hit == row->before.hit &&
           !((row->now.info | row->before.info) & (ROW_HIT_PARTS | ROW_HIT_REJECTED | ROW_HIT_LOST));
}

/* Entry k of a row's list, or NONE. A looper lists only hits that its legs won, so that it has none twice. */
INLINE int32_t listed_hit(const ListedRow *row, int k) {
    if (k > ROW_HIT_OTHERS) {
        const int32_t hit = row_hit_part(row->before, k - ROW_HIT_OTHERS - 1);
        return row->of_looper || row_hit_holds(row->now, hit) ? NONE : hit;
    }
    const int32_t hit = row_hit_part(row->now, k);
    const bool never_had = (row->now.info & ROW_HIT_REJECTED) && !row_hit_holds(row->before, hit);
    return never_had || (row->of_looper && (row->now.info & ROW_HIT_LOST)) ? NONE : hit;
}

/* Of the other rows, most have no split crossing. A GPU's team has some of them at nearly every turn, so they get a
 * copy of the code in which the compiler knows that. */
INLINE bool has_parts(const ListedRow *row) { return (row->now.info | row->before.info) & ROW_HIT_PARTS; }

INLINE ListedRow without_parts(ListedRow row) {
    row.now.info &= ~ROW_HIT_PARTS;
    row.before.info &= ~ROW_HIT_PARTS;
    return row;
}

INLINE int32_t count_entries(ListedRow row) {
    int32_t count = 0;
    UNROLL for (int k = 0; k < MOST_LISTED; k++) count += listed_hit(&row, k) != NONE;
    return count;
}

INLINE int32_t count_listed(const ListedRow *row) {
    if (is_plain(row)) return row->now.hit != NONE;
    return has_parts(row) ? count_entries(*row) : count_entries(without_parts(*row));
}

INLINE ListedRow listed_row(const LegSet *set, const Track *leg, const Track *before, int32_t row, int32_t role) {
    const ListedRow listed = {row_hit_at(&set->legs, leg, row), row_hit_at(&set->before, before, row), row,
                              (role & LEG_OF_LOOPER) != 0};
    return listed;
}

KERNEL count_leg_hits(const Context *ctx, const CountLegHits *args, int32_t index, int32_t member) {
    (void)ctx;
    const LegSet *set = &args->set;
    const Track leg = set->legs.at[index], before = set->before.at[index];
    const int32_t role =
        set->flights.paths.next[index] != NONE || set->flights.paths.previous[index] != NONE ? LEG_OF_LOOPER : 0;
    const int32_t last = leg.hits > 0 ? max_int(leg.last_row, before.last_row) : NONE;
    int32_t own = 0, all;
    for (int32_t row = min_int(leg.first_row, before.first_row) + member; row <= last; row += TEAM_SIZE) {
        const ListedRow listed = listed_row(set, &leg, &before, row, role);
        own += count_listed(&listed);
    }
    team_prefix(own, member, &all);
    if (member != 0) return;
    args->listing.leg_role[index] = role;
    args->leg_hits[index] = all;
    args->listing.track_of[index] = TPC_NONE;
}

/* The same walk over a leg's hits writes each of these. */
typedef enum { WRITE_CLUSTERS, WRITE_STATES, WRITE_RESIDUALS } Writing;

/* `pool_row` says where its residuals are, or is NONE. */
INLINE void write_hit(const ExportHits *args, Writing writing, int32_t at, int32_t hit, int32_t state,
                      TpcHitOrigin origin, int32_t pool_row) {
    const Residual none = {0.0f, 0.0f, 0.0f, 0.0f};
    if (writing == WRITE_CLUSTERS) args->hit_cluster[at] = (uint32_t)args->cluster_of[hit];
    if (writing == WRITE_STATES) args->hit_state[at] = (uint8_t)(state | (int32_t)origin << TPC_HIT_ORIGIN_SHIFT);
    if (writing == WRITE_RESIDUALS) args->hit_residuals[at] = pool_row == NONE ? none : args->row_residuals[pool_row];
}

INLINE void write_entries(const ExportHits *args, Writing writing, const Track *before, ListedRow row, int32_t pool_row,
                          int32_t at) {
    UNROLL for (int k = 0; k < MOST_LISTED; k++) {
        const int32_t hit = listed_hit(&row, k);
        if (hit == NONE) continue;
        const bool displaced = k > ROW_HIT_OTHERS;
        const TpcHitOrigin origin = displaced || (row.now.info & ROW_HIT_REJECTED) ? TPC_ORIGIN_DROPPED
                                    : row_hit_holds(row.before, hit)
                                        ? TPC_ORIGIN_KEPT
                                        : origin_of_newcomer(before, row.row, row.before, row.now);
        write_hit(args, writing, at++, hit, displaced ? 0 : state_of(row.now), origin, displaced ? NONE : pool_row);
    }
}

INLINE void write_row(const ExportHits *args, Writing writing, const Track *leg, const Track *before,
                      const ListedRow *row, int32_t at) {
    const int32_t pool_row = leg->row_hits + row->row;
    if (is_plain(row))
        write_hit(args, writing, at, row->now.hit, state_of(row->now), TPC_ORIGIN_KEPT, pool_row);
    else if (has_parts(row))
        write_entries(args, writing, before, *row, pool_row, at);
    else
        write_entries(args, writing, before, without_parts(*row), pool_row, at);
}

INLINE void write_leg(const ExportHits *args, Writing writing, int32_t index, int32_t member) {
    const LegSet *set = &args->set;
    const int32_t role = args->listing.leg_role[index], start = args->listing.leg_offset[index];
    const Track leg = set->legs.at[index], before = set->before.at[index];
    if (leg.hits <= 0) return;
    if (!TPC_GPU && writing == WRITE_CLUSTERS)
        EACH_MEMBER_ROW (row, leg, member)
            prefetch_line(&args->cluster_of[max_int(set->legs.row_hits[leg.row_hits + row].hit, 0)]);
    const int32_t first = min_int(leg.first_row, before.first_row), last = max_int(leg.last_row, before.last_row);
    for (int32_t done = 0, written = 0, all; done <= last - first; done += TEAM_SIZE, written += all) {
        const int32_t row = role & LEG_INWARD ? last - done - member : first + done + member;
        const ListedRow listed = listed_row(set, &leg, &before, row, role);
        const int32_t own = count_listed(&listed), offset = written + team_prefix(own, member, &all);
        if (own == 0) continue;
        write_row(args, writing, &leg, &before, &listed, start + offset);
        if (writing == WRITE_STATES && offset == 0 && (role & LEG_LATER)) args->hit_state[start] |= TPC_HIT_NEW_LEG;
    }
}

KERNEL export_hit_clusters(const Context *ctx, const ExportHits *args, int32_t index, int32_t member) {
    (void)ctx;
    write_leg(args, WRITE_CLUSTERS, index, member);
}

KERNEL export_hit_states(const Context *ctx, const ExportHits *args, int32_t index, int32_t member) {
    (void)ctx;
    write_leg(args, WRITE_STATES, index, member);
}

KERNEL export_residuals(const Context *ctx, const ExportHits *args, int32_t index, int32_t member) {
    (void)ctx;
    write_leg(args, WRITE_RESIDUALS, index, member);
}

#endif
