/* Turns stored tracks, which lie in `out`, back into slots and states for a refit. */
#ifndef TPC_LOAD_STORED_H
#define TPC_LOAD_STORED_H

#include "detector/scalar.h"
#include "fit/slots.h"
#include "math/kalman.h"
#include "prepare/hit.h"

KERNEL index_clusters(const Work *w, int32_t hit) { w->hit_of[w->cluster_of[hit]] = hit; }

INLINE int32_t plane_of_cluster(const Work *w, int32_t cluster) {
    int32_t plane = 0;
    for (int32_t span = 4096; span > 0; span /= 2)
        if (plane + span < TPC_PLANES && w->plane_start[plane + span] <= cluster) plane += span;
    return plane;
}

/* Finds the rows of a track's first leg, and returns where its hits end: at a marked leg, or where the rows turn back.
 */
INLINE uint64_t outline_first_leg(const Work *w, int32_t index, Track *track) {
    const uint64_t begin = w->out.hit_offset[index], end = w->out.hit_offset[index + 1];
    int32_t last = NONE, way = 0;
    for (uint64_t at = begin; at < end; at++) {
        if (at > begin && (w->out.hit_state[at] & TPC_HIT_NEW_LEG)) return at;
        if (!(w->out.hit_state[at] & TPC_HIT_ON_TRACK)) continue;
        const int32_t row = plane_of_cluster(w, (int32_t)w->out.hit_cluster[at]) % TPC_ROWS;
        if (last != NONE && (row - last) * way < 0) return at;
        if (last != NONE && row != last) way = row - last;
        track->first_row = min_int(track->first_row, row), track->last_row = max_int(track->last_row, row);
        last = row;
    }
    return end;
}

/* Further clusters of a row become parts of its crossing, as far as a slot can name them. */
INLINE void add_to_slot(Slot *slot, int32_t hit, int32_t sector, bool steep) {
    const int32_t distance = hit - slot->hit;
    if (slot->hit == NONE) {
        slot->hit = hit, slot->info = sector | (steep ? SLOT_STEEP : 0);
    } else if (sector == (slot->info & SLOT_SECTOR) && distance > -OTHER_SIGN && distance < OTHER_SIGN) {
        const int k = OTHER_DISTANCE(slot->info, 0) != 0;
        if (!OTHER_DISTANCE(slot->info, k)) slot->info |= SLOT_SPLIT | other_bits(distance, k);
    }
}

/* A state whose frame is no sector's, or whose snp is out of range, stays zero and so counts as missing. */
INLINE void import_state(const Work *w, float x, float alpha, const float *param, const float *cov, Slot nearest,
                         StoredState *state) {
    const int32_t azimuth =
        scalar_bin((alpha < 0.0f ? alpha + 2.0f * PI_F : alpha) * (9.0f / PI_F), SECTORS_PER_SIDE - 1);
    const float off = fabsf(alpha - w->geometry->alpha[azimuth]);
    if (!(scalar_min(off, fabsf(off - 2.0f * PI_F)) < 1e-4f && fabsf(param[P_SNP]) <= SETTING(w, max_snp))) return;
    state->x = x;
    state->sector = azimuth + ((nearest.info & SLOT_SECTOR) < SECTORS_PER_SIDE ? 0 : SECTORS_PER_SIDE);
    UNROLL for (int i = 0; i < PARAMETERS; i++) state->param[i] = param[i];
    UNROLL for (int i = 0; i < COVARIANCES; i++) state->cov[i] = cov[i];
}

KERNEL load_stored_tracks(const Work *w, int32_t index) {
    const TpcTracks *stored = &w->out;
    const float ticks = scalar_clamp(stored->time0[index] * TICKS_PER_BIN, -1e8f, 1e8f);
    Track track = {0, TPC_ROWS, NONE, 0, (int32_t)ticks, TRACK_TIMED, 0.0f};
    const uint64_t end = outline_first_leg(w, index, &track);
    if (!reserve_slots(w, &track)) return;
    Slot *slots = w->made.slots + track.slots;
    for (int32_t row = track.first_row; row <= track.last_row; row++) slots[row].hit = NONE, slots[row].info = 0;
    for (uint64_t at = stored->hit_offset[index]; at < end; at++) {
        if (!(stored->hit_state[at] & TPC_HIT_ON_TRACK)) continue;
        const int32_t cluster = (int32_t)stored->hit_cluster[at], plane = plane_of_cluster(w, cluster);
        track.hits += slots[plane % TPC_ROWS].hit == NONE;
        add_to_slot(&slots[plane % TPC_ROWS], w->hit_of[cluster], plane / TPC_ROWS,
                    stored->hit_state[at] & TPC_HIT_STEEP);
    }
    w->made.at[index] = track;
    if (track.hits == 0) return;
    const int64_t param = PARAMETERS * (int64_t)index, cov = COVARIANCES * (int64_t)index;
    import_state(w, stored->x[index], stored->alpha[index], stored->param + param, stored->cov + cov,
                 slots[track.first_row], &w->fits[index].inner);
    import_state(w, stored->outer_x[index], stored->outer_alpha[index], stored->outer_param + param,
                 stored->outer_cov + cov, slots[track.last_row], &w->fits[index].outer);
}

#endif
