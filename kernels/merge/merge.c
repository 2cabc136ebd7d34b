/* Stage 3: merges sector tracks into tracks and, after the last fit, joins the legs of loopers. */
#include <string.h>

#include "stage.h"

/* Adds pairs to the history, and releases them. */
static void record_pairs(Chain *chain, int32_t count) {
    TpcHistory *history = &chain->result->history;
    TpcMergePair *all = wants_stages(chain)
                            ? device_take_host(chain->device, history->pair_count + (uint64_t)count, sizeof *all)
                            : NULL;
    if (all) {
        if (history->pair_count) memcpy(all, history->pairs, history->pair_count * sizeof *all);
        device_download(chain->device, all + history->pair_count, chain->work.pairs, (uint64_t)count * sizeof *all);
        history->pairs = all, history->pair_count += (uint64_t)count;
    }
    RELEASE(chain, pairs);
}

static void validate(Chain *chain) {
    clear_counters(chain);
    LAUNCH(chain, validate_links, chain->work.tracks.count);
    if (read_counters(chain).faults)
        device_fail(chain->device, TPC_NO_RESOURCE, "internal error: merge links are one-sided or form a loop");
}

/* With `keys` and `order` sorted, pairs tracks up. Leaves `pairs`, `pair_time0`, `next`, `previous` and `next_pair`,
 * and returns the number of pairs. */
static int32_t link_pairs(Chain *chain, KernelId find, KernelId judge) {
    Work *w = &chain->work;
    const int32_t tracks = w->tracks.count;
    TAKE(chain, partners, (int64_t)tracks * PARTNERS);
    TAKE(chain, offsets, tracks + 1);
    device_launch(chain->device, find, w, tracks);
    const int32_t pairs = device_scan(chain->device, w->offsets, tracks);
    TAKE(chain, pairs, pairs);
    LAUNCH(chain, list_pairs, tracks);
    RELEASE(chain, keys);
    RELEASE(chain, order);
    RELEASE(chain, partners);
    RELEASE(chain, offsets);

    TAKE(chain, pair_time0, pairs);
    TAKE(chain, next_pair, tracks);
    TAKE_FILLED(chain, next, tracks, ALL_NONE);
    TAKE_FILLED(chain, previous, tracks, ALL_NONE);
    TAKE_FILLED(chain, best_pair, 2 * (int64_t)tracks, 0);
    device_launch(chain->device, judge, w, pairs);
    LAUNCH(chain, bid_for_partners, pairs);
    LAUNCH(chain, accept_pairs, pairs);
    RELEASE(chain, best_pair);
    if (w->settings.validate) validate(chain);
    return pairs;
}

static void collect(Chain *chain) {
    Work *w = &chain->work;
    const int32_t pieces = w->tracks.count;
    TAKE(chain, offsets, pieces + 1);
    if (wants_stages(chain)) TAKE(chain, collected_of, pieces);
    clear_counters(chain);
    LAUNCH(chain, mark_first_pieces, pieces);
    const int32_t tracks = device_scan(chain->device, w->offsets, pieces);
    const int64_t slots = (int64_t)read_counters(chain).slots;
    TrackSet collected = w->tracks;
    collected.at = NULL, collected.count = collected.capacity = 0;
    reserve_tracks(chain, &collected, tracks, collected.slots_used + slots);
    w->tracks.slots = collected.slots;
    append_tracks(chain, &collected, KERNEL_collect_tracks, pieces, tracks, slots);
    if (wants_stages(chain)) chain->result->history.collected_of = EXPORT(chain, collected_of, pieces);
    RELEASE(chain, offsets);
    RELEASE(chain, tracks.at);
    w->tracks = collected;
}

void merge_sector_tracks(Chain *chain) {
    Work *w = &chain->work;
    const int32_t pieces = w->tracks.count;
    TAKE_FILLED(chain, fits, pieces, 0);
    order_by_rows(chain);
    w->fit_closed_ends = wants_stages(chain);
    LAUNCH(chain, fit_sector_tracks, pieces);
    RELEASE(chain, order);
    if (wants_stages(chain)) chain->result->history.sector_tracks = export_stage_tracks(chain);

    TAKE(chain, ends, pieces);
    sort_by_keys(chain, KERNEL_key_inner_ends, PLACE_KEY_BITS);
    LAUNCH(chain, gather_inner_ends, pieces);
    const int32_t pairs = link_pairs(chain, KERNEL_find_partners, KERNEL_judge_pairs);
    RELEASE(chain, ends);
    RELEASE(chain, fits);

    collect(chain);
    record_pairs(chain, pairs);
    RELEASE(chain, pair_time0);
    RELEASE(chain, next_pair);
    RELEASE(chain, next);
    RELEASE(chain, previous);
    if (wants_stages(chain)) chain->result->history.collected = export_stage_tracks(chain);
}

/* Leaves `next` and `previous`, unless it is switched off. */
void join_looper_legs(Chain *chain) {
    Work *w = &chain->work;
    if (!w->settings.merge_loopers) return;
    TAKE(chain, turns, 2 * (int64_t)w->tracks.count);
    LAUNCH(chain, describe_turns, w->tracks.count);
    sort_by_keys(chain, KERNEL_key_turns, PLACE_KEY_BITS);
    record_pairs(chain, link_pairs(chain, KERNEL_find_next_legs, KERNEL_judge_legs));
    RELEASE(chain, turns);
    RELEASE(chain, pair_time0);
    RELEASE(chain, next_pair);
}
