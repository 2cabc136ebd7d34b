/* The kernels of sector tracking, and the records that they pass to each other. */
#ifndef TPC_SECTOR_KERNELS_H
#define TPC_SECTOR_KERNELS_H

#include "track/claims/kernels.h"
#include "track/order/kernels.h"
#include "track/search/search_start.h"

/* A run of mutual links. One that becomes a seed is cut back to its first and last free hit. */
typedef struct __attribute__((aligned(8))) {
    int32_t first;       /* the place of its first hit in the list of all segments' hits */
    uint16_t plane : 15; /* of that hit */
    uint16_t is_seed : 1;
    uint8_t length; /* its number of hits */
    uint8_t free;   /* those that were not taken when last counted */
} Segment;

/* Segments, with their hits one after another. */
typedef struct {
    Segment *at;
    int32_t *hits;
    Counter *used; /* segments in the high word, hits in the low one */
} SegmentList;

/* The first, middle and last free hit of a segment. */
typedef struct __attribute__((aligned(16))) {
    int32_t hit[3], row[3], sector;

} Seed;

/* A seed's sort key, from the top: sector, period of time and first hit. */
enum { SEED_SECTOR_SHIFT = 41, SEED_PERIOD_SHIFT = 31, SEED_KEY_BITS = 47 };

enum { SEGMENTS_PER_TEAM = 32 };

/* A pass runs either on all hits or on a copy of those that are still free. */
typedef enum { ON_ALL_HITS, ON_LEFTOVER_HITS } LinkedHits;

/* The way from a pass's hits to the indices among all hits. */
typedef struct {
    LinkedHits on;
    const int32_t *origin; /* per leftover hit */
} Origins;

INLINE int32_t among_all_hits(const Origins *origins, int32_t hit) {
    return origins->on == ON_LEFTOVER_HITS && hit != NONE ? origins->origin[hit] : hit;
}

/* The plane of a hit that lies in `plane` or beyond. Among leftover hits, a link may bridge a row. */
INLINE int32_t plane_of(const int32_t *plane_start, int32_t plane, int32_t hit) {
    while (hit >= plane_start[plane + 1]) plane++;
    return plane;
}

/* Links are made part by part, so their arrays begin with the part's `first_hit`. */
typedef struct {
    HitIndex hits;
    float max_slope_y, max_slope_z;
    int32_t first_hit;
    int32_t *up, *down;
} LinkHits;

typedef struct {
    int32_t first_hit;
    const int32_t *down;
    int32_t *up;
    int32_t *starts; /* 1 for a hit at which a segment starts that is long enough for a seed, and otherwise 0 */
} KeepMutualLinks;

/* Most long segments start in row 1, the first that can be linked. So that it does not hold up the launch, it is dealt
 * out in so many slices; any other row is one. */
enum { FIRST_LINKED_ROW = 1, FIRST_ROW_SLICES = 24, SLICES_PER_SECTOR = TPC_ROWS - 2 + FIRST_ROW_SLICES };

typedef struct {
    const int32_t *plane_start;
    int32_t first_sector, first_hit, teams_per_slice;
    const int32_t *up; /* per hit: its mutual neighbour one row further out, or NONE */
    int32_t *marks;    /* of the starts; they get used up */
    SegmentList segments;
} FindSegments;

typedef struct {
    HitIndex hits;
    const int32_t *plane_start;
    int32_t min_segment, required_row; /* NONE: any row */
    SegmentList segments;
    int32_t first_segment, end_segment;
    Seed *seeds;
    SortPairs sort;
    Counter *seed_count;
} PickSeeds;

typedef struct {
    HitIndex hits;
    const Seed *seeds;
    const int32_t *order;
    SearchStart *starts;
    Track *contenders;
} StartSeeds;

/* Where the history wants to know how far each seed got. */
typedef struct {
    bool is_kept;
    const int32_t *cluster_of; /* per hit */
    TpcSeedReach *reaches;     /* per cluster, for the seed that starts with it */
} SeedLog;

typedef struct {
    SeedLog log;
    Origins origins;
    const Seed *seeds;
    const int32_t *order;
    const Track *followed; /* in that order */
    int32_t hits_needed;
} LogSeeds;

typedef struct {
    const Claims *claims;
    int32_t min_won;
    Track *contenders;
    int32_t *kept, *rows; /* per contender: 1 and its number of rows, or 0 and 0 */
} JudgeContenders;

typedef struct {
    TrackView contenders;
    const Claims *claims;
    const int32_t *kept_before, *rows_before;
    Origins origins;
    uint8_t *tags; /* get their `taken` bit */
    TrackSet found;
} KeepContenders;

typedef struct {
    const Track *from;
    const int32_t *order;
    Track *to;
} GatherTracks;

/* Hits are counted in groups of 32. */
enum { GROUP_BITS = 5, GROUP_HITS = 1 << GROUP_BITS };

typedef struct {
    const uint32_t *bits;  /* per group: which of its hits are leftover */
    const int32_t *before; /* per group: how many the earlier ones have */
} LeftoverGroups;

typedef struct {
    const uint8_t *tags;
    uint32_t *bits;
    int32_t *counts;
} MarkLeftoverHits;

typedef struct {
    HitIndex hits;
    LeftoverGroups groups;
    Hit *leftover_hits;
    uint8_t *leftover_tags;
    int32_t *origin;
} CopyLeftoverHits;

typedef struct {
    HitIndex hits;
    LeftoverGroups groups;
    int32_t *cell_start, *plane_start;
    int32_t teams_per_plane;
} IndexLeftoverHits;

#define SECTOR_KERNELS(X)                                                                                              \
    X(link_hits, PLANE_LANES, LinkHits)                                                                                \
    X(link_leftover_hits, PLANE_LANES, LinkHits)                                                                       \
    X(keep_mutual_links, PLANE_LANES, KeepMutualLinks)                                                                 \
    X(find_segments, TEAM, FindSegments)                                                                               \
    X(pick_seeds, TEAM, PickSeeds)                                                                                     \
    X(start_seeds, LANES, StartSeeds)                                                                                  \
    X(follow_seeds, QUEUE, FollowStarts)                                                                               \
    X(log_seeds, ITEM, LogSeeds)                                                                                       \
    X(judge_contenders, ITEM, JudgeContenders)                                                                         \
    X(keep_contenders, TEAM, KeepContenders)                                                                           \
    X(gather_tracks, ITEM, GatherTracks)                                                                               \
    X(mark_leftover_hits, ITEM, MarkLeftoverHits)                                                                      \
    X(copy_leftover_hits, TEAM, CopyLeftoverHits)                                                                      \
    X(index_leftover_hits, TEAM, IndexLeftoverHits)

#endif
