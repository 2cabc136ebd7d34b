/* See rebuild.h. */
#include "stages/rebuild/rebuild.h"

#include "stages/rebuild/kernels.h"
#include "track/claims/claims.h"
#include "track/order/order.h"

REBUILD_KERNELS(USE_KERNEL)

static Removal *take_removals(Run *run, int32_t count) {
    Removal *removals;
    TAKE_FILLED(run, removals, count, 0);
    return removals;
}

static TrackSet search_again(Run *run, const HitSet *hits, const TrackSet *merged) {
    OWN_SCRATCH(run);
    const int32_t *order = order_by_rows(run, hits, merged);
    SearchStart *starts;
    const FollowStarts following = begin_following(run, index_of(hits), merged->count, 1, &starts);
    LAUNCH(run, start_rebuild, merged->count, .old = source_of(hits, merged), .order = order, .starts = starts,
           .tracks = following.made.at);
    LAUNCH_WITH(run, rebuild_tracks, lanes_for(&following.queue), following);
    return following.made;
}

Legs choose_hits_again(Run *run, const HitSet *hits, const TrackSet *merged) {
    STAGE(run, "rebuild");
    Removal *removals = take_removals(run, merged->count);
    TrackSet found = search_again(run, hits, merged), made = {.count = merged->count, .capacity = merged->count};
    uint8_t *keeps_old;
    int32_t *rows_before;
    TAKE(run, made.at, made.count);
    SCRATCH(run, keeps_old, made.count);
    SCRATCH(run, rows_before, made.count + 1);
    LAUNCH(run, compare_hits, made.count, .old = VIEW_OF(*merged), .found = VIEW_OF(found), .tracks = made.at,
           .keeps_old = keeps_old, .rows = rows_before, .removals = removals);
    made.rows_used = made.row_capacity = device_scan(run->device, rows_before, made.count);
    TAKE(run, made.row_hits, made.rows_used);
    LAUNCH(run, adopt_hits, made.count, .old = VIEW_OF(*merged), .found = VIEW_OF(found), .keeps_old = keeps_old,
           .rows_before = rows_before, .made = made);

    release_tracks(run, &found);
    return (Legs){made, removals};
}

void settle_ambiguities(Run *run, HitSet *hits, Legs *legs) {
    STAGE(run, "rebuild");
    TrackSet *tracks = &legs->tracks;
    int32_t *highest_bid;
    SCRATCH_FILLED(run, highest_bid, hits->count, 0);
    /* The later rounds' bids lie below these. */
    const Contest contest = contest_hits(run, tracks, 1 + ROW_HIT_OTHERS * tracks->count, highest_bid);
    const SettleHits args = {contest.bids, highest_bid, contest.claims, *tracks, hits->at, legs->removals};
    LAUNCH_WITH(run, remove_clones, tracks->count, args);
    LAUNCH_WITH(run, settle_hits, tracks->count, args);
}

Legs keep_merged_tracks(Run *run, const TrackSet *merged) {
    STAGE(run, "rebuild");
    Legs kept = {.removals = take_removals(run, merged->count)};
    reserve_tracks(run, &kept.tracks, merged->count, merged->rows_used);
    device_copy(run->device, kept.tracks.at, merged->at, (uint64_t)merged->count * sizeof(Track));
    device_copy(run->device, kept.tracks.row_hits, merged->row_hits, (uint64_t)merged->rows_used * sizeof(RowHit));
    kept.tracks.count = merged->count;
    kept.tracks.rows_used = merged->rows_used;
    LAUNCH(run, remove_short_tracks, merged->count, .tracks = kept.tracks.at, .removals = kept.removals);
    return kept;
}
