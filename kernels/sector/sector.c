/* Stage 2: from hits to sector tracks.
 *
 * Seeds are followed in rounds, the longest chains first, and each round takes its hits out of the next, so that few
 * particles are followed twice. A second pass links the hits that are left, at steeper slopes. */
#include "stage.h"

/* The fewest free hits of a chain, and the fewest hits that its track must win. 0 stands for the setting. */
typedef struct {
    int32_t chain, won;
} Round;

static const Round FIRST_PASS[] = {{32, 24}, {14, 16}, {7, 12}, {0, 10}};
static const Round SECOND_PASS[] = {{8, 8}, {0, 0}};

/* Rows that a tracklet is expected to span; the pool grows if they span more. */
enum { ROWS_PER_SEED = 24, ROWS_PER_CHAIN_HIT = 4 };

typedef struct {
    GrowingSet tracks, seeds;
} Found;

/* The hits that the links run on. */
typedef struct {
    Hit *hits;
    int32_t *cell_start;
    const int32_t *plane_start;
    int32_t count;
} HitSet;

static HitSet swap_hits(Work *w, HitSet other) {
    const HitSet old = {w->hits, w->cell_start, w->plane_start, w->hit_count};
    w->hits = other.hits, w->cell_start = other.cell_start, w->plane_start = other.plane_start,
    w->hit_count = other.count;
    return old;
}

/* Leaves `link_up` and `chains`, and returns the number of chains. */
static int32_t link_into_chains(Chain *chain, float steepness) {
    Work *w = &chain->work;
    w->max_slope_y = steepness * w->settings.link_slope_y, w->max_slope_z = steepness * w->settings.link_slope_z;
    TAKE(chain, link_up, w->hit_count);
    TAKE(chain, chains, w->hit_count / w->settings.seed_hits);
    TAKE(chain, link_down, w->hit_count);
    clear_counters(chain);
    LAUNCH(chain, link_hits, w->hit_count);
    LAUNCH(chain, keep_mutual_links, w->hit_count);
    LAUNCH(chain, find_chains, w->hit_count);
    if (wants_history(chain)) LAUNCH(chain, record_links, w->hit_count);
    RELEASE(chain, link_down);
    return read_counters(chain).appended;
}

/* Leaves the round's tracklets in `tracks`. */
static void follow_round(Chain *chain, int32_t chains, Found *found) {
    Work *w = &chain->work;
    const int32_t most = min_int(chains, w->hit_count / w->min_chain);
    TAKE(chain, seeds, most);
    TAKE(chain, keys, most);
    TAKE(chain, order, most);
    clear_counters(chain);
    LAUNCH(chain, pick_seeds, chains);
    const Counters picked = read_counters(chain);
    const int32_t seeds = picked.appended;
    device_sort(chain->device, w->keys, w->order, seeds, SEED_KEY_BITS);
    RELEASE(chain, keys);
    if (wants_history(chain))
        append_tracks(chain, &found->seeds, KERNEL_record_seeds, seeds, seeds, (int64_t)picked.slots);
    const int64_t rows = min_int(ROWS_PER_SEED + ROWS_PER_CHAIN_HIT * w->min_chain, TPC_ROWS);
    w->tracks = make_tracks(chain, KERNEL_follow_seeds, seeds, seeds, seeds * rows);
    RELEASE(chain, seeds);
    RELEASE(chain, order);
}

static void select_round(Chain *chain, Found *found) {
    Work *w = &chain->work;
    const int32_t tracklets = w->tracks.count;
    rank_by_quality(chain);
    TAKE(chain, offsets, tracklets + 1);
    clear_counters(chain);
    LAUNCH(chain, claim_hits, tracklets);
    LAUNCH(chain, judge_tracklets, tracklets);
    const int32_t kept = device_scan(chain->device, w->offsets, tracklets);
    append_tracks(chain, &found->tracks, KERNEL_keep_tracklets, tracklets, kept, (int64_t)read_counters(chain).slots);
    w->bid_base += tracklets;
    RELEASE(chain, offsets);
    RELEASE(chain, rank);
    release_tracks(chain, &w->tracks);
}

static void run_rounds(Chain *chain, int32_t chains, const Round *rounds, size_t count, Found *found) {
    Work *w = &chain->work;
    for (const Round *round = rounds; round < rounds + count; round++) {
        w->min_chain = max_int(round->chain, w->settings.seed_hits);
        w->min_won = max_int(round->won, w->settings.sector_track_hits);
        follow_round(chain, chains, found);
        select_round(chain, found);
    }
    RELEASE(chain, chains);
    RELEASE(chain, link_up);
}

/* Like link_into_chains, on the hits that are not taken. Leaves `origin` too. */
static int32_t link_spare_hits(Chain *chain) {
    Work *w = &chain->work;
    const int32_t cells = w->cells * TPC_PLANES;
    TAKE(chain, offsets, w->hit_count + 1);
    LAUNCH(chain, mark_spare_hits, w->hit_count);
    const int32_t spare = device_scan(chain->device, w->offsets, w->hit_count);
    TAKE(chain, origin, spare);
    TAKE(chain, spare_hits, spare + HIT_PADDING);
    TAKE(chain, spare_cell_start, cells + 1);
    TAKE(chain, spare_plane_start, TPC_PLANES + 1);
    LAUNCH(chain, copy_spare_hits, w->hit_count);
    LAUNCH(chain, index_spare_hits, cells + 1);
    RELEASE(chain, offsets);
    const HitSet all = swap_hits(w, (HitSet){w->spare_hits, w->spare_cell_start, w->spare_plane_start, spare});
    const int32_t chains = link_into_chains(chain, w->settings.link_steep_factor);
    swap_hits(w, all);
    RELEASE(chain, spare_hits);
    RELEASE(chain, spare_cell_start);
    RELEASE(chain, spare_plane_start);
    return chains;
}

void find_sector_tracks(Chain *chain) {
    Work *w = &chain->work;
    Found found = {0};
    w->all_hits = w->hits, w->bid_base = 1;
    TAKE_FILLED(chain, claims, w->hit_count, 0);
    reserve_tracks(chain, &found.tracks, w->hit_count / 64, w->hit_count);
    if (wants_history(chain)) TAKE_FILLED(chain, cluster_link, w->hit_count, ALL_NONE);
    run_rounds(chain, link_into_chains(chain, 1), FIRST_PASS, sizeof FIRST_PASS / sizeof(Round), &found);
    if (w->settings.link_steep_factor > 0)
        run_rounds(chain, link_spare_hits(chain), SECOND_PASS, sizeof SECOND_PASS / sizeof(Round), &found);
    RELEASE(chain, origin);
    RELEASE(chain, claims);
    w->all_hits = NULL;
    if (wants_history(chain)) {
        chain->result->history.link = EXPORT(chain, cluster_link, w->hit_count);
        w->tracks = found.seeds.set;
        chain->result->history.seeds = export_stage_tracks(chain);
        release_tracks(chain, &w->tracks);
    }
    w->tracks = found.tracks.set;
    w->tracks.slot_capacity = found.tracks.slots_used;
}
