/* The kernels of sector tracking, and the records that they pass to each other. */
#ifndef TPC_SECTOR_KERNELS_H
#define TPC_SECTOR_KERNELS_H

#include "track/claims/kernels.h"
#include "track/order/kernels.h"
#include "track/search/search_start.h"

/* A run of mutual links. */
typedef struct __attribute__((aligned(8))) {
    int32_t first;  /* the place of its first hit in the list of all chains' hits */
    int16_t plane;  /* of that hit */
    uint8_t length; /* its number of hits */
    uint8_t free;   /* those that were not taken when last counted; 0 once it has been a seed */
} LinkChain;

/* Chains, with their hits one after another. */
typedef struct {
    LinkChain *at;
    int32_t *hits;
    Counter *used; /* chains in the high word, hits in the low one */
} ChainList;

/* The first, middle and last free hit of a chain. */
typedef struct __attribute__((aligned(16))) {
    int32_t hit[3], row[3], sector;
    int32_t listed; /* the place of hit[0] in the list of the chains' hits */
} Seed;

/* A seed's sort key, from the top: sector, stretch of time and first hit. */
enum { SEED_SECTOR_SHIFT = 41, SEED_STRETCH_SHIFT = 31, SEED_KEY_BITS = 47 };

enum { CHAINS_PER_TEAM = 32 };

typedef struct {
    int32_t first, end;
} PlaneRange;

/* A pass runs either on all hits or on a copy of those that are still free. */
typedef enum { ON_ALL_HITS, ON_SPARE_HITS } LinkedHits;

/* The way from a pass's hits to the indices among all hits. */
typedef struct {
    LinkedHits on;
    const int32_t *origin; /* per spare hit */
} Origins;

INLINE int32_t among_all_hits(const Origins *origins, int32_t hit) {
    return origins->on == ON_SPARE_HITS && hit != NONE ? origins->origin[hit] : hit;
}

typedef struct {
    HitIndex hits;
    float max_slope_y, max_slope_z;
    int32_t *up, *down;
} LinkHits;

typedef struct {
    const int32_t *down;
    int32_t *up;
} KeepMutualLinks;

typedef struct {
    const int32_t *up;
    int32_t *down; /* becomes 1 for a hit at which a chain starts that is long enough for a seed, and otherwise 0 */
} MarkChainStarts;

/* Most long chains start in row 1, the first that can be linked. So that it does not hold up the launch, it is dealt
 * out in so many slices; any other row is one. */
enum { FIRST_LINKED_ROW = 1, FIRST_ROW_SLICES = 24, SLICES_PER_SECTOR = TPC_ROWS - 2 + FIRST_ROW_SLICES };

typedef struct {
    const int32_t *plane_start;
    int32_t first_sector, teams_per_slice;
    const int32_t *up; /* per hit: its mutual neighbour one row further out, or NONE */
    int32_t *marks;    /* of the starts; they get used up */
    ChainList chains;
} FindChains;

typedef struct {
    Origins origins;
    const int32_t *up, *cluster_of;
    uint32_t *cluster_link;
} RecordLinks;

typedef struct {
    HitIndex hits;
    const int32_t *plane_start;
    int32_t min_chain, pivot_row; /* NONE: any row */
    ChainList chains;
    int32_t chain_count;
    PlaneRange planes; /* in which the chains must begin */
    Seed *seeds;
    SortPairs sort;
    Counter *seed_count;
} PickSeeds;

typedef struct {
    const Seed *seeds;
    Counter *rows;
} CountSeedRows;

typedef struct {
    const Seed *seeds;
    const int32_t *order, *chain_hits, *plane_start;
    Origins origins;
    TrackWriter made;
} RecordSeeds;

typedef struct {
    HitIndex hits;
    const Seed *seeds;
    const int32_t *order;
    SearchStart *starts;
    Track *tracklets;
} StartSeeds;

typedef struct {
    const Claims *claims;
    int32_t min_won;
    Track *tracklets;
    int32_t *kept, *rows; /* per tracklet: 1 and its number of rows, or 0 and 0 */
} JudgeTracklets;

typedef struct {
    TrackView tracklets;
    const Claims *claims;
    const int32_t *kept_before, *rows_before;
    Origins origins;
    uint8_t *tags; /* get their `taken` bit */
    TrackSet found;
} KeepTracklets;

/* Hits are counted in groups of 32. */
enum { GROUP_BITS = 5, GROUP_HITS = 1 << GROUP_BITS };

typedef struct {
    const uint32_t *bits;  /* per group: which of its hits are spare */
    const int32_t *before; /* per group: how many the earlier ones have */
} SpareGroups;

typedef struct {
    const uint8_t *tags;
    uint32_t *bits;
    int32_t *counts;
} MarkSpareHits;

typedef struct {
    HitIndex hits;
    SpareGroups groups;
    Hit *spare_hits;
    uint8_t *spare_tags;
    int32_t *origin;
} CopySpareHits;

typedef struct {
    HitIndex hits;
    SpareGroups groups;
    int32_t *cell_start, *plane_start;
    int32_t teams_per_plane;
} IndexSpareHits;

#define SECTOR_KERNELS(X)                                                                                              \
    X(link_hits, PLANE_LANES, LinkHits)                                                                                \
    X(link_spare_hits, PLANE_LANES, LinkHits)                                                                          \
    X(keep_mutual_links, PLANE_LANES, KeepMutualLinks)                                                                 \
    X(mark_chain_starts, PLANE_LANES, MarkChainStarts)                                                                 \
    X(find_chains, TEAM, FindChains)                                                                                   \
    X(record_links, ITEM, RecordLinks)                                                                                 \
    X(pick_seeds, TEAM, PickSeeds)                                                                                     \
    X(count_seed_rows, ITEM, CountSeedRows)                                                                            \
    X(record_seeds, ITEM, RecordSeeds)                                                                                 \
    X(start_seeds, LANES, StartSeeds)                                                                                  \
    X(follow_seeds, QUEUE, FollowStarts)                                                                               \
    X(judge_tracklets, ITEM, JudgeTracklets)                                                                           \
    X(keep_tracklets, TEAM, KeepTracklets)                                                                             \
    X(mark_spare_hits, ITEM, MarkSpareHits)                                                                            \
    X(copy_spare_hits, TEAM, CopySpareHits)                                                                            \
    X(index_spare_hits, TEAM, IndexSpareHits)

#endif
