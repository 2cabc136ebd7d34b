/* Finds, for each sector track's outer end, the inner ends that could continue it. Inner ends are sorted by sector,
 * band of rows and time, so the cost per track does not grow with the frame. */
#ifndef TPC_MERGE_FIND_PARTNERS_H
#define TPC_MERGE_FIND_PARTNERS_H

#include "math/bits.h"
#include "math/scalar.h"
#include "stages/merge/kernels.h"
#include "track/pairing/shortlist.h"
#include "track/state/state.h"

/* In rows: the gap that any sector track may bridge, and one that is longer than a chamber. */
enum { ANY_TRACK_GAP = 15, LONG_GAP = 45 };
/* What a rough comparison tolerates, at no distance and in addition per cm between the ends: in position (cm), in the
 * heading (rad), and as a variance of the dip angle (rad^2). They cover scattering and loss at the lowest momenta. */
#define POSITION_TOLERANCE 0.4f
#define POSITION_TOLERANCE_PER_CM 0.04f
#define HEADING_TOLERANCE 0.1f
#define HEADING_TOLERANCE_PER_CM 0.003f
#define DIP_TOLERANCE2 0.004f
/* A partner begins within this distance (cm) of the track's circle, and the second more for each cm between the ends.
 */
#define OFF_CIRCLE 2.0f
#define OFF_CIRCLE_PER_CM 0.2f
/* The range of times that is searched: so many cm of drift, and this share of the expected change, to either side. */
#define TIME_MARGIN 3.0f
#define TIME_MARGIN_SHARE 0.25f
#define FARTHEST_PARTNER_TICKS 1e6f
/* The neighbouring sector to search is the one that the track is nearer to this far (cm) on. */
#define LOOK_AHEAD 10.0f
/* A track that moves away from the electrode by less than this tan(lambda) may in truth be heading for it. */
#define FLAT_TGL 0.03f
/* The far side of a sector track's circle is known to within this factor. */
#define FAR_SIDE_MARGIN 1.1f

INLINE TrackEnd end_of(const Context *ctx, const StoredState *state, int32_t time0, int32_t row) {
    const float cosine = ctx->geometry->cos_alpha[state->sector], sine = ctx->geometry->sin_alpha[state->sector];
    const float y = state->param[P_Y], snp = state->param[P_SNP], csp = sqrtf(fmaf(-snp, snp, 1.0f));
    const float depth =
        ctx->z_at_collision - (state->sector < SECTORS_PER_SIDE ? state->param[P_Z] : -state->param[P_Z]);
    const TrackEnd end = {state->x * cosine - y * sine,
                          state->x * sine + y * cosine,
                          csp * cosine - snp * sine,
                          csp * sine + snp * cosine,
                          state->param[P_TGL],
                          ctx->bend * state->param[P_QPT],
                          time0 + (int32_t)scalar_clamp(depth / ctx->drift_per_tick, -FARTHEST_TICK, FARTHEST_TICK),
                          row,
                          state->sector};
    return end;
}

KERNEL key_inner_ends(const Context *ctx, const KeyInnerEnds *args, int32_t index) {
    const Track *track = &args->sector_tracks.tracks.at[index];
    const TrackEnd end = end_of(ctx, &args->sector_tracks.fits[index].inner, track->time0, track->first_row);
    const bool open =
        args->sector_tracks.fits[index].inner.x > 0.0f && track->first_row >= SETTING(ctx, merge_open_rows);
    args->out.keys[index] = time_key(open ? end.sector * BANDS + end.row / BAND_ROWS : NO_GROUP, end.time);
    args->out.order[index] = index;
}

KERNEL gather_inner_ends(const Context *ctx, const GatherInnerEnds *args, int32_t place) {
    const int32_t index = args->order[place];
    args->ends[place] = end_of(ctx, &args->sector_tracks.fits[index].inner, args->sector_tracks.tracks.at[index].time0,
                               args->sector_tracks.tracks.at[index].first_row);
    const TrackEnd *end = &args->ends[place];
    const EndOutline outline = {end->x, end->y, end->tgl, end->time};
    args->outlines[place] = outline;
}

KERNEL index_inner_ends(const Context *ctx, const IndexInnerEnds *args, int32_t entry) {
    (void)ctx;
    const CellLayout *layout = &args->layout;
    const int32_t group = entry / (layout->cells + 1), cell = entry % (layout->cells + 1);
    const uint64_t key = cell == 0 || cell == layout->cells
                             ? time_key(group + (cell > 0), INT32_MIN / 2)
                             : time_key(group, layout->first_time + (cell << layout->cell_shift));
    args->cell_start[entry] = first_key_from(&args->inner, key);
}

/* Whether a point lies near the circle on which a track goes on. For the way d to it, with the part s across the
 * heading, the distance from a circle of curvature k is about s - k d^2 / 2. */
INLINE bool is_near_circle(const TrackEnd *from, float x, float y) {
    const float dx = x - from->x, dy = y - from->y, aside = fmaf(dy, from->heading_x, -dx * from->heading_y);
    const float off = fmaf(-0.5f * from->curvature, fmaf(dx, dx, dy * dy), aside);
    return fabsf(off) < fmaf(fabsf(dx) + fabsf(dy), OFF_CIRCLE_PER_CM, OFF_CIRCLE);
}

/* A rough chi2 without covariances. On one circle, the chord between two ends halves the angle between their headings.
 */
INLINE float mismatch_of(const Context *ctx, const TrackEnd *from, const TrackEnd *to) {
    const float dx = to->x - from->x, dy = to->y - from->y;
    const float mean_x = 0.5f * (from->heading_x + to->heading_x), mean_y = 0.5f * (from->heading_y + to->heading_y);
    const float ahead = dx * mean_x + dy * mean_y, aside = dy * mean_x - dx * mean_y;
    const float steepness = 1.0f + from->tgl * from->tgl,
                tolerance = POSITION_TOLERANCE + POSITION_TOLERANCE_PER_CM * fabsf(ahead);
    const float turn = from->heading_x * to->heading_y - from->heading_y * to->heading_x -
                       0.5f * (from->curvature + to->curvature) * ahead;
    const float dip = to->tgl - from->tgl, rise = 0.5f * (from->tgl + to->tgl) * ahead;
    const float later = (float)(to->time - from->time) * ctx->drift_per_tick;
    const bool on_a = from->sector < SECTORS_PER_SIDE;
    /* Across the electrode the drift time turns round somewhere between the ends. */
    const float dz = on_a == (to->sector < SECTORS_PER_SIDE) ? later + (on_a ? rise : -rise)
                                                             : scalar_max(fabsf(later) - (on_a ? -rise : rise), 0.0f);
    const float angle_tolerance = HEADING_TOLERANCE + HEADING_TOLERANCE_PER_CM * fabsf(ahead);
    return (aside * aside + dz * dz / steepness) / (tolerance * tolerance) +
           turn * turn / (angle_tolerance * angle_tolerance) + dip * dip / (DIP_TOLERANCE2 * steepness * steepness);
}

INLINE TpcMergeKind merge_kind(int32_t first_sector, int32_t second_sector) {
    if ((first_sector < SECTORS_PER_SIDE) != (second_sector < SECTORS_PER_SIDE)) return TPC_MERGE_ACROSS_ELECTRODE;
    return first_sector == second_sector ? TPC_MERGE_WITHIN_SECTOR : TPC_MERGE_ACROSS_SECTORS;
}

/* The most empty rows that a sector track may bridge. A short one points too vaguely to bridge many. */
INLINE int32_t gap_bridged_by(const Context *ctx, const Track *sector_track) {
    return min_int(SETTING(ctx, merge_gap),
                   ANY_TRACK_GAP + (int32_t)(SETTING(ctx, merge_gap_per_hit) * (float)sector_track->hits));
}

/* The last row in which a partner may begin. A track gets no further out than the far side of its circle. Nor is a long
 * gap worth a search if the track, at its guessed time, would have left through the end plate. */
INLINE int32_t last_partner_row(const Context *ctx, const Track *track, const StoredState *state, const TrackEnd *end) {
    const float size = scalar_max(fabsf(end->curvature), LEAST_CURVATURE),
                radius = (end->curvature < 0.0f ? -1.0f : 1.0f) / size;
    const float centre_x = end->x - radius * end->heading_y, centre_y = end->y + radius * end->heading_x;
    const float farthest = (sqrtf(centre_x * centre_x + centre_y * centre_y) + 1.0f / size) * FAR_SIDE_MARGIN;
    const RowGeometry *rows = ctx->geometry->rows;
    int32_t row = min_int(end->row + 1 + gap_bridged_by(ctx, track), TPC_ROWS - 1);
    const float z = fmaf(end->tgl, rows[min_int(end->row + LONG_GAP, TPC_ROWS - 1)].x - state->x, state->param[P_Z]);
    if (fabsf(z) > ctx->drift_length) row = min_int(row, end->row + 1 + LONG_GAP);
    while (row > end->row + ANY_TRACK_GAP && rows[row].x > farthest) row--;
    return row;
}

INLINE int32_t cell_at(const CellLayout *layout, int32_t tick) {
    return max_int(min_int((tick - layout->first_time) >> layout->cell_shift, layout->cells - 1), 0);
}

/* Puts an inner end on the list, if it lies in these rows and matches. */
INLINE void consider_end(const Context *ctx, const FindPartners *args, const Track *track, const TrackEnd *end,
                         int32_t place, int32_t first_row, int32_t last_row, Shortlist *list) {
    const TrackEnd *other = &args->ends[place];
    if (other->row < first_row || other->row > last_row) return;
    const float mismatch = mismatch_of(ctx, end, other);
    if (!(mismatch < SETTING(ctx, merge_mismatch))) return;
    const Track *partner = &args->sector_tracks.tracks.at[args->order[place]];
    if (partner->last_row > track->last_row && other->row - end->row - 1 <= gap_bridged_by(ctx, partner))
        consider(list, args->order[place], mismatch);
}

/* Considers the inner ends in one sector. A partner must begin and end further out, so links cannot form a loop. */
INLINE void search_sector(const Context *ctx, const FindPartners *args, const Track *track, const TrackEnd *end,
                          int32_t sector, float ticks_per_x, int32_t last_row, Shortlist *list) {
    const TpcMergeKind kind = merge_kind(end->sector, sector);
    const bool across = kind == TPC_MERGE_ACROSS_ELECTRODE;
    if (!(across                             ? SETTING(ctx, merge_across_electrode)
          : kind == TPC_MERGE_ACROSS_SECTORS ? SETTING(ctx, merge_across_sectors)
                                             : SETTING(ctx, merge_within_sectors)))
        return;
    const RowGeometry *rows = ctx->geometry->rows;
    const int32_t first_row = max_int(end->row + 1 - SETTING(ctx, merge_overlap), track->first_row + 1);
    const float most_dip = sqrtf(SETTING(ctx, merge_mismatch) * DIP_TOLERANCE2) * (1.0f + end->tgl * end->tgl);
    for (int32_t band = first_row / BAND_ROWS; band <= last_row / BAND_ROWS; band++) {
        const float far =
            (rows[min_int(band * BAND_ROWS + BAND_ROWS - 1, last_row)].x - rows[end->row].x) * ticks_per_x;
        const float near =
            across ? -far : (rows[max_int(band * BAND_ROWS, first_row)].x - rows[end->row].x) * ticks_per_x;
        const float margin = TIME_MARGIN / ctx->drift_per_tick + TIME_MARGIN_SHARE * fabsf(far);
        const int32_t earliest = end->time + (int32_t)scalar_clamp(scalar_min(near, far) - margin,
                                                                   -FARTHEST_PARTNER_TICKS, FARTHEST_PARTNER_TICKS);
        const int32_t latest = end->time + (int32_t)scalar_clamp(scalar_max(near, far) + margin,
                                                                 -FARTHEST_PARTNER_TICKS, FARTHEST_PARTNER_TICKS);
        const int32_t *cells = &args->cell_start[(sector * BANDS + band) * (args->layout.cells + 1)];
        const int32_t stop = cells[cell_at(&args->layout, latest) + 1];
        for (int32_t begin = cells[cell_at(&args->layout, earliest)]; begin < stop; begin += 32) {
            uint32_t likely = 0;
            for (int32_t k = 0; k < min_int(stop - begin, 32); k++) {
                const EndOutline other = args->outlines[begin + k];
                likely |= (uint32_t)((fabsf(other.tgl - end->tgl) < most_dip) & is_near_circle(end, other.x, other.y) &
                                     (other.time >= earliest) & (other.time <= latest))
                          << k;
            }
            for (; likely; likely &= likely - 1)
                consider_end(ctx, args, track, end, begin + trailing_zeros(likely), first_row, last_row, list);
        }
    }
}

KERNEL find_partners(const Context *ctx, const FindPartners *args, int32_t item) {
    const int32_t index = args->by_rows[item];
    const Track *track = &args->sector_tracks.tracks.at[index];
    const StoredState *state = &args->sector_tracks.fits[index].outer;
    Shortlist list = empty_shortlist(SETTING(ctx, merge_mismatch));
    if (state->x > 0.0f && track->last_row < TPC_ROWS - SETTING(ctx, merge_open_rows)) {
        const TrackEnd end = end_of(ctx, state, track->time0, track->last_row);
        const int32_t side = end.sector - end.sector % SECTORS_PER_SIDE;
        const float snp = state->param[P_SNP], per_csp = 1.0f / sqrtf(fmaf(-snp, snp, 1.0f));
        const float ticks_per_x = (side ? end.tgl : -end.tgl) * per_csp / ctx->drift_per_tick;
        const int32_t turn = fmaf(LOOK_AHEAD * snp, per_csp, state->param[P_Y]) > 0.0f ? 1 : SECTORS_PER_SIDE - 1;
        const bool may_cross = (side ? end.tgl : -end.tgl) > -FLAT_TGL;
        /* Beyond a long gap, it may be in the other neighbour instead, or in the one after the first. */
        const int32_t last_row = last_partner_row(ctx, track, state, &end),
                      sectors = last_row - end.row - 1 > LONG_GAP ? 4 : 2;
        for (int k = 0; k < sectors; k++) {
            const int32_t azimuth = (end.sector + turn * (k == 3 ? SECTORS_PER_SIDE - 1 : k)) % SECTORS_PER_SIDE;
            for (int across = 0; across <= may_cross; across++)
                search_sector(ctx, args, track, &end, azimuth + (across ? SECTORS_PER_SIDE - side : side), ticks_per_x,
                              last_row, &list);
        }
    }
    if (list.track[0] != NONE) DEBUG_ROW("partners", index, list.track[0], list.mismatch[0]);
    store_shortlist(&args->out, index, &list);
}

#endif
