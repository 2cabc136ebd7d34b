/* Picks the seeds of one round: the chains that still have at least min_chain free hits, and cross the
 * pivot row if there is one. */
#ifndef TPC_PICK_SEEDS_H
#define TPC_PICK_SEEDS_H

#include "detector/scalar.h"
#include "fit/slots.h"
#include "sector/link_hits.h"

enum { REACHES = 8, START_BUCKET = 4 };

INLINE bool is_free(const Work *w, int32_t hit) { return w->all_hits[among_all_hits(w, hit)].where >= 0; }

INLINE bool qualifies(const Work *w, const LinkChain *chain) {
    const int32_t to_pivot = w->pivot_row - chain->plane % TPC_ROWS;
    return chain->length >= w->min_chain && (w->pivot_row == NONE || (to_pivot >= 0 && to_pivot < chain->rows));
}

/* How far out a seed's particle will get, on a scale of 0 to REACHES - 1: until it turns round or, if it comes from the
 * middle of the detector, meets the end plate. */
INLINE int32_t reach_of(const Work *w, const Seed *seed) {
    float x[3], y[3], time[3];
    UNROLL for (int k = 0; k < 3; k++) {
        const RowGeometry *row = &w->geometry->rows[seed->row[k]];
        const Hit hit = w->all_hits[seed->hit[k]];
        x[k] = row->x, time[k] = (float)(hit.when & HIT_TIME);
        y[k] = (float)(hit.where & HIT_PAD) * (row->pad_width / STEPS_PER_PAD) - row->half_width;
    }
    const float dx = x[2] - x[0], dy = y[2] - y[0], chord = sqrtf(dx * dx + dy * dy), secant = chord / dx;
    const float curvature =
        2.0f * ((y[2] - y[1]) / (x[2] - x[1]) - (y[1] - y[0]) / (x[1] - x[0])) / (chord * secant * secant);
    const float radius = 1.0f / scalar_max(fabsf(curvature), 1e-3f);
    const float to_centre = (curvature < 0.0f ? -radius : radius) / chord;
    const float centre_x = x[1] - dy * to_centre, centre_y = y[1] + dx * to_centre;
    const float turn = sqrtf(centre_x * centre_x + centre_y * centre_y) + radius;
    const float plate = w->drift_length * chord / (fabsf(time[2] - time[0]) * w->drift_per_tick + 0.1f);
    const float first = w->geometry->rows[0].x, last = w->geometry->rows[TPC_ROWS - 1].x;
    return scalar_bin((scalar_min(turn, plate) - first) / (last - first) * (REACHES - 1), REACHES - 1);
}

/* Sorted by their keys, seeds of a sector that start and end in like rows share a batch of lanes, the far-reaching ones
 * first. */
KERNEL pick_seeds(const Work *w, int32_t index) {
    LinkChain *chain = &w->chains[index];
    if (!qualifies(w, chain)) return;
    int32_t length = 0, rows = 0;
    for (int32_t hit = chain->hit; hit != NONE; hit = w->link_up[hit]) length += is_free(w, hit), rows++;
    chain->length = length, chain->rows = (int16_t)rows;
    if (!qualifies(w, chain)) return;
    chain->length = 0;

    Seed seed = {{0, 0, 0}, {0, 0, 0}, chain->plane / TPC_ROWS, 0};
    for (int32_t hit = chain->hit, row = chain->plane % TPC_ROWS, seen = 0; seen < length;
         hit = w->link_up[hit], row++) {
        if (!is_free(w, hit)) continue;
        UNROLL for (int k = 0; k < 3; k++) {
            if (seen == k * (length - 1) / 2) seed.hit[k] = among_all_hits(w, hit), seed.row[k] = row;
        }
        if (seen++ == 0) seed.chain_hit = hit;
    }
    if (w->cluster_link) atomic_add_wide(&w->counters->slots, (uint64_t)seed.row[2] - seed.row[0] + 1);
    const int32_t at = atomic_add(&w->counters->appended, 1);
    w->seeds[at] = seed;
    w->keys[at] = (uint64_t)(seed.sector << 9 | (REACHES - 1 - reach_of(w, &seed)) << 6 | seed.row[0] / START_BUCKET)
                      << 31 |
                  (uint64_t)seed.hit[0];
    w->order[at] = at;
}

/* For the history: a seed as a track that holds its chain. */
KERNEL record_seeds(const Work *w, int32_t index) {
    const Seed *seed = &w->seeds[w->order[index]];
    Track track = {0, seed->row[0], seed->row[2], seed->row[2] - seed->row[0] + 1, 0, 0, 0.0f};
    if (!reserve_slots(w, &track)) return;
    int32_t hit = seed->chain_hit;
    for (int32_t row = track.first_row; row <= track.last_row; row++, hit = w->link_up[hit]) {
        const Slot slot = {among_all_hits(w, hit), seed->sector};
        w->made.slots[track.slots + row] = slot;
    }
    w->made.at[w->made.count + index] = track;
}

#endif
