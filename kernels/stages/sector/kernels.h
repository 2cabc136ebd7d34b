/* The kernels of sector tracking, and the records that they pass to each other. */
#ifndef TPC_SECTOR_KERNELS_H
#define TPC_SECTOR_KERNELS_H

#include "track/order/kernels.h"

/* A run of mutual links. */
typedef struct {
    int32_t hit;
    int16_t plane, rows; /* of its first hit; and its number of hits */
    int32_t length;      /* the hits that were free when last counted; 0 once it has been followed */
} LinkChain;

/* The first, middle and last free hit of a chain. */
typedef struct {
    int32_t hit[3], row[3], sector;
    int32_t chain_hit; /* hit[0] as the links know it */
} Seed;

/* A seed's sort key, from the top: sector, reach, first row and first hit. */
enum { SEED_SECTOR_SHIFT = 40, SEED_REACH_SHIFT = 37, SEED_ROW_SHIFT = 31, SEED_KEY_BITS = 46 };

/* Links run either on all hits or on a copy of those that are still free. */
typedef enum { ON_ALL_HITS, ON_SPARE_HITS } LinkedHits;

typedef struct {
    const int32_t *up; /* per linked hit: its mutual neighbour one row further out, or NONE */
    LinkedHits on;
    const int32_t *origin;      /* per spare hit: its index among all hits */
    const int32_t *plane_start; /* of all hits */
} Links;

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
    const int32_t *plane_start;
    int32_t first_plane, teams_per_plane;
    const int32_t *up, *down;
    LinkChain *chains;
    Counter *chain_count;
} FindChains;

typedef struct {
    Links links;
    const int32_t *cluster_of;
    uint32_t *cluster_link;
} RecordLinks;

typedef struct {
    const Hit *hits;
    Links links;
    int32_t min_chain, pivot_row; /* NONE: any row */
    LinkChain *chains;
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
    const int32_t *order;
    Links links;
    TrackWriter made;
} RecordSeeds;

typedef struct {
    HitIndex hits;
    const Seed *seeds;
    const int32_t *order;
    int32_t min_rows;
    TrackWriter made;
} FollowSeeds;

typedef struct {
    const RowHit *row_hits;
    int32_t min_won;
    Track *tracklets;
    int32_t *kept;   /* per tracklet: 1 or 0 */
    int32_t *places; /* per kept tracklet: where its rows go among the round's */
    Counter *rows;
} JudgeTracklets;

typedef struct {
    TrackView tracklets;
    const int32_t *order, *kept_before, *places;
    Hit *hits; /* get their `taken` bit */
    TrackSet found;
} KeepTracklets;

typedef struct {
    const Hit *hits;
    int32_t *is_spare;
} MarkSpareHits;

typedef struct {
    const Hit *hits;
    const int32_t *spare_before;
    Hit *spare_hits;
    int32_t *origin;
} CopySpareHits;

typedef struct {
    HitIndex hits;
    const int32_t *spare_before;
    int32_t *cell_start, *plane_start;
} IndexSpareHits;

#define SECTOR_KERNELS(X)                                                                                              \
    X(link_hits, PLANE_LANES, LinkHits)                                                                                \
    X(link_spare_hits, PLANE_LANES, LinkHits)                                                                          \
    X(keep_mutual_links, PLANE_ITEM, KeepMutualLinks)                                                                  \
    X(find_chains, TEAM, FindChains)                                                                                   \
    X(record_links, ITEM, RecordLinks)                                                                                 \
    X(pick_seeds, ITEM, PickSeeds)                                                                                     \
    X(count_seed_rows, ITEM, CountSeedRows)                                                                            \
    X(record_seeds, ITEM, RecordSeeds)                                                                                 \
    X(follow_seeds, LANES, FollowSeeds)                                                                                \
    X(judge_tracklets, ITEM, JudgeTracklets)                                                                           \
    X(keep_tracklets, TEAM, KeepTracklets)                                                                             \
    X(mark_spare_hits, ITEM, MarkSpareHits)                                                                            \
    X(copy_spare_hits, ITEM, CopySpareHits)                                                                            \
    X(index_spare_hits, ITEM, IndexSpareHits)

#endif
