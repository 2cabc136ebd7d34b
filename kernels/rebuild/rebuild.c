/* Stage 4: chooses every track's hits again. The tracks as they were stay in `before`, to tell each hit's origin. */
#include "stage.h"

/* Rows that a track is expected to gain; the pool grows if they gain more. */
enum { ROWS_GAINED = 14 };

static int32_t list_candidates(Chain *chain) {
    Work *w = &chain->work;
    TAKE(chain, offsets, w->tracks.count + 1);
    LAUNCH(chain, list_candidates, w->tracks.count);
    const int32_t count = device_scan(chain->device, w->offsets, w->tracks.count);
    TAKE(chain, candidates, count);
    LAUNCH(chain, list_candidates, w->tracks.count);
    RELEASE(chain, offsets);
    return count;
}

static void settle_ambiguities(Chain *chain) {
    Work *w = &chain->work;
    const int32_t tracks = w->tracks.count;
    rank_by_quality(chain);
    w->bid_base = 1 + SLOT_OTHERS * tracks;
    TAKE_FILLED(chain, claims, w->hit_count, 0);
    order_by_place(chain);
    LAUNCH(chain, claim_hits, tracks);
    LAUNCH(chain, mark_losses, tracks);
    RELEASE(chain, order);
    LAUNCH(chain, remove_clones, tracks);
    LAUNCH(chain, settle_hits, tracks);
    RELEASE(chain, claims);
    RELEASE(chain, rank);
}

void rebuild_tracks_and_settle(Chain *chain) {
    Work *w = &chain->work;
    const int32_t tracks = w->tracks.count;
    if (!w->settings.rebuild) {
        LAUNCH(chain, remove_short_tracks, tracks);
        return;
    }
    order_by_rows(chain);
    const TrackSet rebuilt =
        make_tracks(chain, KERNEL_rebuild_tracks, tracks, tracks, w->tracks.slots_used + (int64_t)tracks * ROWS_GAINED);
    RELEASE(chain, order);
    w->before = w->tracks, w->tracks = rebuilt;

    const int32_t candidates = wants_history(chain) ? list_candidates(chain) : 0;
    settle_ambiguities(chain);
    if (!wants_history(chain)) return;
    LAUNCH(chain, mark_candidates, candidates);
    chain->result->history.candidates = EXPORT(chain, candidates, candidates);
    chain->result->history.candidate_count = (uint64_t)candidates;
}
