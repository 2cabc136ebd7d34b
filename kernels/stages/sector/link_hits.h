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

/* The hits of a neighbouring row, as seen from one hit. */
typedef struct {
    Window window;
    Real y_at_pad0;
    float y_per_step, per_dx;
} Neighbours;

INLINE Neighbours find_neighbours(const Context *ctx, const LinkHits *args, int32_t plane, int step, Real y, Int time,
                                  Mask mask) {
    const RowGeometry *own = &ctx->geometry->rows[plane % TPC_ROWS], *row = own + step;
    const float dx = row->x - own->x, steps_per_cm = row->steps_per_cm;
    const float reach_y = fabsf(dx) * args->max_slope_y, reach_z = fabsf(dx) * args->max_slope_z;
    const Int ticks = to_int(REAL(reach_z * ctx->ticks_per_cm));
    Neighbours near;
    near.window = open_window(&args->hits, INT(plane + step), time - ticks, time + ticks,
                              to_int((y + (row->half_width - reach_y)) * steps_per_cm),
                              to_int((y + (row->half_width + reach_y)) * steps_per_cm), true, mask);
    near.y_at_pad0 = -row->half_width - y;
    near.y_per_step = row->pad_width / STEPS_PER_PAD;
    near.per_dx = 1.0f / dx;
    return near;
}

/* The slopes to the next hit of the window. Returns the lanes that have one within the largest slope. */
INLINE Mask next_slopes(const Context *ctx, const LinkHits *args, const Neighbours *near, Window *window, Int time,
                        Int *hit, Real *y, Real *z) {
    const Mask has = window->bits != 0;
    *hit = next_in_window(window);
    const Hits read = load_hits(&args->hits, *hit, has);
    *y = mad(to_real(read.where & HIT_PAD), near->y_per_step, near->y_at_pad0) * near->per_dx;
    *z = to_real((read.when & HIT_TIME) - time) * (ctx->drift_per_tick * near->per_dx);
    return has & (vabs(*z) < args->max_slope_z);
}

KERNEL link_hits(const Context *ctx, const LinkHits *args, int32_t plane, Int hit, Mask live) {
    const int32_t row_index = plane % TPC_ROWS;
    Int best_up = INT(NONE), best_down = INT(NONE);
    if (row_index > 0 && row_index < TPC_ROWS - 1) {
        const RowGeometry *row = &ctx->geometry->rows[row_index];
        const Hits read = load_hits(&args->hits, hit, live);
        const Int time = read.when & HIT_TIME;
        const Real y = mad(to_real(read.where & HIT_PAD), row->pad_width / STEPS_PER_PAD, -row->half_width);
        Neighbours below = find_neighbours(ctx, args, plane, -1, y, time, live & (read.where >= 0));
        const Neighbours above = find_neighbours(ctx, args, plane, 1, y, time, below.window.bits != 0);
        /* A change of slope times this is the distance from the line. */
        const float lever = 1.0f / (above.per_dx - below.per_dx);
        Real best = REAL(SETTING(ctx, link_chi2));
        below.window.bits = pick_int(above.window.bits != 0, below.window.bits, 0);
        while (any(below.window.bits != 0)) {
            Int down, up;
            Real in_y, in_z, out_y, out_z;
            const Mask has_down = next_slopes(ctx, args, &below, &below.window, time, &down, &in_y, &in_z);
            const Real weight_y = lever * lever * rough_inverse(mad(square(in_y), LINK_SLOPE_VARIANCE, LINK_VARIANCE));
            const Real weight_z = lever * lever * rough_inverse(mad(square(in_z), LINK_SLOPE_VARIANCE, LINK_VARIANCE));
            const Real base = vmin(LINK_SLOPE_COST * mad(in_y, in_y, in_z * in_z), MOST_SLOPE_COST);
            Window rest = {above.window.begin, pick_int(has_down, above.window.bits, 0)};
            while (any(rest.bits != 0)) {
                const Mask has_up = next_slopes(ctx, args, &above, &rest, time, &up, &out_y, &out_z);
                const Real cost = mad(square(out_y - in_y), weight_y, mad(square(out_z - in_z), weight_z, base));
                const Mask better = has_up & (cost < best);
                best = pick(better, cost, best);
                best_up = pick_int(better, up, best_up);
                best_down = pick_int(better, down, best_down);
            }
        }
    }
    store_ints(args->up, hit, best_up, live);
    store_ints(args->down, hit, best_down, live);
}

KERNEL keep_mutual_links(const Context *ctx, const KeepMutualLinks *args, int32_t plane, int32_t hit) {
    (void)ctx;
    (void)plane;
    const int32_t up = args->up[hit];
    if (up != NONE && args->down[up] != hit) args->up[hit] = NONE;
}

/* Lists the chains that are long enough for a seed. Their order does not show, since seeds are sorted. */
KERNEL find_chains(const Context *ctx, const FindChains *args, int32_t plane, int32_t hit) {
    int32_t next = args->up[hit];
    if (next == NONE || args->up[args->down[hit]] == hit) return;
    for (int length = 2; length < SETTING(ctx, seed_hits); length++)
        if ((next = args->up[next]) == NONE) return;
    const LinkChain chain = {hit, (int16_t)plane, TPC_ROWS, TPC_ROWS};
    args->chains[atomic_add_wide(args->chain_count, 1)] = chain;
}

INLINE int32_t among_all_hits(const Links *links, int32_t hit) {
    return links->on == ON_SPARE_HITS ? links->origin[hit] : hit;
}

KERNEL record_links(const Context *ctx, const RecordLinks *args, int32_t hit) {
    (void)ctx;
    const Links *links = &args->links;
    if (links->up[hit] == NONE) return;
    const int32_t from = args->cluster_of[among_all_hits(links, hit)];
    args->cluster_link[from] = (uint32_t)args->cluster_of[among_all_hits(links, links->up[hit])];
}

#endif
