/* Finds, for each sector track's outer end, the inner ends that could continue it. Inner ends are sorted by sector,
 * band of rows and time, so the cost per track does not grow with the frame. */
#ifndef TPC_FIND_PARTNERS_H
#define TPC_FIND_PARTNERS_H

#include "fit/walker.h"
#include "merge/pairs.h"

enum { BAND_ROWS = 16, BANDS = (TPC_ROWS + BAND_ROWS - 1) / BAND_ROWS };
#define WORST_MISMATCH 16.0f

INLINE TrackEnd end_of(const Work *w, const StoredState *state, int32_t time0, int32_t row) {
    const float cosine = w->geometry->cos_alpha[state->sector], sine = w->geometry->sin_alpha[state->sector];
    const float y = state->param[P_Y], snp = state->param[P_SNP], csp = sqrtf(fmaf(-snp, snp, 1.0f));
    const float depth = w->z_at_collision - (state->sector < SECTORS_PER_SIDE ? state->param[P_Z] : -state->param[P_Z]);
    const TrackEnd end = {state->x * cosine - y * sine,
                          state->x * sine + y * cosine,
                          csp * cosine - snp * sine,
                          csp * sine + snp * cosine,
                          state->param[P_TGL],
                          w->bend * state->param[P_QPT],
                          time0 + (int32_t)scalar_clamp(depth / w->drift_per_tick, -1e8f, 1e8f),
                          row,
                          state->sector};
    return end;
}

KERNEL key_inner_ends(const Work *w, int32_t index) {
    const Track *track = &w->tracks.at[index];
    const TrackEnd end = end_of(w, &w->fits[index].inner, track->time0, track->first_row);
    const bool open = w->fits[index].inner.x > 0.0f && track->first_row >= OPEN_END_ROWS;
    w->keys[index] = place_key(w, open ? end.sector * BANDS + end.row / BAND_ROWS : NO_GROUP, end.time);
    w->order[index] = index;
}

KERNEL gather_inner_ends(const Work *w, int32_t place) {
    const int32_t index = w->order[place];
    w->ends[place] = end_of(w, &w->fits[index].inner, w->tracks.at[index].time0, w->tracks.at[index].first_row);
}

/* A rough chi2 without covariances. On one circle, the chord between two ends halves the angle between their headings.
 */
INLINE float mismatch_of(const Work *w, const TrackEnd *from, const TrackEnd *to) {
    const float dx = to->x - from->x, dy = to->y - from->y;
    const float mean_x = 0.5f * (from->heading_x + to->heading_x), mean_y = 0.5f * (from->heading_y + to->heading_y);
    const float ahead = dx * mean_x + dy * mean_y, aside = dy * mean_x - dx * mean_y;
    const float steepness = 1.0f + from->tgl * from->tgl, tolerance = 0.4f + 0.04f * fabsf(ahead);
    const float turn = from->heading_x * to->heading_y - from->heading_y * to->heading_x -
                       0.5f * (from->curvature + to->curvature) * ahead;
    const float dip = to->tgl - from->tgl, rise = 0.5f * (from->tgl + to->tgl) * ahead;
    const float later = (float)(to->time - from->time) * w->drift_per_tick;
    const bool on_a = from->sector < SECTORS_PER_SIDE;
    /* Across the electrode the drift time turns round somewhere between the ends. */
    const float dz = on_a == (to->sector < SECTORS_PER_SIDE) ? later + (on_a ? rise : -rise)
                                                             : scalar_max(fabsf(later) - (on_a ? -rise : rise), 0.0f);
    const float angle_tolerance = 0.1f + 0.003f * fabsf(ahead);
    return (aside * aside + dz * dz / steepness) / (tolerance * tolerance) +
           turn * turn / (angle_tolerance * angle_tolerance) + dip * dip / (0.004f * steepness * steepness);
}

INLINE TpcMergeKind merge_kind(int32_t first_sector, int32_t second_sector) {
    if ((first_sector < SECTORS_PER_SIDE) != (second_sector < SECTORS_PER_SIDE)) return TPC_MERGE_ACROSS_ELECTRODE;
    return first_sector == second_sector ? TPC_MERGE_WITHIN_SECTOR : TPC_MERGE_ACROSS_SECTORS;
}

/* Considers the inner ends in one sector. A partner must begin and end further out, so links cannot form a loop. */
INLINE void search_sector(const Work *w, const Track *track, const TrackEnd *end, int32_t sector, float ticks_per_x,
                          Shortlist *list) {
    const TpcMergeKind kind = merge_kind(end->sector, sector);
    const bool across = kind == TPC_MERGE_ACROSS_ELECTRODE;
    if (!(across                             ? SETTING(w, merge_across_electrode)
          : kind == TPC_MERGE_ACROSS_SECTORS ? SETTING(w, merge_across_sectors)
                                             : SETTING(w, merge_within_sectors)))
        return;
    const RowGeometry *rows = w->geometry->rows;
    const int32_t first_row = max_int(end->row + 1 - SETTING(w, merge_overlap), track->first_row + 1);
    const int32_t last_row = min_int(end->row + 1 + SETTING(w, merge_gap), TPC_ROWS - 1);
    for (int32_t band = first_row / BAND_ROWS; band <= last_row / BAND_ROWS; band++) {
        const float far =
            (rows[min_int(band * BAND_ROWS + BAND_ROWS - 1, last_row)].x - rows[end->row].x) * ticks_per_x;
        const float near =
            across ? -far : (rows[max_int(band * BAND_ROWS, first_row)].x - rows[end->row].x) * ticks_per_x;
        const float margin = 3.0f / w->drift_per_tick + 0.25f * fabsf(far);
        const int32_t earliest = end->time + (int32_t)scalar_clamp(scalar_min(near, far) - margin, -1e6f, 1e6f);
        const int32_t latest = end->time + (int32_t)scalar_clamp(scalar_max(near, far) + margin, -1e6f, 1e6f);
        const uint64_t last_key = place_key(w, sector * BANDS + band, latest);
        int32_t place = first_key_from(w->keys, w->tracks.count, place_key(w, sector * BANDS + band, earliest));
        for (; place < w->tracks.count && w->keys[place] <= last_key; place++) {
            const TrackEnd *other = &w->ends[place];
            if (other->row < first_row || other->row > last_row) continue;
            const float mismatch = mismatch_of(w, end, other);
            if (mismatch < WORST_MISMATCH && w->tracks.at[w->order[place]].last_row > track->last_row)
                consider(list, w->order[place], mismatch);
        }
    }
}

KERNEL find_partners(const Work *w, int32_t index) {
    const Track *track = &w->tracks.at[index];
    const StoredState *state = &w->fits[index].outer;
    Shortlist list = empty_shortlist(WORST_MISMATCH);
    if (state->x > 0.0f && track->last_row < TPC_ROWS - OPEN_END_ROWS) {
        const TrackEnd end = end_of(w, state, track->time0, track->last_row);
        const int32_t side = end.sector - end.sector % SECTORS_PER_SIDE;
        const float snp = state->param[P_SNP], per_csp = 1.0f / sqrtf(fmaf(-snp, snp, 1.0f));
        const float ticks_per_x = (side ? end.tgl : -end.tgl) * per_csp / w->drift_per_tick;
        /* The neighbour is the one that the track is nearer to a little further on. */
        const int32_t turn = fmaf(10.0f * snp, per_csp, state->param[P_Y]) > 0.0f ? 1 : SECTORS_PER_SIDE - 1;
        const bool may_cross = (side ? end.tgl : -end.tgl) > -0.03f;
        for (int k = 0; k < (may_cross ? 4 : 2); k++) {
            const int32_t azimuth = (end.sector + (k & 1 ? turn : 0)) % SECTORS_PER_SIDE;
            search_sector(w, track, &end, azimuth + (k < 2 ? side : SECTORS_PER_SIDE - side), ticks_per_x, &list);
        }
    }
    store_shortlist(w, index, &list);
}

#endif
