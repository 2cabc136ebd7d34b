/* The cellular automaton. Each hit picks the pair of neighbours, one row in and one row out, that lie straightest
 * with it. A link that both of its hits picked survives, and a run of links is a chain. Coordinates are uncorrected. */
#ifndef TPC_SECTOR_LINK_HITS_H
#define TPC_SECTOR_LINK_HITS_H

#include "stages/sector/kernels.h"
#include "track/window.h"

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
    Real y_at_pad0, y_per_step, per_dx, max_slope_z;
} Neighbours;

/* `step` is the distance in rows. The window is as large for every step, so slopes are smaller across a gap. */
INLINE Neighbours find_neighbours(const Context *ctx, const LinkHits *args, const Centre *centre, int step, Mask mask) {
    const RowGeometry *own = &ctx->geometry->rows[centre->plane % TPC_ROWS], *row = own + step;
    const float dx = row->x - own->x, per_row = step == 1 || step == -1 ? 1.0f : 0.5f;
    const float reach_y = fabsf(dx) * args->max_slope_y * per_row;
    Neighbours near;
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

/* Whether a hit lies in the exact range of time. The cells' edges must not show in the result. */
INLINE Mask has_any_in_time(const Context *ctx, const LinkHits *args, const Centre *centre, Neighbours near) {
    Mask found = everywhere(false);
    for (;;) {
        while (any(except(found) & (near.batch.bits != 0))) {
            const Mask has = near.batch.bits != 0;
            const Int later = (hit_when(&args->hits, next_in_batch(&near.batch), has) & HIT_TIME) - centre->time;
            found |= has & (vabs(to_real(later) * (ctx->drift_per_tick * near.per_dx)) < near.max_slope_z);
        }
        if (!any(except(found) & has_more(&near.rest))) return found;
        near.batch = next_batch(&args->hits, &near.rest, FREE_HITS);
    }
}

/* The next row in a direction; among spare hits, the one after it if the next offers nothing. */
INLINE Neighbours nearest_neighbours(const Context *ctx, const LinkHits *args, const Centre *centre, int way,
                                     Mask mask) {
    Neighbours near = find_neighbours(ctx, args, centre, way, mask);
    const int32_t second_row = centre->plane % TPC_ROWS + 2 * way;
    if (centre->on == ON_ALL_HITS || second_row < 0 || second_row >= TPC_ROWS) return near;
    const Mask gap = mask & except(has_any_in_time(ctx, args, centre, near));
    if (!any(gap)) return near;
    const Neighbours far = find_neighbours(ctx, args, centre, 2 * way, gap);
#define TAKE_FAR(pick_kind, member) near.member = pick_kind(gap, far.member, near.member)
    TAKE_FAR(pick_int, batch.begin), TAKE_FAR(pick_int, batch.bits), TAKE_FAR(pick_int, rest.begin),
        TAKE_FAR(pick_int, rest.end);
    TAKE_FAR(pick_int, rest.first_pad), TAKE_FAR(pick_int, rest.last_pad);
    TAKE_FAR(pick, y_at_pad0), TAKE_FAR(pick, y_per_step), TAKE_FAR(pick, per_dx), TAKE_FAR(pick, max_slope_z);
#undef TAKE_FAR
    return near;
}

/* The slopes to the next hit of a batch. Returns the lanes that have one within the largest slope. */
INLINE Mask next_slopes(const Context *ctx, const LinkHits *args, const Neighbours *near, Batch *batch, Int time,
                        Int *hit, Real *y, Real *z) {
    const Mask has = batch->bits != 0;
    *hit = next_in_batch(batch);
    const Hits read = load_hits(&args->hits, *hit, has);
    *y = mad(to_real(read.where & HIT_PAD), near->y_per_step, near->y_at_pad0) * near->per_dx;
    *z = to_real((read.when & HIT_TIME) - time) * (ctx->drift_per_tick * near->per_dx);
    return has & (vabs(*z) < near->max_slope_z);
}

typedef struct {
    Real cost;
    Int up, down;
} Triplet;

/* Tries every pair from the present batches of the two rows. Of equal costs, the lower hits win. */
INLINE void try_triplets(const Context *ctx, const LinkHits *args, Int time, const Neighbours *below,
                         const Neighbours *above, Triplet *best) {
    /* A change of slope times the lever is the distance from the line. */
    const Real lever2 = rough_inverse(square(above->per_dx - below->per_dx));
    Batch downs = {below->batch.begin, pick_int(above->batch.bits != 0, below->batch.bits, 0)};
    while (any(downs.bits != 0)) {
        Int down, up;
        Real in_y, in_z, out_y, out_z;
        const Mask has_down = next_slopes(ctx, args, below, &downs, time, &down, &in_y, &in_z);
        const Real weight_y = lever2 * rough_inverse(mad(square(in_y), LINK_SLOPE_VARIANCE, LINK_VARIANCE));
        const Real weight_z = lever2 * rough_inverse(mad(square(in_z), LINK_SLOPE_VARIANCE, LINK_VARIANCE));
        const Real base = vmin(LINK_SLOPE_COST * mad(in_y, in_y, in_z * in_z), MOST_SLOPE_COST);
        for (Batch ups = {above->batch.begin, pick_int(has_down, above->batch.bits, 0)}; any(ups.bits != 0);) {
            const Mask has_up = next_slopes(ctx, args, above, &ups, time, &up, &out_y, &out_z);
            const Real cost = mad(square(out_y - in_y), weight_y, mad(square(out_z - in_z), weight_z, base));
            const Mask better = has_up & ((cost < best->cost) | ((cost == best->cost) & (down < best->down)));
            best->cost = pick(better, cost, best->cost);
            best->up = pick_int(better, up, best->up);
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
        const Mask sparse = everywhere(on == ON_SPARE_HITS) &
                            (((read.where >> HIT_OCCUPANCY_SHIFT) & HIT_OCCUPANCY_CODES) < SPARSE_OCCUPANCY_CODE);
        const Centre centre = {on, plane,
                               mad(to_real(read.where & HIT_PAD), row->pad_width / STEPS_PER_PAD, -row->half_width),
                               pick(sparse, SPARSE_REACH * args->max_slope_z, args->max_slope_z), read.when & HIT_TIME};
        Neighbours below = nearest_neighbours(ctx, args, &centre, -1, live & (read.where >= 0));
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
    store_ints(args->up, hit, best.up, live);
    store_ints(args->down, hit, best.down, live);
}

/* Two kernels, so that the one over all hits carries nothing that bridging needs. */
KERNEL link_hits(const Context *ctx, const LinkHits *args, int32_t plane, Int hit, Mask live) {
    link_hit(ctx, args, ON_ALL_HITS, plane, hit, live);
}

KERNEL link_spare_hits(const Context *ctx, const LinkHits *args, int32_t plane, Int hit, Mask live) {
    link_hit(ctx, args, ON_SPARE_HITS, plane, hit, live);
}

KERNEL keep_mutual_links(const Context *ctx, const KeepMutualLinks *args, int32_t plane, int32_t hit) {
    (void)ctx;
    (void)plane;
    const int32_t up = args->up[hit];
    if (up != NONE && args->down[up] != hit) args->up[hit] = NONE;
}

/* The number of hits of the chain that starts at this hit; 0 if none does. */
INLINE int32_t chain_from(const FindChains *args, int32_t hit) {
    int32_t next = args->up[hit], length = 1;
    if (next == NONE || args->up[args->down[hit]] == hit) return 0;
    for (; next != NONE; next = args->up[next]) length++;
    return length;
}

/* A team asks for room in the list once for so many hits per member: threads that asked for each chain would queue up
 * at the counter. */
enum { HITS_PER_ASKING = TPC_GPU ? 4 : 1024 };

/* Lists the chains that are long enough for a seed. Their order does not show, since seeds are sorted. */
KERNEL find_chains(const Context *ctx, const FindChains *args, int32_t item, int32_t member) {
    const int32_t plane = args->first_plane + item / args->teams_per_plane, share = item % args->teams_per_plane;
    const int32_t stride = HITS_PER_ASKING * TEAM_SIZE, end = args->plane_start[plane + 1];
    for (int32_t first = args->plane_start[plane] + share * stride; first < end;
         first += args->teams_per_plane * stride) {
        LinkChain found[HITS_PER_ASKING];
        int32_t count = 0, all;
        for (int32_t hit = first + member; hit < min_int(first + stride, end); hit += TEAM_SIZE) {
            const int32_t length = chain_from(args, hit);
            const LinkChain chain = {hit, (int16_t)plane, (int16_t)length, length};
            if (length >= SETTING(ctx, seed_hits)) found[count++] = chain;
        }
        const int32_t before = team_prefix(count, member, &all);
        const int32_t at =
            team_read(member == 0 && all ? (int32_t)atomic_add_wide(args->chain_count, (uint64_t)all) : 0, 0);
        for (int32_t k = 0; k < count; k++) args->chains[at + before + k] = found[k];
    }
}

INLINE int32_t among_all_hits(const Links *links, int32_t hit) {
    return links->on == ON_SPARE_HITS ? links->origin[hit] : hit;
}

/* The row of a linked hit that lies beyond `row`. Among spare hits, a link may bridge a row. */
INLINE int32_t row_after(const Links *links, int32_t sector, int32_t row, int32_t hit) {
    if (hit == NONE || links->on == ON_ALL_HITS) return row + 1;
    return row + 1 + (links->origin[hit] >= links->plane_start[sector * TPC_ROWS + row + 2]);
}

KERNEL record_links(const Context *ctx, const RecordLinks *args, int32_t hit) {
    (void)ctx;
    const Links *links = &args->links;
    if (links->up[hit] == NONE) return;
    const int32_t from = args->cluster_of[among_all_hits(links, hit)];
    args->cluster_link[from] = (uint32_t)args->cluster_of[among_all_hits(links, links->up[hit])];
}

#endif
