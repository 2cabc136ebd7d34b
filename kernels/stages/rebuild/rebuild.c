/* See rebuild.h. */
#include "stages/rebuild/rebuild.h"

#include "stages/rebuild/kernels.h"
#include "track/claims/claims.h"
#include "track/order/order.h"

REBUILD_KERNELS(USE_KERNEL)

static Removal *take_removals(Chain *chain, int32_t count) {
    Removal *removals = NULL;
    if (wants(chain, TPC_WANT_HISTORY)) TAKE_FILLED(chain, removals, count, 0);
    return removals;
}

static TrackSet search_again(Chain *chain, const HitSet *hits, const TrackSet *merged) {
    const int32_t *order = order_by_rows(chain, hits, merged);
    SearchStart *starts;
    const FollowStarts following = begin_following(chain, index_of(hits), merged->count, 1, &starts);
    LAUNCH(chain, start_rebuild, merged->count, .old = source_of(hits, merged), .order = order, .starts = starts,
           .tracks = following.made.at);
    LAUNCH_WITH(chain, rebuild_tracks, lanes_for(&following.queue), following);
    RELEASE(chain, order);
    return end_following(chain, &following);
}

static TrackSet choose_hits_again(Chain *chain, const HitSet *hits, const TrackSet *merged, Removal *removals) {
    TrackSet found = search_again(chain, hits, merged), made = {.count = merged->count, .capacity = merged->count};
    uint8_t *keeps_old;
    int32_t *rows_before;
    TAKE(chain, made.at, made.count);
    TAKE(chain, keeps_old, made.count);
    TAKE(chain, rows_before, made.count + 1);
    LAUNCH(chain, compare_hits, made.count, .old = VIEW_OF(*merged), .found = VIEW_OF(found), .tracks = made.at,
           .keeps_old = keeps_old, .rows = rows_before, .removals = removals);
    made.rows_used = made.row_capacity = device_scan(chain->device, rows_before, made.count);
    TAKE(chain, made.row_hits, made.rows_used);
    LAUNCH(chain, adopt_hits, made.count, .old = VIEW_OF(*merged), .found = VIEW_OF(found), .keeps_old = keeps_old,
           .rows_before = rows_before, .made = made);
    RELEASE(chain, keeps_old, rows_before);
    release_tracks(chain, &found);
    return made;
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
    int32_t *highest_bid;
    TAKE_FILLED(chain, highest_bid, hits->count, 0);
    /* The later rounds' bids lie below these. */
    const Contest contest = contest_hits(chain, tracks, 1 + ROW_HIT_OTHERS * tracks->count, highest_bid);
    const SettleHits args = {contest.bids, highest_bid, contest.claims, *tracks, hits->at, removals};
    LAUNCH_WITH(chain, remove_clones, tracks->count, args);
    LAUNCH_WITH(chain, settle_hits, tracks->count, args);
    RELEASE(chain, highest_bid);
    release_contest(chain, &contest);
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
