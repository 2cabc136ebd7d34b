/* Turns stored tracks back into rows of hits and into states, for a refit. */
#ifndef TPC_REFIT_LOAD_STORED_H
#define TPC_REFIT_LOAD_STORED_H

#include "math/scalar.h"
#include "stages/refit/kernels.h"
#include "track/sets/row_hits.h"
#include "track/state/state.h"

/* A stored alpha is a sector's if it is within this (rad) of it. */
#define ALPHA_TOLERANCE 1e-4f
/* The largest power of two below the number of planes. */
enum { PLANE_SPAN = 4096 };

KERNEL index_clusters(const Context *ctx, const IndexClusters *args, int32_t hit) {
    (void)ctx;
    args->hit_of[args->cluster_of[hit]] = hit;
}

/* A shared hit has larger errors, for every track that has it. Its state may tell of a track that was not stored. */
KERNEL mark_shared_hits(const Context *ctx, const MarkSharedHits *args, int32_t listed) {
    (void)ctx;
    const int32_t state = args->hit_state[listed], hit = args->hit_of[args->hit_cluster[listed]];
    if (!(state & TPC_HIT_ON_TRACK)) return;
    const bool has_company = atomic_add(&args->listings[hit], 1) > 0;
    if (has_company || (state & TPC_HIT_SHARED)) atomic_or(&args->hits[hit].where, HIT_SHARED);
}

INLINE int32_t side_of_row_hit(RowHit row_hit) { return (row_hit.info & ROW_HIT_SECTOR) < SECTORS_PER_SIDE ? 1 : -1; }

INLINE int32_t plane_of_cluster(const int32_t *plane_start, int32_t cluster) {
    int32_t plane = 0;
    for (int32_t span = PLANE_SPAN; span > 0; span /= 2)
        if (plane + span < TPC_PLANES && plane_start[plane + span] <= cluster) plane += span;
    return plane;
}

/* Finds the rows of a track's first leg, and returns where its hits end: at a marked leg or where rows turn back. */
INLINE uint64_t outline_first_leg(const LoadStoredTracks *args, int32_t index, Track *track) {
    const uint64_t begin = args->stored.hit_offset[index], end = args->stored.hit_offset[index + 1];
    int32_t last = NONE, way = 0;
    for (uint64_t at = begin; at < end; at++) {
        if (at > begin && (args->stored.hit_state[at] & TPC_HIT_NEW_LEG)) return at;
        if (!(args->stored.hit_state[at] & TPC_HIT_ON_TRACK)) continue;
        const int32_t row = plane_of_cluster(args->plane_start, (int32_t)args->stored.hit_cluster[at]) % TPC_ROWS;
        if (last != NONE && (row - last) * way < 0) return at;
        if (last != NONE && row != last) way = row - last;
        track->first_row = min_int(track->first_row, row), track->last_row = max_int(track->last_row, row);
        last = row;
    }
    return end;
}

/* Further clusters of a row become parts of its crossing, as far as a RowHit can name them. */
INLINE void add_to_row(RowHit *row_hit, int32_t hit, int32_t sector, bool steep) {
    const int32_t distance = hit - row_hit->hit;
    if (row_hit->hit == NONE) {
        row_hit->hit = hit, row_hit->info = sector | (steep ? ROW_HIT_STEEP : 0);
    } else if (sector == (row_hit->info & ROW_HIT_SECTOR) && CAN_BE_NAMED(distance, PART)) {
        const int k = OTHER_DISTANCE(row_hit->info, PART, 0) != 0;
        if (!OTHER_DISTANCE(row_hit->info, PART, k)) row_hit->info |= other_bits(distance, PART, k);
    }
}

/* A state whose frame is no sector's, or whose snp is out of range, stays zero and so counts as missing. */
INLINE void import_state(const Context *ctx, float x, float alpha, const float *param, const float *cov, RowHit nearest,
                         StoredState *state) {
    const int32_t azimuth = scalar_bin((alpha < 0.0f ? alpha + 2.0f * PI_F : alpha) * (0.5f * SECTORS_PER_SIDE / PI_F),
                                       SECTORS_PER_SIDE - 1);
    const float off = fabsf(alpha - ctx->geometry->alpha[azimuth]);
    if (!(scalar_min(off, fabsf(off - 2.0f * PI_F)) < ALPHA_TOLERANCE && fabsf(param[P_SNP]) <= SETTING(ctx, max_snp)))
        return;
    state->x = x;
    state->sector = azimuth + (side_of_row_hit(nearest) > 0 ? 0 : SECTORS_PER_SIDE);
    UNROLL for (int i = 0; i < PARAMETERS; i++) state->param[i] = param[i];
    UNROLL for (int i = 0; i < COVARIANCES; i++) state->cov[i] = cov[i];
}

KERNEL load_stored_tracks(const Context *ctx, const LoadStoredTracks *args, int32_t index) {
    const TpcTracks *stored = &args->stored;
    const float ticks = scalar_clamp(stored->time0[index] * TICKS_PER_BIN, -FARTHEST_TICK, FARTHEST_TICK);
    Track track = {0, TPC_ROWS, NONE, 0, (int32_t)ticks, TRACK_TIMED, 0.0f};
    const uint64_t end = outline_first_leg(args, index, &track);
    if (!reserve_rows(&args->made, &track)) return;
    RowHit *row_hits = args->made.set.row_hits + track.row_hits;
    for (int32_t row = track.first_row; row <= track.last_row; row++) row_hits[row].hit = NONE, row_hits[row].info = 0;
    for (uint64_t at = stored->hit_offset[index]; at < end; at++) {
        if (!(stored->hit_state[at] & TPC_HIT_ON_TRACK)) continue;
        const int32_t cluster = (int32_t)stored->hit_cluster[at], plane = plane_of_cluster(args->plane_start, cluster);
        track.hits += row_hits[plane % TPC_ROWS].hit == NONE;
        add_to_row(&row_hits[plane % TPC_ROWS], args->hit_of[cluster], plane / TPC_ROWS,
                   stored->hit_state[at] & TPC_HIT_STEEP);
    }
    args->made.set.at[index] = track;
    if (track.hits == 0) return;
    /* A side of 0 may just have been filled in, and the hits tell. */
    if (stored->side[index] == 0)
        stored->side[index] =
            (int8_t)((side_of_row_hit(row_hits[track.first_row]) + side_of_row_hit(row_hits[track.last_row])) / 2);
    const int64_t param = PARAMETERS * (int64_t)index, cov = COVARIANCES * (int64_t)index;
    import_state(ctx, stored->x[index], stored->alpha[index], stored->param + param, stored->cov + cov,
                 row_hits[track.first_row], &args->fits[index].inner);
    import_state(ctx, stored->outer_x[index], stored->outer_alpha[index], stored->outer_param + param,
                 stored->outer_cov + cov, row_hits[track.last_row], &args->fits[index].outer);
}

#endif
