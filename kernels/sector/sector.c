/* Stage 2: from hits to sector tracks.
 *
 * Seeds are followed in rounds, the longest chains first, and each round takes its hits out of the next, so that few
 * particles are followed twice. A second pass links the hits that are left, at steeper slopes. */
#include "stage.h"

/* The fewest free hits of a chain, and the fewest hits that its track must win; 0 stands for the setting. A particle
 * has one chain at most that crosses a pivot row. */
typedef struct {
    int32_t chain, won, pivot_row;
    int32_t rows; /* that a tracklet is expected to span; the pool grows if they span more */
} Round;

static const Round FIRST_PASS[] = {{14, 20, 72, TPC_ROWS}, {12, 16, 30, 130}, {12, 12, NONE, 120}, {7, 12, NONE, 90}};
static const Round SECOND_PASS[] = {{8, 8, NONE, 50}, {0, 0, NONE, 30}};

typedef struct {
    TrackSet tracks, seeds;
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

static void link_hits(Chain *chain, float steepness) {
    Work *w = &chain->work;
    w->max_slope_y = steepness * w->settings.link_slope_y, w->max_slope_z = steepness * w->settings.link_slope_z;
    LAUNCH(chain, link_hits, w->hit_count);
    LAUNCH(chain, keep_mutual_links, w->hit_count);
    LAUNCH(chain, find_chains, w->hit_count);
}

static void make_room_for_chains(Chain *chain) {
    TAKE(chain, chains, chain->work.hit_count / chain->work.settings.seed_hits);
}

void link_arrived_hits(Chain *chain) {
    device_stage(chain->device, "sector");
    if (chain->work.first_plane == 0) make_room_for_chains(chain);
    link_hits(chain, 1);
}

/* Leaves `link_up` and `chains`, and returns the number of chains. */
static int32_t finish_links(Chain *chain) {
    if (wants_history(chain)) LAUNCH(chain, record_links, chain->work.hit_count);
    RELEASE(chain, link_down);
    return read_counters(chain).appended;
}

/* Leaves the round's tracklets in `tracks`. */
static void follow_round(Chain *chain, int32_t chains, int64_t rows, Found *found) {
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
    w->tracks = make_tracks(chain, KERNEL_follow_seeds, seeds, seeds, seeds * rows);
    RELEASE(chain, seeds);
    RELEASE(chain, order);
}

static void select_round(Chain *chain, Found *found) {
    Work *w = &chain->work;
    const int32_t tracklets = w->tracks.count;
    rank_by_quality(chain);
    TAKE(chain, offsets, tracklets + 1);
    TAKE(chain, places, tracklets);
    order_by_place(chain);
    clear_counters(chain);
    LAUNCH(chain, claim_hits, tracklets);
    LAUNCH(chain, mark_losses, tracklets);
    LAUNCH(chain, judge_tracklets, tracklets);
    const int32_t kept = device_scan(chain->device, w->offsets, tracklets);
    append_tracks(chain, &found->tracks, KERNEL_keep_tracklets, tracklets, kept, (int64_t)read_counters(chain).slots);
    w->bid_base += tracklets;
    RELEASE(chain, offsets);
    RELEASE(chain, places);
    RELEASE(chain, order);
    RELEASE(chain, rank);
    release_tracks(chain, &w->tracks);
}

static void run_rounds(Chain *chain, int32_t chains, const Round *rounds, size_t count, Found *found) {
    Work *w = &chain->work;
    for (const Round *round = rounds; round < rounds + count; round++) {
        w->min_chain = max_int(round->chain, w->settings.seed_hits);
        w->min_won = max_int(round->won, w->settings.sector_track_hits);
        w->pivot_row = round->pivot_row;
        follow_round(chain, chains, round->rows, found);
        select_round(chain, found);
    }
    RELEASE(chain, chains);
    RELEASE(chain, link_up);
}

/* Links the hits that are not taken. Ends like finish_links, and leaves `origin` too. */
static int32_t link_spare_hits(Chain *chain) {
    Work *w = &chain->work;
    const int32_t cells = cell_entries(w);
    TAKE(chain, offsets, w->hit_count + 1);
    LAUNCH(chain, mark_spare_hits, w->hit_count);
    const int32_t spare = device_scan(chain->device, w->offsets, w->hit_count);
    TAKE(chain, origin, spare);
    TAKE(chain, spare_hits, spare + HIT_PADDING);
    TAKE(chain, spare_cell_start, cells);
    TAKE_FILLED(chain, spare_plane_start, TPC_PLANES + 1, 0);
    LAUNCH(chain, copy_spare_hits, w->hit_count);
    LAUNCH(chain, index_spare_hits, cells);
    RELEASE(chain, offsets);
    const HitSet all = swap_hits(w, (HitSet){w->spare_hits, w->spare_cell_start, w->spare_plane_start, spare});
    TAKE(chain, link_up, spare);
    TAKE(chain, link_down, spare);
    make_room_for_chains(chain);
    clear_counters(chain);
    link_hits(chain, w->settings.link_steep_factor);
    const int32_t chains = finish_links(chain);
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
    if (wants_history(chain)) TAKE_FILLED(chain, cluster_link, w->hit_count, ALL_NONE);
    const int32_t chains = finish_links(chain);
    TAKE_FILLED(chain, claims, w->hit_count, 0);
    reserve_tracks(chain, &found.tracks, w->hit_count / 64, w->hit_count);
    run_rounds(chain, chains, FIRST_PASS, sizeof FIRST_PASS / sizeof(Round), &found);
    if (w->settings.link_steep_factor > 0)
        run_rounds(chain, link_spare_hits(chain), SECOND_PASS, sizeof SECOND_PASS / sizeof(Round), &found);
    RELEASE(chain, origin);
    RELEASE(chain, claims);
    w->all_hits = NULL;
    if (wants_history(chain)) {
        chain->result->history.link = EXPORT(chain, cluster_link, w->hit_count);
        w->tracks = found.seeds;
        chain->result->history.seeds = export_stage_tracks(chain);
        release_tracks(chain, &w->tracks);
    }
    w->tracks = found.tracks;
}
