/* Picks the seeds of one round: the chains that still have enough free hits, and cross the pivot row if there is one.
 */
#ifndef TPC_SECTOR_PICK_SEEDS_H
#define TPC_SECTOR_PICK_SEEDS_H

#include "math/scalar.h"
#include "stages/sector/link_hits.h"
#include "track/row_hits.h"

/* Seeds are batched by so many steps of reach, and by their first row in buckets of so many. */
enum { REACHES = 8, START_BUCKET = 4 };
/* For the guess of a seed's reach: the least curvature (1/cm) and the least change in z (cm), to keep it finite. */
#define LEAST_SEED_CURVATURE 1e-3f
#define LEAST_SEED_RISE 0.1f

INLINE bool is_free(const PickSeeds *args, int32_t hit) {
    return args->hits[among_all_hits(&args->links, hit)].where >= 0;
}

INLINE bool qualifies(const PickSeeds *args, const LinkChain *chain) {
    const int32_t to_pivot = args->pivot_row - chain->plane % TPC_ROWS;
    return chain->length >= args->min_chain && (args->pivot_row == NONE || (to_pivot >= 0 && to_pivot < chain->rows));
}

/* How far out a seed's particle will get, on a scale of 0 to REACHES - 1: until it turns round or, if it comes from the
 * middle of the detector, meets the end plate. */
INLINE int32_t reach_of(const Context *ctx, const Hit *hits, const Seed *seed) {
    float x[3], y[3], time[3];
    UNROLL for (int k = 0; k < 3; k++) {
        const RowGeometry *row = &ctx->geometry->rows[seed->row[k]];
        const Hit hit = hits[seed->hit[k]];
        x[k] = row->x, time[k] = (float)(hit.when & HIT_TIME);
        y[k] = (float)(hit.where & HIT_PAD) * (row->pad_width / STEPS_PER_PAD) - row->half_width;
    }
    const float dx = x[2] - x[0], dy = y[2] - y[0], chord = sqrtf(dx * dx + dy * dy), secant = chord / dx;
    const float curvature =
        2.0f * ((y[2] - y[1]) / (x[2] - x[1]) - (y[1] - y[0]) / (x[1] - x[0])) / (chord * secant * secant);
    const float radius = 1.0f / scalar_max(fabsf(curvature), LEAST_SEED_CURVATURE);
    const float to_centre = (curvature < 0.0f ? -radius : radius) / chord;
    const float centre_x = x[1] - dy * to_centre, centre_y = y[1] + dx * to_centre;
    const float turn = sqrtf(centre_x * centre_x + centre_y * centre_y) + radius;
    const float plate = ctx->drift_length * chord / (fabsf(time[2] - time[0]) * ctx->drift_per_tick + LEAST_SEED_RISE);
    const float first = ctx->geometry->rows[0].x, last = ctx->geometry->rows[TPC_ROWS - 1].x;
    return scalar_bin((scalar_min(turn, plate) - first) / (last - first) * (REACHES - 1), REACHES - 1);
}

/* Sorted by their keys, seeds of a sector that start and end in like rows share a batch of lanes, the far-reaching ones
 * first. */
KERNEL pick_seeds(const Context *ctx, const PickSeeds *args, int32_t index) {
    LinkChain *chain = &args->chains[index];
    if (!qualifies(args, chain)) return;
    int32_t length = 0;
    for (int32_t hit = chain->hit; hit != NONE; hit = args->links.up[hit]) length += is_free(args, hit);
    chain->length = length;
    if (!qualifies(args, chain)) return;
    chain->length = 0;

    Seed seed = {{0, 0, 0}, {0, 0, 0}, chain->plane / TPC_ROWS, 0};
    for (int32_t hit = chain->hit, row = chain->plane % TPC_ROWS, seen = 0; seen < length;
         hit = args->links.up[hit], row = row_after(&args->links, seed.sector, row, hit)) {
        if (!is_free(args, hit)) continue;
        UNROLL for (int k = 0; k < 3; k++) {
            if (seen == k * (length - 1) / 2) seed.hit[k] = among_all_hits(&args->links, hit), seed.row[k] = row;
        }
        if (seen++ == 0) seed.chain_hit = hit;
    }
    const int32_t at = (int32_t)atomic_add_wide(args->seed_count, 1);
    args->seeds[at] = seed;
    args->sort.keys[at] = (uint64_t)seed.sector << SEED_SECTOR_SHIFT |
                          (uint64_t)(REACHES - 1 - reach_of(ctx, args->hits, &seed)) << SEED_REACH_SHIFT |
                          (uint64_t)(seed.row[0] / START_BUCKET) << SEED_ROW_SHIFT | (uint64_t)seed.hit[0];
    args->sort.order[at] = at;
}

KERNEL count_seed_rows(const Context *ctx, const CountSeedRows *args, int32_t index) {
    (void)ctx;
    atomic_add_wide(args->rows, (uint64_t)args->seeds[index].row[2] - args->seeds[index].row[0] + 1);
}

/* For the history: a seed as a track that holds its chain. */
KERNEL record_seeds(const Context *ctx, const RecordSeeds *args, int32_t index) {
    (void)ctx;
    const Seed *seed = &args->seeds[args->order[index]];
    Track track = {0, seed->row[0], seed->row[2], 0, 0, 0, 0.0f};
    if (!reserve_rows(&args->made, &track)) return;
    for (int32_t row = track.first_row, hit = seed->chain_hit, hit_row = row; row <= track.last_row; row++) {
        const RowHit row_hit = {row == hit_row ? among_all_hits(&args->links, hit) : NONE, seed->sector};
        args->made.set.row_hits[track.row_hits + row] = row_hit;
        if (row != hit_row) continue;
        track.hits++;
        hit = args->links.up[hit];
        hit_row = row_after(&args->links, seed->sector, row, hit);
    }
    args->made.set.at[args->made.set.count + index] = track;
}

#endif
