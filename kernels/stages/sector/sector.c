/* Seeds are followed in rounds, the longest segments first, and each round takes its hits out of the next, so that few
 * particles are followed twice. A second pass links the hits that are left, at steeper slopes and across empty rows.
 */
#include "stages/sector/sector.h"

#include "track/claims/claims.h"
#include "track/order/order.h"

SECTOR_KERNELS(USE_KERNEL)

typedef struct {
    int32_t free;         /* the fewest free hits of a segment; never below the setting seed_hits */
    int32_t won;          /* the fewest hits that its track must win; never below sector_track_hits */
    int32_t required_row; /* that the segment must cross, or NONE: a particle has one such segment at most */
} Round;

/* The required rows lie in the second outer chamber, where hits are sparse, and at the outer end of the inner one. More
 * rounds would follow fewer particles twice, but each costs a GPU the time of its longest track. */
static const Round FIRST_PASS[] = {{6, 20, 115}, {6, 20, 55}, {12, 12, NONE}};
static const Round SECOND_PASS[] = {{7, 8, NONE}, {0, 0, NONE}};

/* A team that lists segments or indexes leftover hits gets about so many hits or cells. */
enum { ITEMS_PER_TEAM = 640 };

/* Room for sector tracks is first taken for this mean number of hits each. Their pool gets a row for each hit, and this
 * fraction more, for the tracks that the merger adds. */
enum { EXPECTED_HITS = 64, JOINED_ROWS_DIVISOR = 16 };

/* ---- the hits of a pass ---- */

PassHits all_hits_in(const HitSet *hits, SectorRange sectors) {
    return (PassHits){
        index_of(hits), hits->tags, planes_in(hits->starts, sectors), hits->capacity, {.on = ON_ALL_HITS}};
}

PassHits copy_leftovers(Run *run, const HitSet *hits) {
    STAGE(run, "sector");
    const int32_t groups = hits->count / GROUP_HITS + 1, teams = 1 + hits->layout.cells / ITEMS_PER_TEAM;
    uint32_t *leftover_bits;
    int32_t *leftover_before, *leftover_cell_start, *leftover_plane_start, *origin;
    Hit *leftovers;
    uint8_t *leftover_tags;
    SCRATCH(run, leftover_bits, groups);
    SCRATCH(run, leftover_before, groups + 1);
    LAUNCH(run, mark_leftover_hits, groups, .tags = hits->tags, .bits = leftover_bits, .counts = leftover_before);
    const int32_t count = device_scan(run->device, leftover_before, groups);
    TAKE(run, origin, count);
    TAKE(run, leftovers, (int64_t)count + HIT_PADDING);
    pad_tags(run, TAKE(run, leftover_tags, (int64_t)count + TAG_PADDING), count);
    TAKE(run, leftover_cell_start, cell_entries(&hits->layout));
    TAKE_FILLED(run, leftover_plane_start, TPC_PLANES + 1, 0);
    LAUNCH(run, copy_leftover_hits, groups, .hits = index_of(hits), .groups = {leftover_bits, leftover_before},
           .leftover_hits = leftovers, .leftover_tags = leftover_tags, .origin = origin);
    LAUNCH(run, index_leftover_hits, TPC_PLANES * teams, .hits = index_of(hits),
           .groups = {leftover_bits, leftover_before}, .cell_start = leftover_cell_start,
           .plane_start = leftover_plane_start, .teams_per_plane = teams);
    const int32_t widest = (int32_t)((int64_t)planes_in(hits->starts, ALL_SECTORS).widest * count / (hits->count + 1));
    return (PassHits){.index = {leftovers, leftover_tags, leftover_cell_start, hits->layout},
                      .tags = leftover_tags,
                      .planes = {.start = leftover_plane_start, .end = TPC_PLANES, .items = count, .widest = widest},
                      .capacity = count,
                      .origins = {ON_LEFTOVER_HITS, origin}};
}

void release_leftovers(Run *run, const PassHits *hits) {
    RELEASE(run, hits->index.at, hits->tags, hits->index.cell_start, hits->planes.start, hits->origins.origin);
}

/* ---- links and segments ---- */

Links find_links(Run *run, const PassHits *hits) {
    STAGE(run, "sector");
    const TpcSettings *settings = &run->context.settings;
    const Planes *planes = &hits->planes;
    const bool of_leftovers = hits->origins.on == ON_LEFTOVER_HITS;
    const float steepness = of_leftovers ? settings->link_steep_factor : 1;
    const float slope_y = steepness * settings->link_slope_y, slope_z = steepness * settings->link_slope_z;
    int32_t *up, *down, *starts;
    TAKE(run, up, planes->items);
    TAKE(run, starts, planes->items);
    SCRATCH(run, down, planes->items);
    const LinkHits linking = {hits->index, slope_y, slope_z, planes->first_item, up, down};
    device_launch_planes(run->device, of_leftovers ? &link_leftover_hits_kernel : &link_hits_kernel, &run->context,
                         &linking, planes);
    LAUNCH_PLANES(run, keep_mutual_links, planes, .first_hit = planes->first_item, .down = down, .up = up,
                  .starts = starts);
    return (Links){up, starts};
}

static void reserve_segments(Run *run, Segments *segments, int32_t hits) {
    const int32_t shortest = run->context.settings.seed_hits;
    if (!segments->list.used) segments->list.used = take_counter(run);
    if (hits <= segments->capacity) return;
    GROW(run, segments->list.at, segments->capacity / shortest, hits / shortest);
    GROW(run, segments->list.hits, segments->capacity, hits);
    segments->capacity = hits;
}

void list_segments(Run *run, const PassHits *hits, Links links, Segments *segments) {
    STAGE(run, "sector");
    const Planes *planes = &hits->planes;
    const int32_t count = planes->end - planes->first, teams = 1 + planes->items / (count * ITEMS_PER_TEAM);
    reserve_segments(run, segments, hits->capacity);
    LAUNCH(run, find_segments, count / TPC_ROWS * SLICES_PER_SECTOR * teams, .plane_start = planes->start,
           .first_sector = planes->first / TPC_ROWS, .first_hit = planes->first_item, .teams_per_slice = teams,
           .up = links.up, .marks = links.starts, .segments = segments->list);
    RELEASE(run, links.up, links.starts);
}

void release_segments(Run *run, Segments *segments) {
    RELEASE(run, segments->list.at, segments->list.hits);
    *segments = (Segments){0};
}

/* ---- rounds ---- */

/* The state of the search on one side or both, from round to round. */
typedef struct {
    const PassHits *hits;
    SegmentList segments;
    int32_t first_segment, end_segment;
    int32_t *highest_bid; /* per hit; each round's bids lie above all earlier ones, so it needs no clearing */
    int32_t bid_base;
    SeedLog log;
} Search;

/* The search proper forgets a seed that ends early. So for the log all are followed once more, with no least length. */
static void log_round(Run *run, const Search *search, FollowStarts following, const Seed *seeds, const int32_t *order) {
    OWN_SCRATCH(run);
    const int32_t count = following.made.count, hits_needed = following.min_rows;
    const Track *unfollowed = following.made.at;
    device_copy(run->device, SCRATCH(run, following.made.at, count), unfollowed, (uint64_t)count * sizeof *unfollowed);
    following.min_rows = 0;
    following.queue.handed_out = take_counter(run);
    LAUNCH_WITH(run, follow_seeds, lanes_for(&following.queue), following);
    LAUNCH(run, log_seeds, count, .log = search->log, .origins = search->hits->origins, .seeds = seeds, .order = order,
           .followed = following.made.at, .hits_needed = hits_needed);
}

/* Follows the seeds of a round. The contenders come in the seeds' order. */
static TrackSet follow_round(Run *run, const Search *search, const Round *round, int32_t min_rows) {
    OWN_SCRATCH(run);
    const PassHits *hits = search->hits;
    const int32_t min_segment = max_int(round->free, run->context.settings.seed_hits);
    const int32_t segments = search->end_segment - search->first_segment;
    const int32_t most = min_int(segments, hits->planes.items / min_segment);
    Seed *seeds;
    SCRATCH(run, seeds, most);
    const SortPairs sort = take_sort_pairs(run, most);
    Counter *counter = take_counter(run);
    LAUNCH(run, pick_seeds, (segments + SEGMENTS_PER_TEAM - 1) / SEGMENTS_PER_TEAM,
           .first_segment = search->first_segment, .end_segment = search->end_segment, .hits = hits->index,
           .plane_start = hits->planes.start, .min_segment = min_segment, .required_row = round->required_row,
           .segments = search->segments, .seeds = seeds, .sort = sort, .seed_count = counter);
    const int32_t count = (int32_t)read_counter(run, counter);
    const int32_t *order = sorted_order(run, sort, count, SEED_KEY_BITS);

    SearchStart *starts;
    const FollowStarts following = begin_following(run, hits->index, count, min_rows, &starts);
    LAUNCH(run, start_seeds, count, .hits = hits->index, .seeds = seeds, .order = order, .starts = starts,
           .contenders = following.made.at);
    if (search->log.is_kept) log_round(run, search, following, seeds, order);
    LAUNCH_WITH(run, follow_seeds, lanes_for(&following.queue), following);
    return following.made;
}

/* Adds the contenders that win enough hits to the sector tracks. */
static void select_round(Run *run, Search *search, TrackSet *contenders, int32_t min_won, TrackSet *tracks) {
    OWN_SCRATCH(run);
    const int32_t count = contenders->count;
    const Contest contest = contest_hits(run, contenders, search->bid_base, search->highest_bid);
    search->bid_base += count;
    enum { KEPT, ROWS, SUMS };
    int32_t *kept_before, sums[SUMS];
    if (!SCRATCH(run, kept_before, SUMS * ((int64_t)count + 1))) return;
    int32_t *rows_before = kept_before + count + 1;
    LAUNCH(run, judge_contenders, count, .claims = contest.claims, .min_won = min_won, .contenders = contenders->at,
           .kept = kept_before, .rows = rows_before);
    device_scan_rows(run->device, kept_before, SUMS, count, sums);
    const TrackWriter made = append_tracks(run, tracks, sums[KEPT], sums[ROWS]);
    LAUNCH(run, keep_contenders, count, .contenders = VIEW_OF(*contenders), .claims = contest.claims,
           .kept_before = kept_before, .rows_before = rows_before, .origins = search->hits->origins,
           .tags = search->hits->tags, .found = made.set);
}

void follow_segments(Run *run, PassHits hits, Segments *segments, TrackSet *tracks, SeedLog log) {
    STAGE(run, "sector");
    const Planes *planes = &hits.planes;
    Search search = {
        .hits = &hits, .segments = segments->list, .first_segment = segments->followed, .bid_base = 1, .log = log};
    if (SCRATCH(run, search.highest_bid, planes->first_item + planes->items))
        device_fill(run->device, search.highest_bid + planes->first_item, 0, (uint64_t)planes->items * sizeof(int32_t));
    if (!tracks->capacity)
        reserve_tracks(run, tracks, hits.capacity / EXPECTED_HITS,
                       (int64_t)hits.capacity + hits.capacity / JOINED_ROWS_DIVISOR);
    search.end_segment = segments->followed = (int32_t)(read_counter(run, segments->list.used) >> 32);

    const bool is_first = hits.origins.on == ON_ALL_HITS;
    const Round *rounds = is_first ? FIRST_PASS : SECOND_PASS;
    const size_t count = (is_first ? sizeof FIRST_PASS : sizeof SECOND_PASS) / sizeof(Round);
    for (const Round *round = rounds; round < rounds + count; round++) {
        const int32_t min_won = max_int(round->won, run->context.settings.sector_track_hits);
        TrackSet contenders = follow_round(run, &search, round, min_won);
        select_round(run, &search, &contenders, min_won, tracks);
        release_tracks(run, &contenders);
    }
}

/* The sort is stable, and the tracks of one side have always been found in the same order. */
void sort_sector_tracks(Run *run, const HitSet *hits, TrackSet *tracks) {
    STAGE(run, "sector");
    Track *sorted;
    TAKE(run, sorted, tracks->count);
    LAUNCH(run, gather_tracks, tracks->count, .from = tracks->at, .order = order_by_place(run, hits, tracks),
           .to = sorted);
    RELEASE(run, tracks->at);
    tracks->at = sorted;
    tracks->capacity = tracks->count;
}
