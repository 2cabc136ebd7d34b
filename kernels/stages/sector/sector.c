/* Seeds are followed in rounds, the longest chains first, and each round takes its hits out of the next, so that few
 * particles are followed twice. A second pass links the hits that are left, at steeper slopes and across empty rows.
 */
#include "stages/sector/sector.h"

#include "track/claims/claims.h"
#include "track/order/order.h"

SECTOR_KERNELS(USE_KERNEL)

typedef struct {
    int32_t run;       /* the fewest free hits of a chain; never below the setting seed_hits */
    int32_t won;       /* the fewest hits that its track must win; never below sector_track_hits */
    int32_t pivot_row; /* that the chain must cross, or NONE: a particle has one such chain at most */
} Round;

/* The pivots lie in the second outer chamber, where hits are sparse, and at the outer end of the inner one. More rounds
 * would follow fewer particles twice, but each costs a GPU the time of its longest track. */
static const Round FIRST_PASS[] = {{6, 20, 115}, {6, 20, 55}, {10, 12, NONE}};
static const Round SECOND_PASS[] = {{8, 8, NONE}, {0, 0, NONE}};

/* A team that lists chains or indexes spare hits gets about so many hits or cells. */
enum { ITEMS_PER_TEAM = 640 };
/* Listing chains takes as long as the walk along the longest. So with fewer hits, that waits for the last part. */
enum { HITS_LISTED_IN_PARTS = 1 << 22 };
/* Room for sector tracks is first taken for this mean number of hits each. Their pool gets a row for each hit, and this
 * fraction more, for the tracks that the merger adds. */
enum { EXPECTED_HITS = 64, JOINED_ROWS_DIVISOR = 16 };

/* ---- links ---- */

static HitLinks take_links(Run *run, int32_t hit_count) {
    HitLinks links = {.chains.used = take_counter(run)};
    TAKE(run, links.up, hit_count);
    TAKE(run, links.down, hit_count);
    TAKE(run, links.chains.at, hit_count / run->context.settings.seed_hits);
    TAKE(run, links.chains.hits, hit_count);
    return links;
}

static void link_at_slopes(Run *run, const PassHits *pass, const Planes *planes, HitLinks *links) {
    const HitIndex hits = pass->index;
    const TpcSettings *settings = &run->context.settings;
    const float steepness = pass->origins.on == ON_SPARE_HITS ? settings->link_steep_factor : 1;
    const float slope_y = steepness * settings->link_slope_y, slope_z = steepness * settings->link_slope_z;
    if (pass->origins.on == ON_ALL_HITS)
        LAUNCH_PLANES(run, link_hits, planes, .hits = hits, .max_slope_y = slope_y, .max_slope_z = slope_z,
                      .up = links->up, .down = links->down);
    else
        LAUNCH_PLANES(run, link_spare_hits, planes, .hits = hits, .max_slope_y = slope_y, .max_slope_z = slope_z,
                      .up = links->up, .down = links->down);
    LAUNCH_PLANES(run, keep_mutual_links, planes, .down = links->down, .up = links->up);
    LAUNCH_PLANES(run, mark_chain_starts, planes, .up = links->up, .down = links->down);
    links->linked_sectors = planes->end / TPC_ROWS;
}

/* Of the sectors that have been linked since the last call. */
static void find_new_chains(Run *run, const Planes *planes, HitLinks *links) {
    const int32_t teams = 1 + planes->all_items / (TPC_PLANES * ITEMS_PER_TEAM);
    LAUNCH(run, find_chains, (links->linked_sectors - links->listed_sectors) * SLICES_PER_SECTOR * teams,
           .plane_start = planes->start, .first_sector = links->listed_sectors, .teams_per_slice = teams,
           .up = links->up, .marks = links->down, .chains = links->chains);
    links->listed_sectors = links->linked_sectors;
}

SectorSearch begin_sector_search(Run *run, const HitSet *hits) {
    const PassHits all = {index_of(hits), hits->tags, hits->planes, {ON_ALL_HITS, NULL}};
    return (SectorSearch){.hits = *hits, .pass = all, .links = take_links(run, hits->count), .bid_base = 1};
}

void link_neighbours(Run *run, const Planes *part, SectorSearch *search) {
    link_at_slopes(run, &search->pass, part, &search->links);
    if (part->all_items >= HITS_LISTED_IN_PARTS) find_new_chains(run, part, &search->links);
}

/* Releases all of the links but their chains. */
static void end_links(Run *run, SectorSearch *search) {
    HitLinks *links = &search->links;
    find_new_chains(run, &search->pass.planes, links);
    if (wants(run, TPC_WANT_HISTORY))
        LAUNCH(run, record_links, search->pass.planes.all_items, .origins = search->pass.origins, .up = links->up,
               .cluster_of = search->hits.cluster_of, .cluster_link = search->found.cluster_link);
    RELEASE(run, links->up, links->down);
}

/* The hits that are not taken. Side by side, they are quicker to link and to search. */
static PassHits copy_leftovers(Run *run, const HitSet *hits) {
    const int32_t groups = hits->count / GROUP_HITS + 1, teams = 1 + hits->layout.cells / ITEMS_PER_TEAM;
    uint32_t *spare_bits;
    int32_t *spare_before, *spare_cell_start, *spare_plane_start, *origin;
    Hit *spare_hits;
    TAKE(run, spare_bits, groups);
    TAKE(run, spare_before, groups + 1);
    LAUNCH(run, mark_spare_hits, groups, .tags = hits->tags, .bits = spare_bits, .counts = spare_before);
    const int32_t count = device_scan(run->device, spare_before, groups);
    TAKE(run, origin, count);
    TAKE(run, spare_hits, (int64_t)count + HIT_PADDING);
    uint8_t *spare_tags = take_tags(run, count);
    TAKE(run, spare_cell_start, cell_entries(&hits->layout));
    TAKE_FILLED(run, spare_plane_start, TPC_PLANES + 1, 0);
    LAUNCH(run, copy_spare_hits, groups, .hits = index_of(hits), .groups = {spare_bits, spare_before},
           .spare_hits = spare_hits, .spare_tags = spare_tags, .origin = origin);
    LAUNCH(run, index_spare_hits, TPC_PLANES * teams, .hits = index_of(hits), .groups = {spare_bits, spare_before},
           .cell_start = spare_cell_start, .plane_start = spare_plane_start, .teams_per_plane = teams);
    RELEASE(run, spare_bits, spare_before);
    return (PassHits){{spare_hits, spare_tags, spare_cell_start, hits->layout},
                      spare_tags,
                      {spare_plane_start, 0, TPC_PLANES, count, hits->planes.widest_share},
                      {ON_SPARE_HITS, origin}};
}

/* ---- rounds ---- */

typedef struct {
    Seed *at;
    int32_t *order;
    int32_t count;
} SeedList;

static SeedList pick_round(Run *run, const PassHits *hits, ChainList chains, int32_t chain_count, PlaneRange planes,
                           const Round *round) {
    const int32_t min_chain = max_int(round->run, run->context.settings.seed_hits);
    const int32_t most = min_int(chain_count, hits->planes.all_items / min_chain);
    SeedList seeds;
    TAKE(run, seeds.at, most);
    const SortPairs sort = take_sort_pairs(run, most);
    Counter *count = take_counter(run);
    LAUNCH(run, pick_seeds, (chain_count + CHAINS_PER_TEAM - 1) / CHAINS_PER_TEAM, .chain_count = chain_count,
           .planes = planes, .hits = hits->index, .plane_start = hits->planes.start, .min_chain = min_chain,
           .pivot_row = round->pivot_row, .chains = chains, .seeds = seeds.at, .sort = sort, .seed_count = count);
    seeds.count = (int32_t)read_counter(run, count);
    seeds.order = sorted_order(run, sort, seeds.count, SEED_KEY_BITS);
    return seeds;
}

static void add_seeds_to_history(Run *run, const PassHits *hits, const SeedList *seeds, ChainList chains,
                                 TrackSet *history) {
    Counter *rows = take_counter(run);
    LAUNCH(run, count_seed_rows, seeds->count, .seeds = seeds->at, .rows = rows);
    const TrackWriter made = append_tracks(run, history, seeds->count, read_counter(run, rows));
    LAUNCH(run, record_seeds, seeds->count, .seeds = seeds->at, .order = seeds->order, .chain_hits = chains.hits,
           .plane_start = hits->planes.start, .origins = hits->origins, .made = made);
}

/* The tracklets come in the seeds' order. */
static TrackSet follow_round(Run *run, const PassHits *hits, const SeedList *seeds, int32_t min_rows) {
    SearchStart *starts;
    const FollowStarts following = begin_following(run, hits->index, seeds->count, min_rows, &starts);
    LAUNCH(run, start_seeds, seeds->count, .hits = hits->index, .seeds = seeds->at, .order = seeds->order,
           .starts = starts, .tracklets = following.made.at);
    LAUNCH_WITH(run, follow_seeds, lanes_for(&following.queue), following);
    return end_following(run, &following);
}

/* Adds the tracklets that win enough hits to the sector tracks. */
static void select_round(Run *run, TrackSet *tracklets, int32_t min_won, SectorSearch *search) {
    const int32_t count = tracklets->count;
    const Contest contest = contest_hits(run, tracklets, search->bid_base, search->highest_bid);
    search->bid_base += count;

    enum { KEPT, ROWS, SUMS };
    int32_t *kept_before, sums[SUMS];
    if (!TAKE(run, kept_before, SUMS * ((int64_t)count + 1))) return;
    int32_t *rows_before = kept_before + count + 1;
    LAUNCH(run, judge_tracklets, count, .claims = contest.claims, .min_won = min_won, .tracklets = tracklets->at,
           .kept = kept_before, .rows = rows_before);
    device_scan_rows(run->device, kept_before, SUMS, count, sums);
    const TrackWriter made = append_tracks(run, &search->found.pieces, sums[KEPT], sums[ROWS]);
    LAUNCH(run, keep_tracklets, count, .tracklets = VIEW_OF(*tracklets), .claims = contest.claims,
           .kept_before = kept_before, .rows_before = rows_before, .origins = search->pass.origins,
           .tags = search->pass.tags, .found = made.set);
    RELEASE(run, kept_before);
    release_contest(run, &contest);
}

/* Runs some rounds on the chains that begin in these planes. */
static void run_rounds(Run *run, PlaneRange planes, const Round *rounds, size_t count, SectorSearch *search) {
    const PassHits *hits = &search->pass;
    const ChainList chains = search->links.chains;
    const int32_t chain_count = (int32_t)(read_counter(run, chains.used) >> 32);
    if (!search->highest_bid) TAKE_FILLED(run, search->highest_bid, search->hits.count, 0);
    for (const Round *round = rounds; round < rounds + count; round++) {
        const int32_t min_won = max_int(round->won, run->context.settings.sector_track_hits);
        const SeedList seeds = pick_round(run, hits, chains, chain_count, planes, round);
        if (wants(run, TPC_WANT_HISTORY)) add_seeds_to_history(run, hits, &seeds, chains, &search->found.seeds);
        TrackSet tracklets = follow_round(run, hits, &seeds, min_won);
        RELEASE(run, seeds.at, seeds.order);
        select_round(run, &tracklets, min_won, search);
        release_tracks(run, &tracklets);
    }
}

/* ---- the head start: two rounds on side A ---- */

enum { HEAD_START_ROUNDS = 2 };
static const PlaneRange SIDE_A = {0, TPC_PLANES / 2}, SIDE_C = {TPC_PLANES / 2, TPC_PLANES},
                        BOTH_SIDES = {0, TPC_PLANES};

void take_head_start(Run *run, SectorSearch *search) {
    find_new_chains(run, &search->pass.planes, &search->links);
    run_rounds(run, SIDE_A, FIRST_PASS, 1, search);
    search->first_round_pieces = search->found.pieces.count;
    run_rounds(run, SIDE_A, FIRST_PASS + 1, 1, search);
    search->has_head_start = true;
}

/* Moves the tracks from `middle` on to `first`, ahead of those that were there. */
static void rotate_tracks(Run *run, TrackSet *set, int32_t first, int32_t middle) {
    const uint64_t early = (uint64_t)(middle - first), late = (uint64_t)(set->count - middle);
    Track *moved;
    if (!early || !late || !TAKE(run, moved, early + late)) return;
    device_copy(run->device, moved, set->at + middle, late * sizeof *moved);
    device_copy(run->device, moved + late, set->at + first, early * sizeof *moved);
    device_copy(run->device, set->at + first, moved, (early + late) * sizeof *moved);
    RELEASE(run, moved);
}

/* The pieces end up in the order that they would have had without a head start, since that settles ties. */
static void catch_up(Run *run, SectorSearch *search) {
    const int32_t of_side_a = search->found.pieces.count;
    run_rounds(run, SIDE_C, FIRST_PASS, 1, search);
    rotate_tracks(run, &search->found.pieces, search->first_round_pieces, of_side_a);
    run_rounds(run, SIDE_C, FIRST_PASS + 1, 1, search);
}

/* ---- the two passes ---- */

static void finish_first_pass(Run *run, SectorSearch *search) {
    const int32_t hits = search->hits.count;
    const size_t done = search->has_head_start ? HEAD_START_ROUNDS : 0;
    end_links(run, search);
    reserve_tracks(run, &search->found.pieces, hits / EXPECTED_HITS, (int64_t)hits + hits / JOINED_ROWS_DIVISOR);
    if (search->has_head_start) catch_up(run, search);
    run_rounds(run, BOTH_SIDES, FIRST_PASS + done, sizeof FIRST_PASS / sizeof(Round) - done, search);
    RELEASE(run, search->links.chains.at, search->links.chains.hits);
}

static void run_second_pass(Run *run, SectorSearch *search) {
    const PassHits spare = search->pass = copy_leftovers(run, &search->hits);
    search->links = take_links(run, spare.planes.all_items);
    link_at_slopes(run, &spare, &spare.planes, &search->links);
    end_links(run, search);
    run_rounds(run, BOTH_SIDES, SECOND_PASS, sizeof SECOND_PASS / sizeof(Round), search);
    RELEASE(run, search->links.chains.at, search->links.chains.hits);
    RELEASE(run, spare.index.at, spare.tags, spare.index.cell_start, spare.planes.start, spare.origins.origin);
}

SectorTracks find_sector_tracks(Run *run, SectorSearch *search) {
    if (wants(run, TPC_WANT_HISTORY)) TAKE_FILLED(run, search->found.cluster_link, search->hits.count, ALL_NONE);
    finish_first_pass(run, search);
    if (run->context.settings.link_steep_factor > 0) run_second_pass(run, search);
    RELEASE(run, search->highest_bid);
    return search->found;
}
