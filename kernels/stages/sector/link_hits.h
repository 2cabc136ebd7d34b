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

/* The hits of a neighbouring row, as seen from there. */
typedef struct {
    Batch batch;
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
    near.batch = next_batch(&args->hits, &near.rest, FREE_HITS);
    near.y_at_pad0 = -row->half_width - centre->y;
    near.y_per_step = REAL(row->pad_width / STEPS_PER_PAD);
    near.per_dx = REAL(1.0f / dx);
    return near;
}

INLINE Mask has_any(const Neighbours *near) { return (near->batch.bits != 0) | has_more(&near->rest); }

/* The slopes to the next hit of a batch. Returns the lanes that have one within the largest slope. */
INLINE Mask next_slopes(const Context *ctx, const LinkHits *args, const Neighbours *near, Batch *batch, Int time,
                        Int *hit, Real *y, Real *z) {
    const Mask has = batch->bits != 0;
    *hit = next_in_batch(batch);
    const Hits read = load_hits(&args->hits, *hit, has);
    *y = mad(to_real(read.where & HIT_PAD), near->y_per_step, near->y_at_pad0) * near->per_dx;
    *z = to_real((read.when & HIT_TIME) - time) * (ctx->drift_per_tick * near->per_dx);
    return has & (vabs(*y) < near->max_slope_y) & (vabs(*z) < near->max_slope_z);
}

/* Whether a hit lies within the exact slopes. The cells' edges must not show in the result. */
INLINE Mask has_any_in_reach(const Context *ctx, const LinkHits *args, const Centre *centre, Neighbours near) {
    Mask found = everywhere(false);
    for (;;) {
        while (any(except(found) & (near.batch.bits != 0))) {
            Int hit;
            Real y, z;
            found |= next_slopes(ctx, args, &near, &near.batch, centre->time, &hit, &y, &z);
        }
        if (!any(except(found) & has_more(&near.rest))) return found;
        near.batch = next_batch(&args->hits, &near.rest, FREE_HITS);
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
    TAKE_FAR(pick_int, batch.begin), TAKE_FAR(pick_int, batch.bits), TAKE_FAR(pick_int, rest.begin),
        TAKE_FAR(pick_int, rest.end);
    TAKE_FAR(pick_int, rest.first_pad), TAKE_FAR(pick_int, rest.more_pads);
    TAKE_FAR(pick, y_at_pad0), TAKE_FAR(pick, y_per_step), TAKE_FAR(pick, per_dx);
    TAKE_FAR(pick, max_slope_y), TAKE_FAR(pick, max_slope_z);
#undef TAKE_FAR
    return near;
}

typedef struct {
    Real cost;
    Int up, down;
} Triplet;

/* The slopes to so many hits of the outer row are held at once. One that is not there gets a slope that fits nothing.
 */
enum { HELD_NEIGHBOURS = 6 };
#define NO_SLOPE 1e9f

/* Tries every pair from the present batches of the two rows. Of equal costs, the lower hits win. */
INLINE void try_triplets(const Context *ctx, const LinkHits *args, Int time, const Neighbours *below,
                         const Neighbours *above, Triplet *best) {
    /* A change of slope times the lever is the distance from the line. */
    const Real lever2 = rough_inverse(square(above->per_dx - below->per_dx));
    for (Batch ups = {above->batch.begin, pick_int(below->batch.bits != 0, above->batch.bits, 0)};
         any(ups.bits != 0);) {
        Batch downs = {below->batch.begin, pick_int(ups.bits != 0, below->batch.bits, 0)};
        Int up[HELD_NEIGHBOURS];
        Real out_y[HELD_NEIGHBOURS], out_z[HELD_NEIGHBOURS];
        int32_t held = 0;
        UNROLL for (int k = 0; k < HELD_NEIGHBOURS; k++) up[k] = INT(NONE), out_y[k] = out_z[k] = REAL(NO_SLOPE);
        UNROLL for (int k = 0; k < HELD_NEIGHBOURS; k++) {
            if (k % 2 == 0 && k > 0 && !any(ups.bits != 0)) break;
            const Mask has = next_slopes(ctx, args, above, &ups, time, &up[k], &out_y[k], &out_z[k]);
            out_y[k] = pick(has, out_y[k], NO_SLOPE);
            held++;
        }
        while (any(downs.bits != 0)) {
            Int down, best_up = INT(NONE);
            Real in_y, in_z, cost = REAL(NO_SLOPE);
            const Mask has_down = next_slopes(ctx, args, below, &downs, time, &down, &in_y, &in_z);
            const Real weight_y = lever2 * rough_inverse(mad(square(in_y), LINK_SLOPE_VARIANCE, LINK_VARIANCE));
            const Real weight_z = lever2 * rough_inverse(mad(square(in_z), LINK_SLOPE_VARIANCE, LINK_VARIANCE));
            const Real base = vmin(LINK_SLOPE_COST * mad(in_y, in_y, in_z * in_z), MOST_SLOPE_COST);
            UNROLL for (int k = 0; k < HELD_NEIGHBOURS; k++) {
                if (k % 2 == 0 && k >= held) break;
                const Real tried = mad(square(out_y[k] - in_y), weight_y, mad(square(out_z[k] - in_z), weight_z, base));
                best_up = pick_int(tried < cost, up[k], best_up);
                cost = vmin(tried, cost);
            }
            const Mask better = has_down & ((cost < best->cost) | ((cost == best->cost) & (down < best->down)));
            best->cost = pick(better, cost, best->cost);
            best->up = pick_int(better, best_up, best->up);
            best->down = pick_int(better, down, best->down);
        }
    }
}

INLINE void link_hit(const Context *ctx, const LinkHits *args, LinkedHits on, int32_t plane, Int hit, Mask live) {
    const int32_t row_index = plane % TPC_ROWS;
    Triplet best = {REAL(SETTING(ctx, link_chi2)), INT(NONE), INT(NONE)};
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
            try_triplets(ctx, args, centre.time, &below, &above, &best);
            if (any(has_more(&above.rest))) {
                above.batch = next_batch(&args->hits, &above.rest, FREE_HITS);
                continue;
            }
            if (!any(has_more(&below.rest))) break;
            below.batch = next_batch(&args->hits, &below.rest, FREE_HITS);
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
