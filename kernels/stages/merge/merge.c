/* See merge.h. */
#include "stages/merge/merge.h"

#include "stages/merge/kernels.h"
#include "track/order/order.h"

MERGE_KERNELS(USE_KERNEL)

PieceFits fit_pieces(Chain *chain, const HitSet *hits, TrackSet *pieces) {
    TrackFit *piece_fits;
    TAKE_FILLED(chain, piece_fits, pieces->count, 0);
    const int32_t *order = order_by_rows(chain, hits, pieces);
    LAUNCH(chain, fit_sector_tracks, pieces->count, .source = source_of(hits, pieces), .order = order,
           .ends = wants(chain, TPC_WANT_STAGES) ? ALL_ENDS : OPEN_ENDS, .tracks = pieces->at, .fits = piece_fits);
    return (PieceFits){piece_fits, order};
}

/* A cell of the inner ends' index is as long as two to this power of the hits'. */
enum { COARSER_CELLS = 3 };

static PairList find_candidates(Chain *chain, const CellLayout *of_hits, FittedPieces pieces, const int32_t *by_rows) {
    const CellLayout layout = {of_hits->first_time, of_hits->cell_shift + COARSER_CELLS,
                               (of_hits->cells >> COARSER_CELLS) + 1};
    const int32_t count = pieces.tracks.count;
    const SortPairs inner = take_sort_pairs(chain, count);
    LAUNCH(chain, key_inner_ends, count, .pieces = pieces, .out = inner);
    device_sort(chain->device, inner.keys, inner.order, count, TIME_KEY_BITS);
    TrackEnd *ends;
    EndOutline *outlines;
    int32_t *end_cell_start;
    TAKE(chain, ends, count);
    TAKE(chain, outlines, count);
    TAKE(chain, end_cell_start, END_GROUPS * (layout.cells + 1));
    LAUNCH(chain, gather_inner_ends, count, .pieces = pieces, .order = inner.order, .ends = ends, .outlines = outlines);
    LAUNCH(chain, index_inner_ends, END_GROUPS * (layout.cells + 1), .inner = {inner.keys, inner.order, count},
           .layout = layout, .cell_start = end_cell_start);
    const Shortlists shortlists = take_shortlists(chain, count);
    LAUNCH(chain, find_partners, count, .pieces = pieces, .by_rows = by_rows, .order = inner.order, .ends = ends,
           .outlines = outlines, .layout = layout, .cell_start = end_cell_start, .out = shortlists);
    RELEASE(chain, inner.keys, inner.order, ends, outlines, end_cell_start);
    return list_candidate_pairs(chain, shortlists, count);
}

static void collect(Chain *chain, const HitSet *hits, TrackSet *pieces, LinkedPieces linked, MergedTracks *merged) {
    const int32_t *order = order_by_place(chain, hits, pieces);
    int32_t *firsts_before;
    TAKE(chain, firsts_before, pieces->count + 1);
    Counter *counter = take_counter(chain);
    LAUNCH(chain, mark_first_pieces, pieces->count, .linked = linked, .order = order, .is_first = firsts_before,
           .joined = counter);
    const int32_t tracks = device_scan(chain->device, firsts_before, pieces->count);
    const int64_t counted = read_counter(chain, counter), joined = counted >> JOINED_TRACKS_SHIFT;

    merged->tracks =
        (TrackSet){.row_hits = pieces->row_hits, .rows_used = pieces->rows_used, .row_capacity = pieces->row_capacity};
    const TrackWriter made = append_tracks(chain, &merged->tracks, tracks, counted - (joined << JOINED_TRACKS_SHIFT));
    linked.pieces.row_hits = pieces->row_hits = merged->tracks.row_hits;
    CollectTracks args = {.linked = linked,
                          .order = order,
                          .firsts_before = firsts_before,
                          .made = made,
                          .joined_count = take_counter(chain)};
    TAKE(chain, args.joined, joined);
    args.collected_of = TAKE(chain, merged->collected_of, pieces->count);
    LAUNCH_WITH(chain, collect_tracks, pieces->count, args);
    LAUNCH_WITH(chain, join_rows, joined, args);
    RELEASE(chain, order, firsts_before, args.joined);
}

MergedTracks merge_tracks(Chain *chain, const HitSet *hits, TrackSet *pieces, const PieceFits *fits) {
    const FittedPieces fitted = {VIEW_OF(*pieces), fits->at};
    MergedTracks merged = {.pairs = find_candidates(chain, &hits->layout, fitted, fits->order)};
    int32_t *pair_time0;
    TAKE(chain, pair_time0, merged.pairs.count);
    LAUNCH(chain, judge_pairs, merged.pairs.count, .pieces = fitted, .pairs = merged.pairs.at,
           .pair_time0 = pair_time0);
    const PairLinks links = choose_pairs(chain, &merged.pairs, pieces->count, ONE_PAIR_EACH_WAY);
    collect(chain, hits, pieces,
            (LinkedPieces){fitted.tracks, links.paths, links.next_pair, pair_time0, merged.pairs.at}, &merged);
    RELEASE(chain, pair_time0);
    release_links(chain, &links);
    return merged;
}
