/* Finds, for each sector track's outer end, the inner ends that could continue it. Inner ends are sorted by sector,
 * band of rows and time, so the cost per track does not grow with the frame. */
#ifndef TPC_MERGE_FIND_PARTNERS_H
#define TPC_MERGE_FIND_PARTNERS_H

#include "math/bits.h"
#include "stages/merge/cuts.h"
#include "track/pairing/shortlist.h"

/* A gap of so many rows is longer than a chamber. */
enum { LONG_GAP = 45 };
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

INLINE TrackEnd sector_track_end(const Context *ctx, const FittedSectorTracks *all, int32_t index, int32_t which) {
    return end_of(ctx, &all->tracks.at[index], &all->fits[index], which);
}

KERNEL key_inner_ends(const Context *ctx, const KeyInnerEnds *args, int32_t index) {
    const TrackEnd end = sector_track_end(ctx, &args->sector_tracks, index, INNER_END);
    const bool open = is_open(ctx, &end, INNER_END);
    args->out.keys[index] = time_key(open ? end.sector * BANDS + end.row / BAND_ROWS : NO_GROUP, end.time);
    args->out.order[index] = index;
}

KERNEL gather_inner_ends(const Context *ctx, const GatherInnerEnds *args, int32_t place) {
    args->ends[place] = sector_track_end(ctx, &args->sector_tracks, args->order[place], INNER_END);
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

/* The last row in which a partner may begin. A track gets no further out than the far side of its circle. Nor is a long
 * gap worth a search if the track, at its guessed time, would have left through the end plate. */
INLINE int32_t last_partner_row(const Context *ctx, const StoredState *state, const TrackEnd *end) {
    const float size = scalar_max(fabsf(end->curvature), LEAST_CURVATURE),
                radius = (end->curvature < 0.0f ? -1.0f : 1.0f) / size;
    const float centre_x = end->x - radius * end->heading_y, centre_y = end->y + radius * end->heading_x;
    const float farthest = (sqrtf(centre_x * centre_x + centre_y * centre_y) + 1.0f / size) * FAR_SIDE_MARGIN;
    const RowGeometry *rows = ctx->geometry->rows;
    int32_t row = min_int(end->row + 1 + gap_bridged_by(ctx, end), TPC_ROWS - 1);
    const float z = fmaf(end->tgl, rows[min_int(end->row + LONG_GAP, TPC_ROWS - 1)].x - state->x, state->param[P_Z]);
    if (fabsf(z) > ctx->drift_length) row = min_int(row, end->row + 1 + LONG_GAP);
    while (row > end->row + ANY_TRACK_GAP && rows[row].x > farthest) row--;
    return row;
}

INLINE int32_t cell_at(const CellLayout *layout, int32_t tick) {
    return max_int(min_int((tick - layout->first_time) >> layout->cell_shift, layout->cells - 1), 0);
}

/* Puts an inner end on the list, if it lies within the search and passes the cuts. */
INLINE void consider_end(const Context *ctx, const FindPartners *args, const TrackEnd *end, int32_t place,
                         int32_t last_row, Shortlist *list) {
    const TrackEnd *other = &args->ends[place];
    if (other->row > last_row) return;
    const Cut cut = first_failed_merge_cut(ctx, end, other);
    if (cut.failed == NO_CUT) consider(list, end_number(args->order[place], INNER_END), cut.value);
}

/* Considers the inner ends in one sector. The index and the outlines rule out nearly all before the cuts do. */
INLINE void search_sector(const Context *ctx, const FindPartners *args, const TrackEnd *end, int32_t sector,
                          float ticks_per_x, int32_t last_row, Shortlist *list) {
    const TpcMergeKind kind = merge_kind(end->sector, sector);
    const bool across = kind == TPC_MERGE_ACROSS_ELECTRODE;
    if (switch_against(ctx, kind) != NO_CUT) return;
    const RowGeometry *rows = ctx->geometry->rows;
    const int32_t first_row = max_int(end->row + 1 - SETTING(ctx, merge_overlap), end->far_row + 1);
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
                consider_end(ctx, args, end, begin + trailing_zeros(likely), last_row, list);
        }
    }
}

KERNEL find_partners(const Context *ctx, const FindPartners *args, int32_t item) {
    const int32_t index = args->by_rows[item];
    const StoredState *state = &args->sector_tracks.fits[index].outer;
    Shortlist list = empty_shortlist(SETTING(ctx, merge_mismatch));
    const TrackEnd end = sector_track_end(ctx, &args->sector_tracks, index, OUTER_END);
    if (is_open(ctx, &end, OUTER_END)) {
        const int32_t side = end.sector - end.sector % SECTORS_PER_SIDE;
        const float snp = state->param[P_SNP], per_csp = 1.0f / sqrtf(fmaf(-snp, snp, 1.0f));
        const float ticks_per_x = (side ? end.tgl : -end.tgl) * per_csp / ctx->drift_per_tick;
        const int32_t turn = fmaf(LOOK_AHEAD * snp, per_csp, state->param[P_Y]) > 0.0f ? 1 : SECTORS_PER_SIDE - 1;
        const bool may_cross = (side ? end.tgl : -end.tgl) > -FLAT_TGL;
        /* Beyond a long gap, it may be in the other neighbour instead, or in the one after the first. */
        const int32_t last_row = last_partner_row(ctx, state, &end),
                      sectors = last_row - end.row - 1 > LONG_GAP ? 4 : 2;
        for (int k = 0; k < sectors; k++) {
            const int32_t azimuth = (end.sector + turn * (k == 3 ? SECTORS_PER_SIDE - 1 : k)) % SECTORS_PER_SIDE;
            for (int across = 0; across <= may_cross; across++)
                search_sector(ctx, args, &end, azimuth + (across ? SECTORS_PER_SIDE - side : side), ticks_per_x,
                              last_row, &list);
        }
    }
    if (list.end[0] != NONE) DEBUG_ROW("partners", index, track_of_end(list.end[0]), list.mismatch[0]);
    args->out.counts[end_number(index, INNER_END)] = 0;
    store_shortlist(&args->out, end_number(index, OUTER_END), &list);
}

#endif
