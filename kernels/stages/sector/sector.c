/* Seeds are followed in rounds, the longest chains first, and each round takes its hits out of the next, so that few
 * particles are followed twice. A second pass links the hits that are left, at steeper slopes and across
 * empty rows. */
#include "stages/sector/sector.h"

#include "track/claims/claims.h"
#include "track/order/order.h"

SECTOR_KERNELS(USE_KERNEL)

typedef struct {
    int32_t chain;     /* the fewest free hits of a chain; never below the setting seed_hits */
    int32_t won;       /* the fewest hits that its track must win; never below sector_track_hits */
    int32_t pivot_row; /* that the chain must cross, or NONE: a particle has one such chain at most */
    int32_t rows;      /* that a tracklet is expected to span; the pool grows if they span more */
} Round;

/* The pivots go inward from the second outer chamber, where hits are sparse, to the middle of the inner one. */
static const Round FIRST_PASS[] = {{6, 20, 100, TPC_ROWS}, {6, 20, 70, 130}, {6, 16, 35, 110}, {9, 12, NONE, 90}};
static const Round SECOND_PASS[] = {{8, 8, NONE, 80}, {0, 0, NONE, 45}};

/* A team that lists chains gets about so many hits. */
enum { HITS_PER_TEAM = 256 };
/* Room for sector tracks is first taken for this mean number of hits each. */
enum { EXPECTED_HITS = 64 };

/* The state of the search, from round to round. */
typedef struct {
    HitSet *hits;
    int32_t *highest_bid; /* per hit; each round's bids lie above all earlier ones, so it needs no clearing */
    int32_t bid_base;
    SectorTracks found;
} Search;

/* ---- links ---- */

static HitLinks take_links(Chain *chain, int32_t hit_count) {
    HitLinks links = {.hit_count = hit_count, .chain_count = take_counter(chain)};
    TAKE(chain, links.up, hit_count);
    TAKE(chain, links.down, hit_count);
    TAKE(chain, links.chains, hit_count / chain->context.settings.seed_hits);
    return links;
}

static void link_at_slopes(Chain *chain, HitIndex hits, LinkedHits on, const Planes *planes, HitLinks *links) {
    const TpcSettings *settings = &chain->context.settings;
    const float steepness = on == ON_SPARE_HITS ? settings->link_steep_factor : 1;
    const float slope_y = steepness * settings->link_slope_y, slope_z = steepness * settings->link_slope_z;
    if (on == ON_ALL_HITS)
        LAUNCH_PLANES(chain, link_hits, planes, .hits = hits, .max_slope_y = slope_y, .max_slope_z = slope_z,
                      .up = links->up, .down = links->down);
    else
        LAUNCH_PLANES(chain, link_spare_hits, planes, .hits = hits, .max_slope_y = slope_y, .max_slope_z = slope_z,
                      .up = links->up, .down = links->down);
    LAUNCH_PLANES(chain, keep_mutual_links, planes, .down = links->down, .up = links->up);
    const int32_t teams = 1 + planes->all_items / (TPC_PLANES * HITS_PER_TEAM);
    LAUNCH(chain, find_chains, (planes->end - planes->first) * teams, .plane_start = planes->start,
           .first_plane = planes->first, .teams_per_plane = teams, .up = links->up, .down = links->down,
           .chains = links->chains, .chain_count = links->chain_count);
}

HitLinks begin_links(Chain *chain, const HitSet *hits) { return take_links(chain, hits->count); }

void link_neighbours(Chain *chain, const HitSet *hits, const Planes *part, HitLinks *links) {
    link_at_slopes(chain, index_of(hits), ON_ALL_HITS, part, links);
}

/* Links the hits that are not taken. `origin` gets each one's index among all hits. */
static HitLinks link_leftovers(Chain *chain, const HitSet *hits, int32_t **origin) {
    int32_t *spare_before, *spare_cell_start, *spare_plane_start;
    Hit *spare_hits;
    TAKE(chain, spare_before, hits->count + 1);
    LAUNCH(chain, mark_spare_hits, hits->count, .hits = hits->at, .is_spare = spare_before);
    const int32_t count = device_scan(chain->device, spare_before, hits->count), cells = cell_entries(&hits->layout);
    TAKE(chain, *origin, count);
    TAKE(chain, spare_hits, count + HIT_PADDING);
    TAKE(chain, spare_cell_start, cells);
    TAKE_FILLED(chain, spare_plane_start, TPC_PLANES + 1, 0);
    LAUNCH(chain, copy_spare_hits, hits->count, .hits = hits->at, .spare_before = spare_before,
           .spare_hits = spare_hits, .origin = *origin);
    LAUNCH(chain, index_spare_hits, cells, .hits = index_of(hits), .spare_before = spare_before,
           .cell_start = spare_cell_start, .plane_start = spare_plane_start);
    RELEASE(chain, spare_before);

    HitLinks links = take_links(chain, count);
    const Planes planes = {spare_plane_start, 0, TPC_PLANES, count, hits->planes.widest_share};
    link_at_slopes(chain, (HitIndex){spare_hits, spare_cell_start, hits->layout}, ON_SPARE_HITS, &planes, &links);
    RELEASE(chain, spare_hits, spare_cell_start, spare_plane_start, links.down);
    return links;
}

/* ---- rounds ---- */

typedef struct {
    Seed *at;
    int32_t *order;
    int32_t count;
} SeedList;

static SeedList pick_round(Chain *chain, const HitSet *hits, Links links, LinkChain *chains, int32_t chain_count,
                           const Round *round) {
    const int32_t min_chain = max_int(round->chain, chain->context.settings.seed_hits);
    const int32_t most = min_int(chain_count, hits->count / min_chain);
    SeedList seeds;
    TAKE(chain, seeds.at, most);
    const SortPairs sort = take_sort_pairs(chain, most);
    Counter *count = take_counter(chain);
    LAUNCH(chain, pick_seeds, chain_count, .hits = hits->at, .links = links, .min_chain = min_chain,
           .pivot_row = round->pivot_row, .chains = chains, .seeds = seeds.at, .sort = sort, .seed_count = count);
    seeds.count = (int32_t)read_counter(chain, count);
    seeds.order = sorted_order(chain, sort, seeds.count, SEED_KEY_BITS);
    return seeds;
}

static void add_seeds_to_history(Chain *chain, const SeedList *seeds, Links links, TrackSet *history) {
    Counter *rows = take_counter(chain);
    LAUNCH(chain, count_seed_rows, seeds->count, .seeds = seeds->at, .rows = rows);
    const TrackWriter made = append_tracks(chain, history, seeds->count, read_counter(chain, rows));
    LAUNCH(chain, record_seeds, seeds->count, .seeds = seeds->at, .order = seeds->order, .links = links, .made = made);
    RELEASE(chain, made.new_rows);
}

static TrackSet follow_round(Chain *chain, const HitSet *hits, const SeedList *seeds, int32_t min_rows,
                             int64_t expected_rows) {
    TrackWriter made = begin_tracks(chain, seeds->count, seeds->count * expected_rows);
    do {
        LAUNCH(chain, follow_seeds, seeds->count, .hits = index_of(hits), .seeds = seeds->at, .order = seeds->order,
               .min_rows = min_rows, .made = made);
    } while (!tracks_fitted(chain, &made));
    return made.set;
}

/* Adds the tracklets that win enough hits to the sector tracks. */
static void select_round(Chain *chain, TrackSet *tracklets, int32_t min_won, Search *search) {
    const int32_t count = tracklets->count;
    const Bids bids = {rank_by_quality(chain, tracklets), search->bid_base};
    int32_t *order = order_by_place(chain, search->hits, tracklets), *kept_before, *places;
    contest_hits(chain, search->hits, tracklets, order, bids, FREE_PARTS_ONLY, search->highest_bid);
    search->bid_base += count;

    TAKE(chain, kept_before, count + 1);
    TAKE(chain, places, count);
    Counter *rows = take_counter(chain);
    LAUNCH(chain, judge_tracklets, count, .row_hits = tracklets->row_hits, .min_won = min_won,
           .tracklets = tracklets->at, .kept = kept_before, .places = places, .rows = rows);
    const int32_t kept = device_scan(chain->device, kept_before, count);
    const TrackWriter made = append_tracks(chain, &search->found.pieces, kept, read_counter(chain, rows));
    LAUNCH(chain, keep_tracklets, count, .tracklets = VIEW_OF(*tracklets), .order = order, .kept_before = kept_before,
           .places = places, .hits = search->hits->at, .found = made.set);
    RELEASE(chain, made.new_rows, kept_before, places, order, bids.rank);
}

/* Runs the rounds on one set of links, and releases those. */
static void run_rounds(Chain *chain, HitLinks *taken, Links links, const Round *rounds, size_t count, Search *search) {
    const HitSet *hits = search->hits;
    const bool history = wants(chain, TPC_WANT_HISTORY);
    const int32_t chains = (int32_t)read_counter(chain, taken->chain_count);
    if (history)
        LAUNCH(chain, record_links, taken->hit_count, .links = links, .cluster_of = hits->cluster_of,
               .cluster_link = search->found.cluster_link);
    for (const Round *round = rounds; round < rounds + count; round++) {
        const int32_t min_won = max_int(round->won, chain->context.settings.sector_track_hits);
        const SeedList seeds = pick_round(chain, hits, links, taken->chains, chains, round);
        if (history) add_seeds_to_history(chain, &seeds, links, &search->found.seeds);
        TrackSet tracklets = follow_round(chain, hits, &seeds, min_won, round->rows);
        RELEASE(chain, seeds.at, seeds.order);
        select_round(chain, &tracklets, min_won, search);
        release_tracks(chain, &tracklets);
    }
    RELEASE(chain, taken->chains, taken->up);
    *taken = (HitLinks){0};
}

SectorTracks find_sector_tracks(Chain *chain, HitSet *hits, HitLinks *links) {
    Search search = {.hits = hits, .bid_base = 1};
    RELEASE(chain, links->down);
    TAKE_FILLED(chain, search.highest_bid, hits->count, 0);
    reserve_tracks(chain, &search.found.pieces, hits->count / EXPECTED_HITS, hits->count);
    if (wants(chain, TPC_WANT_HISTORY)) TAKE_FILLED(chain, search.found.cluster_link, hits->count, ALL_NONE);
    run_rounds(chain, links, (Links){.up = links->up, .on = ON_ALL_HITS}, FIRST_PASS, sizeof FIRST_PASS / sizeof(Round),
               &search);
    if (chain->context.settings.link_steep_factor > 0) {
        int32_t *origin;
        HitLinks steep = link_leftovers(chain, hits, &origin);
        run_rounds(chain, &steep, (Links){steep.up, ON_SPARE_HITS, origin, hits->planes.start}, SECOND_PASS,
                   sizeof SECOND_PASS / sizeof(Round), &search);
        RELEASE(chain, origin);
    }
    RELEASE(chain, search.highest_bid);
    return search.found;
}
