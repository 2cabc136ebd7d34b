/* Reading and writing what tracks have in their rows, one at a time and in lanes. */
#ifndef TPC_TRACK_ROW_HITS_H
#define TPC_TRACK_ROW_HITS_H

#include "math/functions.h"
#include "track/sets/records.h"

/* The two fields of RowHit.info that name other hits of the row. */
typedef enum { PART, RUNNER_UP } Other;
#define OTHER_BITS(other) ((other) == PART ? 6 : 4)
#define OTHER_SHIFT(other, k) (((other) == PART ? 20 : 12) + (k)*OTHER_BITS(other))
#define OTHER_SIGN(other) (1 << (OTHER_BITS(other) - 1))
#define OTHER_CODES(other) ((1 << OTHER_BITS(other)) - 1)

/* These are for lanes and scalars. The first is the distance from a row's hit to its other hit k; 0 if it has none. */
#define OTHER_DISTANCE(info, other, k)                                                                                 \
    (((((info) >> OTHER_SHIFT(other, k)) & OTHER_CODES(other)) ^ OTHER_SIGN(other)) - OTHER_SIGN(other))
#define CAN_BE_NAMED(distance, other) (((distance) > -OTHER_SIGN(other)) & ((distance) < OTHER_SIGN(other)))
#define WITHOUT_OTHERS(info) ((info) & ~(ROW_HIT_PARTS | ROW_HIT_RUNNERS_UP))

INLINE int32_t other_bits(int32_t distance, Other other, int k) {
    return (int32_t)((uint32_t)(distance & OTHER_CODES(other)) << OTHER_SHIFT(other, k));
}

INLINE Int other_lane_bits(Int distance, Other other, int k) {
    return distance * (1 << OTHER_SHIFT(other, k)) & other_bits(OTHER_CODES(other), other, k);
}

/* Part k of the crossing that a row holds, 0 being its own hit; or NONE. */
INLINE int32_t row_hit_part(RowHit row_hit, int k) {
    if (k == 0 || row_hit.hit == NONE) return row_hit.hit;
    const int32_t distance = OTHER_DISTANCE(row_hit.info, PART, k - 1);
    return distance ? row_hit.hit + distance : NONE;
}

INLINE bool row_hit_holds(RowHit row_hit, int32_t hit) {
    return row_hit_part(row_hit, 0) == hit || row_hit_part(row_hit, 1) == hit || row_hit_part(row_hit, 2) == hit;
}

INLINE RowHit row_hit_at(const TrackView *set, const Track *track, int32_t row) {
    const RowHit empty = {NONE, 0};
    return row >= track->first_row && row <= track->last_row ? set->row_hits[track->row_hits + row] : empty;
}

/* Finds room in `made` for a track's rows. If the pool is full, which only one from begin_tracks can be, the host sees
 * it and runs the kernel again with a larger one. Where a track lies in the pool varies from run to run, and nothing
 * depends on it. */
INLINE bool reserve_rows(const TrackWriter *made, Track *track) {
    const uint64_t rows = (uint64_t)max_int(track->last_row - track->first_row + 1, 0);
    const uint64_t at = (uint64_t)made->set.rows_used + (rows ? atomic_add_wide(made->new_rows, rows) : 0);
    const bool fits = at + rows <= (uint64_t)made->set.row_capacity;
    track->row_hits = fits ? (int32_t)at - track->first_row : 0;
    return fits;
}

/* The rows of a track that one member of a team takes. */
#define EACH_MEMBER_ROW(row, track, member)                                                                            \
    for (int32_t row = (track).first_row + (member); (row) <= (track).last_row && (track).hits > 0; (row) += TEAM_SIZE)

/* RowHit and Track, in lanes. */
typedef struct __attribute__((aligned(8))) {
    Int hit, info;
} RowHits;

typedef struct {
    Int row_hits, first_row, last_row, hits, time0, flags;
    Real score;
    Int index; /* in their set, for debug rows */
} Tracks;

INLINE Tracks load_tracks(const TrackView *set, Int index, Mask live) {
    const Tracks tracks = {GATHER_INT(set->at, index, row_hits, live), GATHER_INT(set->at, index, first_row, live),
                           GATHER_INT(set->at, index, last_row, live), GATHER_INT(set->at, index, hits, live),
                           GATHER_INT(set->at, index, time0, live),    GATHER_INT(set->at, index, flags, live),
                           GATHER(set->at, index, score, live),        index};
    return tracks;
}

INLINE RowHits no_row_hits(void) {
    const RowHits row_hits = {INT(NONE), INT(0)};
    return row_hits;
}

INLINE RowHits load_row_hits(const TrackView *set, const Tracks *tracks, Int row, Mask mask) {
    const Mask inside = mask & (row >= tracks->first_row) & (row <= tracks->last_row);
    RowHits row_hits = no_row_hits();
    gather_pairs(set->row_hits, tracks->row_hits + row, inside, &row_hits.hit, &row_hits.info);
    return row_hits;
}

/* A CPU foresees fewer streams than it has lanes, so their rows are asked for ahead. `place` may lie outside the pool.
 */
enum { ROWS_PER_CACHE_LINE = 64 / sizeof(RowHit) };
INLINE void prefetch_rows(const RowHit *pool, Int place) { prefetch(pool, sizeof *pool, place); }

INLINE Mask has_flag(Int bits, int32_t flag) { return (bits & flag) != 0; }
INLINE Int flag_if(Mask mask, int32_t flag) { return pick_int(mask, flag, 0); }
INLINE Mask can_be_fitted(RowHits row_hits) {
    return (row_hits.hit >= 0) & ((row_hits.info & (ROW_HIT_STEEP | ROW_HIT_REJECTED)) == 0);
}

#endif
