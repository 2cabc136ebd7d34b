/* See merge.h. */
#include "stages/merge/merge.h"

#include "track/order/order.h"

MERGE_KERNELS(USE_KERNEL)

TrackFit *fit_ends(Run *run, const HitSet *hits, TrackSet *sector_tracks, const int32_t *order, EndsToFit ends) {
    TrackFit *end_fits;
    TAKE_FILLED(run, end_fits, sector_tracks->count, 0);
    LAUNCH(run, fit_sector_tracks, sector_tracks->count, .source = source_of(hits, sector_tracks), .order = order,
           .ends = ends, .tracks = sector_tracks->at, .fits = end_fits);
    return end_fits;
}

/* A cell of the inner ends' index is as long as two to this power of the hits'. */
enum { COARSER_CELLS = 3 };

static PairList find_candidates(Run *run, const CellLayout *of_hits, FittedSectorTracks sector_tracks,
                                const int32_t *by_rows) {
    OWN_SCRATCH(run);
    const CellLayout layout = {of_hits->first_time, of_hits->cell_shift + COARSER_CELLS,
                               (of_hits->cells >> COARSER_CELLS) + 1};
    const int32_t count = sector_tracks.tracks.count;
    const SortPairs inner = take_sort_pairs(run, count);
    LAUNCH(run, key_inner_ends, count, .sector_tracks = sector_tracks, .out = inner);
    device_sort(run->device, inner.keys, inner.order, count, TIME_KEY_BITS);
    TrackEnd *ends;
    EndOutline *outlines;
    int32_t *end_cell_start;
    SCRATCH(run, ends, count);
    SCRATCH(run, outlines, count);
    SCRATCH(run, end_cell_start, END_GROUPS * (layout.cells + 1));
    LAUNCH(run, gather_inner_ends, count, .sector_tracks = sector_tracks, .order = inner.order, .ends = ends,
           .outlines = outlines);
    LAUNCH(run, index_inner_ends, END_GROUPS * (layout.cells + 1), .inner = {inner.keys, inner.order, count},
           .layout = layout, .cell_start = end_cell_start);
    const Shortlists shortlists = take_shortlists(run, count);
    LAUNCH(run, find_partners, count, .sector_tracks = sector_tracks, .by_rows = by_rows, .order = inner.order,
           .ends = ends, .outlines = outlines, .layout = layout, .cell_start = end_cell_start, .out = shortlists);

    return list_candidate_pairs(run, shortlists, count);
}

static void collect(Run *run, TrackSet *sector_tracks, LinkedSectorTracks linked, MergedTracks *merged) {
    int32_t *firsts_before;
    SCRATCH(run, firsts_before, sector_tracks->count + 1);
    Counter *counter = take_counter(run);
    LAUNCH(run, mark_first_tracks, sector_tracks->count, .linked = linked, .is_first = firsts_before,
           .joined = counter);
    const int32_t tracks = device_scan(run->device, firsts_before, sector_tracks->count);
    const int64_t counted = read_counter(run, counter), joined = counted >> JOINED_TRACKS_SHIFT;

    merged->tracks = (TrackSet){.row_hits = sector_tracks->row_hits,
                                .rows_used = sector_tracks->rows_used,
                                .row_capacity = sector_tracks->row_capacity};
    const TrackWriter made = append_tracks(run, &merged->tracks, tracks, counted - (joined << JOINED_TRACKS_SHIFT));
    linked.sector_tracks.row_hits = sector_tracks->row_hits = merged->tracks.row_hits;
    CollectTracks args = {
        .linked = linked, .firsts_before = firsts_before, .made = made, .joined_count = take_counter(run)};
    SCRATCH(run, args.joined, joined);
    args.collected_of = TAKE(run, merged->collected_of, sector_tracks->count);
    LAUNCH_WITH(run, collect_tracks, sector_tracks->count, args);
    LAUNCH_WITH(run, join_rows, joined, args);
}

MergedTracks merge_tracks(Run *run, const HitSet *hits, TrackSet *sector_tracks) {
    STAGE(run, "merge");
    const int32_t *by_rows = order_by_rows(run, hits, sector_tracks);
    const FittedSectorTracks fitted = {VIEW_OF(*sector_tracks), fit_ends(run, hits, sector_tracks, by_rows, OPEN_ENDS)};
    MergedTracks merged = {.end_fits = fitted.fits, .pairs = find_candidates(run, &hits->layout, fitted, by_rows)};
    int32_t *pair_time0;
    SCRATCH(run, pair_time0, merged.pairs.count);
    LAUNCH(run, judge_pairs, merged.pairs.count, .sector_tracks = fitted, .pairs = merged.pairs.at,
           .pair_time0 = pair_time0);
    const Meetings meetings = choose_pairs(run, &merged.pairs, sector_tracks->count);
    collect(run, sector_tracks, (LinkedSectorTracks){fitted.tracks, meetings, pair_time0, merged.pairs.at}, &merged);

    return merged;
}
