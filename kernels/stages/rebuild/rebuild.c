/* See rebuild.h. */
#include "stages/rebuild/rebuild.h"

#include "stages/rebuild/kernels.h"
#include "track/claims/claims.h"
#include "track/order/order.h"

REBUILD_KERNELS(USE_KERNEL)

/* Rows that a track is expected to gain; the pool grows if they gain more. */
enum { ROWS_GAINED = 14 };

static Removal *take_removals(Chain *chain, int32_t count) {
    Removal *removals = NULL;
    if (wants(chain, TPC_WANT_HISTORY)) TAKE_FILLED(chain, removals, count, 0);
    return removals;
}

static TrackSet choose_hits_again(Chain *chain, const HitSet *hits, const TrackSet *merged, Removal *removals) {
    const int32_t *order = order_by_rows(chain, hits, merged);
    TrackWriter made = begin_tracks(chain, merged->count, merged->rows_used + (int64_t)merged->count * ROWS_GAINED);
    do {
        LAUNCH(chain, rebuild_tracks, merged->count, .old = source_of(hits, merged), .order = order, .made = made,
               .removals = removals);
    } while (!tracks_fitted(chain, &made));
    RELEASE(chain, order);
    return made.set;
}

static void note_candidates(Chain *chain, RebuiltTracks *rebuilt) {
    const TrackView tracks = VIEW_OF(rebuilt->tracks);
    int32_t *first_candidate;
    TAKE(chain, first_candidate, tracks.count + 1);
    LAUNCH(chain, count_candidates, tracks.count, .tracks = tracks, .counts = first_candidate);
    rebuilt->candidate_count = device_scan(chain->device, first_candidate, tracks.count);
    TAKE(chain, rebuilt->candidates, rebuilt->candidate_count);
    LAUNCH(chain, list_candidates, tracks.count, .tracks = tracks, .first_candidate = first_candidate,
           .candidates = rebuilt->candidates);
    RELEASE(chain, first_candidate);
}

static void settle_ambiguities(Chain *chain, HitSet *hits, TrackSet *tracks, Removal *removals) {
    /* The later rounds' bids lie below these. */
    const Bids bids = {rank_by_quality(chain, tracks), 1 + ROW_HIT_OTHERS * tracks->count};
    int32_t *highest_bid;
    TAKE_FILLED(chain, highest_bid, hits->count, 0);
    const int32_t *order = order_by_place(chain, hits, tracks);
    contest_hits(chain, hits, tracks, order, bids, ALL_PARTS, highest_bid);
    LAUNCH(chain, remove_clones, tracks->count, .bids = bids, .highest = highest_bid, .tracks = *tracks,
           .hits = hits->at, .removals = removals);
    LAUNCH(chain, settle_hits, tracks->count, .bids = bids, .highest = highest_bid, .tracks = *tracks, .hits = hits->at,
           .removals = removals);
    RELEASE(chain, order, highest_bid, bids.rank);
}

RebuiltTracks rebuild_tracks(Chain *chain, HitSet *hits, const TrackSet *merged) {
    RebuiltTracks rebuilt = {.removals = take_removals(chain, merged->count)};
    rebuilt.tracks = choose_hits_again(chain, hits, merged, rebuilt.removals);
    if (wants(chain, TPC_WANT_HISTORY)) note_candidates(chain, &rebuilt);
    settle_ambiguities(chain, hits, &rebuilt.tracks, rebuilt.removals);
    LAUNCH(chain, mark_candidates, rebuilt.candidate_count, .tracks = VIEW_OF(rebuilt.tracks),
           .cluster_of = hits->cluster_of, .candidates = rebuilt.candidates);
    return rebuilt;
}

RebuiltTracks keep_merged_tracks(Chain *chain, const TrackSet *merged) {
    RebuiltTracks kept = {.removals = take_removals(chain, merged->count)};
    reserve_tracks(chain, &kept.tracks, merged->count, merged->rows_used);
    device_copy(chain->device, kept.tracks.at, merged->at, (uint64_t)merged->count * sizeof(Track));
    device_copy(chain->device, kept.tracks.row_hits, merged->row_hits, (uint64_t)merged->rows_used * sizeof(RowHit));
    kept.tracks.count = merged->count;
    kept.tracks.rows_used = merged->rows_used;
    LAUNCH(chain, remove_short_tracks, merged->count, .tracks = kept.tracks.at, .removals = kept.removals);
    return kept;
}
