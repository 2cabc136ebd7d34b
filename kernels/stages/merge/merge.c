/* See merge.h. */
#include "stages/merge/merge.h"

#include "stages/merge/kernels.h"
#include "track/order/order.h"

MERGE_KERNELS(USE_KERNEL)

TrackFit *fit_pieces(Chain *chain, const HitSet *hits, TrackSet *pieces) {
    TrackFit *piece_fits;
    TAKE_FILLED(chain, piece_fits, pieces->count, 0);
    const int32_t *order = order_by_rows(chain, hits, pieces);
    LAUNCH(chain, fit_sector_tracks, pieces->count, .source = source_of(hits, pieces), .order = order,
           .ends = wants(chain, TPC_WANT_STAGES) ? ALL_ENDS : OPEN_ENDS, .tracks = pieces->at, .fits = piece_fits);
    RELEASE(chain, order);
    return piece_fits;
}

static PairList find_candidates(Chain *chain, FittedPieces pieces) {
    const int32_t count = pieces.tracks.count;
    const SortPairs inner = take_sort_pairs(chain, count);
    LAUNCH(chain, key_inner_ends, count, .pieces = pieces, .out = inner);
    device_sort(chain->device, inner.keys, inner.order, count, TIME_KEY_BITS);
    TrackEnd *ends;
    float *inner_tgl;
    TAKE(chain, ends, count);
    TAKE(chain, inner_tgl, count);
    LAUNCH(chain, gather_inner_ends, count, .pieces = pieces, .order = inner.order, .ends = ends,
           .inner_tgl = inner_tgl);
    const Shortlists shortlists = take_shortlists(chain, count);
    LAUNCH(chain, find_partners, count, .pieces = pieces, .inner = {inner.keys, inner.order, count}, .ends = ends,
           .inner_tgl = inner_tgl, .out = shortlists);
    RELEASE(chain, inner.keys, inner.order, ends, inner_tgl);
    return list_candidate_pairs(chain, shortlists, count);
}

static void collect(Chain *chain, const TrackSet *pieces, LinkedPieces linked, MergedTracks *merged) {
    int32_t *firsts_before;
    TAKE(chain, firsts_before, pieces->count + 1);
    Counter *joined_rows = take_counter(chain);
    LAUNCH(chain, mark_first_pieces, pieces->count, .linked = linked, .is_first = firsts_before, .rows = joined_rows);
    const int32_t tracks = device_scan(chain->device, firsts_before, pieces->count);
    const int64_t rows = read_counter(chain, joined_rows);

    reserve_tracks(chain, &merged->tracks, tracks, pieces->rows_used + rows);
    device_copy(chain->device, merged->tracks.row_hits, pieces->row_hits, (uint64_t)pieces->rows_used * sizeof(RowHit));
    merged->tracks.rows_used = pieces->rows_used;
    const TrackWriter made = append_tracks(chain, &merged->tracks, tracks, rows);
    TAKE(chain, merged->collected_of, pieces->count);
    LAUNCH(chain, collect_tracks, pieces->count, .linked = linked, .firsts_before = firsts_before, .made = made,
           .collected_of = merged->collected_of);
    RELEASE(chain, firsts_before, made.new_rows);
}

MergedTracks merge_tracks(Chain *chain, const TrackSet *pieces, const TrackFit *fits) {
    const FittedPieces fitted = {VIEW_OF(*pieces), fits};
    MergedTracks merged = {.pairs = find_candidates(chain, fitted)};
    int32_t *pair_time0;
    TAKE(chain, pair_time0, merged.pairs.count);
    LAUNCH(chain, judge_pairs, merged.pairs.count, .pieces = fitted, .pairs = merged.pairs.at,
           .pair_time0 = pair_time0);
    const PairLinks links = choose_pairs(chain, &merged.pairs, pieces->count, ONE_PAIR_EACH_WAY);
    collect(chain, pieces, (LinkedPieces){fitted.tracks, links.paths, links.next_pair, pair_time0, merged.pairs.at},
            &merged);
    RELEASE(chain, pair_time0);
    release_links(chain, &links);
    return merged;
}
