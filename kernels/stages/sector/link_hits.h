/* The cellular automaton. Each hit picks the pair of neighbours, one row in and one row out, that lie straightest
 * with it. Coordinates are uncorrected. */
#ifndef TPC_SECTOR_LINK_HITS_H
#define TPC_SECTOR_LINK_HITS_H

#include "stages/sector/kernels.h"
#include "track/search/window.h"

/* The variance (cm^2) of a hit's distance from the line through its neighbours, and its growth with slope^2. */
#define LINK_VARIANCE 0.02f
#define LINK_SLOPE_VARIANCE 0.025f
/* In chi2 per slope^2: of two equally straight triplets, the more radial one is the likelier. */
#define LINK_SLOPE_COST 0.6f
/* The cost stops here, so that a steep triplet that is straight can still pass. */
#define MOST_SLOPE_COST 4.0f

/* Where hits are as sparse as the occupancy's lowest code says, the second pass looks this many times further in time:
 * it costs little there, and finds tracks that run nearly along z. */
#define SPARSE_REACH 2.5f
enum { SPARSE_OCCUPANCY_CODE = 1 };

/* One hit, looking for its neighbours. */
typedef struct {
    LinkedHits on;
    int32_t plane;
    Real y, max_slope_z;
    Int time;
} Centre;

/* Two batches of a window, taken as one. Windows among leftover hits are often too long for a single one, and each
 * pair of batches from the two rows would take its own turn. */
typedef struct {
    Batch batch;
    Int later_bits; /* of the batch after it */
} Candidates;

INLINE Candidates next_candidates(const HitIndex *hits, LinkedHits on, Window *window) {
    Candidates next = {next_batch(hits, window, FREE_HITS), INT(0)};
    if (on == ON_LEFTOVER_HITS && any(has_more(window))) next.later_bits = next_batch(hits, window, FREE_HITS).bits;
    return next;
}

INLINE Mask has_next(const Candidates *candidates) { return (candidates->batch.bits | candidates->later_bits) != 0; }

INLINE Candidates only_where(Mask mask, Candidates all) {
    const Candidates some = {{all.batch.begin, pick_int(mask, all.batch.bits, 0)}, pick_int(mask, all.later_bits, 0)};
    return some;
}

INLINE Int next_candidate(LinkedHits on, Candidates *candidates) {
    Batch *batch = &candidates->batch;
    const Mask moves_on = everywhere(on == ON_LEFTOVER_HITS) & (batch->bits == 0);
    batch->begin += pick_int(moves_on, BATCH_HITS, 0);
    batch->bits = pick_int(moves_on, candidates->later_bits, batch->bits);
    candidates->later_bits = pick_int(moves_on, 0, candidates->later_bits);
    return next_in_batch(batch);
}

/* The hits of a neighbouring row, as seen from the centre. */
typedef struct {
    Candidates present;
    Window rest;
    Real y_at_pad0, y_per_step, per_dx, max_slope_y, max_slope_z;
} Neighbours;

/* `step` is the distance in rows. The window is as large for every step, so slopes are smaller across a gap. */
INLINE Neighbours find_neighbours(const Context *ctx, const LinkHits *args, const Centre *centre, int step, Mask mask) {
    const RowGeometry *own = &ctx->geometry->rows[centre->plane % TPC_ROWS], *row = own + step;
    const float dx = row->x - own->x, per_row = step == 1 || step == -1 ? 1.0f : 0.5f;
    const float reach_y = fabsf(dx) * args->max_slope_y * per_row;
    Neighbours near;
    near.max_slope_y = REAL(args->max_slope_y * per_row);
    near.max_slope_z = centre->max_slope_z * per_row;
    const Int ticks = to_int(near.max_slope_z * (fabsf(dx) * ctx->ticks_per_cm));
    near.rest = open_window(&args->hits, INT(centre->plane + step), centre->time - ticks, centre->time + ticks,
                            to_int((centre->y + (row->half_width - reach_y)) * row->steps_per_cm),
                            to_int((centre->y + (row->half_width + reach_y)) * row->steps_per_cm), mask);
    near.present = next_candidates(&args->hits, centre->on, &near.rest);
    near.y_at_pad0 = -row->half_width - centre->y;
    near.y_per_step = REAL(row->pad_width / STEPS_PER_PAD);
    near.per_dx = REAL(1.0f / dx);
    return near;
}

INLINE Mask has_any(const Neighbours *near) { return has_next(&near->present) | has_more(&near->rest); }

/* The slopes to the next candidate. Returns the lanes that have one within the largest slope. */
INLINE Mask next_slopes(const Context *ctx, const LinkHits *args, const Centre *centre, const Neighbours *near,
                        Candidates *candidates, Int *hit, Real *y, Real *z) {
    const Mask has = has_next(candidates);
    *hit = next_candidate(centre->on, candidates);
    const Hits read = load_hits(&args->hits, *hit, has);
    *y = mad(to_real(read.where & HIT_PAD), near->y_per_step, near->y_at_pad0) * near->per_dx;
    *z = to_real((read.when & HIT_TIME) - centre->time) * (ctx->drift_per_tick * near->per_dx);
    return has & (vabs(*y) < near->max_slope_y) & (vabs(*z) < near->max_slope_z);
}

/* Whether a hit lies within the exact slopes. The cells' edges must not show in the result. */
INLINE Mask has_any_in_reach(const Context *ctx, const LinkHits *args, const Centre *centre, Neighbours near) {
    Mask found = everywhere(false);
    for (;;) {
        while (any(except(found) & has_next(&near.present))) {
            Int hit;
            Real y, z;
            found |= next_slopes(ctx, args, centre, &near, &near.present, &hit, &y, &z);
        }
        if (!any(except(found) & has_more(&near.rest))) return found;
        near.present = next_candidates(&args->hits, centre->on, &near.rest);
    }
}

/* The next row in a direction; among leftover hits, the one after it if the next offers nothing. */
INLINE Neighbours nearest_neighbours(const Context *ctx, const LinkHits *args, const Centre *centre, int way,
                                     Mask mask) {
    Neighbours near = find_neighbours(ctx, args, centre, way, mask);
    const int32_t second_row = centre->plane % TPC_ROWS + 2 * way;
    if (centre->on == ON_ALL_HITS || second_row < 0 || second_row >= TPC_ROWS) return near;
    const Mask gap = mask & except(has_any_in_reach(ctx, args, centre, near));
    if (!any(gap)) return near;
    const Neighbours far = find_neighbours(ctx, args, centre, 2 * way, gap);
#define TAKE_FAR(pick_kind, member) near.member = pick_kind(gap, far.member, near.member)
    TAKE_FAR(pick_int, present.batch.begin), TAKE_FAR(pick_int, present.batch.bits);
    TAKE_FAR(pick_int, present.later_bits), TAKE_FAR(pick_int, rest.begin), TAKE_FAR(pick_int, rest.end);
    TAKE_FAR(pick_int, rest.first_pad), TAKE_FAR(pick_int, rest.more_pads);
    TAKE_FAR(pick, y_at_pad0), TAKE_FAR(pick, y_per_step), TAKE_FAR(pick, per_dx);
    TAKE_FAR(pick, max_slope_y), TAKE_FAR(pick, max_slope_z);
#undef TAKE_FAR
    return near;
}

typedef struct {
    Int cost; /* the bits of a chi2, without the PLACE_IN_KEY */
    Int up, down;
} Triplet;

/* The slopes to so many hits of the outer row are held at once, and tried two at a time. One that is not there gets a
 * slope that fits nothing. */
enum { HELD_AMONG_ALL = 6, HELD_AMONG_LEFTOVERS = 8 };
#define NO_SLOPE 1e9f
/* A pair's key is its chi2, with the outer hit's place among its candidates in the low bits. */
enum { PLACE_IN_KEY = 63 };

typedef struct {
    Int place[HELD_AMONG_LEFTOVERS];
    Real y[HELD_AMONG_LEFTOVERS], z[HELD_AMONG_LEFTOVERS];
    int32_t count;
} HeldSlopes;

INLINE int most_held(LinkedHits on) { return on == ON_ALL_HITS ? HELD_AMONG_ALL : HELD_AMONG_LEFTOVERS; }

INLINE void hold_slopes(const Context *ctx, const LinkHits *args, const Centre *centre, const Neighbours *above,
                        Candidates *ups, HeldSlopes *held) {
    const int most = most_held(centre->on);
    UNROLL for (int k = 0; k < most; k++) {
        if (k % 2 == 0 && k > 0 && !any(has_next(ups))) break;
        Int up;
        const Mask has = next_slopes(ctx, args, centre, above, ups, &up, &held->y[k], &held->z[k]);
        held->y[k] = pick(has, held->y[k], NO_SLOPE);
        held->place[k] = (up - above->present.batch.begin) & PLACE_IN_KEY;
        held->count = k + 1;
    }
}

/* The best triplet of the next inner hit. A change of slope times the `lever` is the distance from the line. */
INLINE Triplet next_triplet(const Context *ctx, const LinkHits *args, const Centre *centre, const Neighbours *below,
                            Candidates *downs, const HeldSlopes *held, Real lever) {
    Triplet made;
    Real in_y, in_z;
    const Mask has = next_slopes(ctx, args, centre, below, downs, &made.down, &in_y, &in_z);
    const Real per_y = lever * rough_rsqrt(mad(square(in_y), LINK_SLOPE_VARIANCE, LINK_VARIANCE));
    const Real per_z = lever * rough_rsqrt(mad(square(in_z), LINK_SLOPE_VARIANCE, LINK_VARIANCE));
    const Real base = pick(has, vmin(LINK_SLOPE_COST * mad(in_y, in_y, in_z * in_z), MOST_SLOPE_COST), NO_SLOPE);
    const Real from_y = -in_y * per_y, from_z = -in_z * per_z;
    Int key = INT(INT32_MAX);
    const int most = most_held(centre->on);
    UNROLL for (int k = 0; k < most; k++) {
        if (k % 2 == 0 && k > 0 && k >= held->count) break;
        const Real off_y = mad(held->y[k], per_y, from_y), off_z = mad(held->z[k], per_z, from_z);
        key = vmin_int(key, (as_int(mad(off_y, off_y, mad(off_z, off_z, base))) & ~PLACE_IN_KEY) | held->place[k]);
    }
    made.cost = key & ~PLACE_IN_KEY;
    made.up = key & PLACE_IN_KEY;
    return made;
}

/* Tries every pair from the present candidates of the two rows. Of equal costs, the lower hits win. */
INLINE void try_triplets(const Context *ctx, const LinkHits *args, const Centre *centre, const Neighbours *below,
                         const Neighbours *above, Triplet *best) {
    const Real lever = rough_inverse(above->per_dx - below->per_dx);
    for (Candidates ups = only_where(has_next(&below->present), above->present); any(has_next(&ups));) {
        Candidates downs = only_where(has_next(&ups), below->present);
        HeldSlopes held = {0};
        hold_slopes(ctx, args, centre, above, &ups, &held);
        while (any(has_next(&downs))) {
            const Triplet tried = next_triplet(ctx, args, centre, below, &downs, &held, lever);
            const Mask better = (tried.cost < best->cost) | ((tried.cost == best->cost) & (tried.down < best->down));
            best->cost = pick_int(better, tried.cost, best->cost);
            best->up = pick_int(better, above->present.batch.begin + tried.up, best->up);
            best->down = pick_int(better, tried.down, best->down);
        }
    }
}

INLINE void link_hit(const Context *ctx, const LinkHits *args, LinkedHits on, int32_t plane, Int hit, Mask live) {
    const int32_t row_index = plane % TPC_ROWS;
    Triplet best = {as_int(REAL(SETTING(ctx, link_chi2))), INT(NONE), INT(NONE)};
    if (row_index > 0 && row_index < TPC_ROWS - 1) {
        const RowGeometry *row = &ctx->geometry->rows[row_index];
        const Hits read = load_hits(&args->hits, hit, live);
        const Mask sparse = everywhere(on == ON_LEFTOVER_HITS) &
                            (((read.where >> HIT_OCCUPANCY_SHIFT) & HIT_OCCUPANCY_CODES) < SPARSE_OCCUPANCY_CODE);
        const Centre centre = {on, plane,
                               mad(to_real(read.where & HIT_PAD), row->pad_width / STEPS_PER_PAD, -row->half_width),
                               pick(sparse, SPARSE_REACH * args->max_slope_z, args->max_slope_z), read.when & HIT_TIME};
        Neighbours below = nearest_neighbours(ctx, args, &centre, -1, live & except(is_taken(&args->hits, hit, live)));
        const Neighbours first_above = nearest_neighbours(ctx, args, &centre, 1, has_any(&below));
        for (Neighbours above = first_above;;) {
            try_triplets(ctx, args, &centre, &below, &above, &best);
            if (any(has_more(&above.rest))) {
                above.present = next_candidates(&args->hits, on, &above.rest);
                continue;
            }
            if (!any(has_more(&below.rest))) break;
            below.present = next_candidates(&args->hits, on, &below.rest);
            above = first_above;
        }
    }
    store_own(args->up, hit - args->first_hit, best.up, live);
    store_own(args->down, hit - args->first_hit, best.down, live);
}

/* Two kernels, so that the one over all hits carries nothing that bridging needs. */
KERNEL link_hits(const Context *ctx, const LinkHits *args, int32_t plane, Int hit, Mask live) {
    link_hit(ctx, args, ON_ALL_HITS, plane, hit, live);
}

KERNEL link_leftover_hits(const Context *ctx, const LinkHits *args, int32_t plane, Int hit, Mask live) {
    link_hit(ctx, args, ON_LEFTOVER_HITS, plane, hit, live);
}

#endif
