/* The kernels of the merger. */
#ifndef TPC_MERGE_KERNELS_H
#define TPC_MERGE_KERNELS_H

#include "track/order/kernels.h"
#include "track/pairing/kernels.h"
#include "track/time_key.h"

/* One end of a track, in global coordinates and heading outward. */
typedef struct {
    float x, y, heading_x, heading_y, tgl, curvature;
    int32_t time, row, sector;
} TrackEnd;

typedef struct {
    TrackView tracks;
    const TrackFit *fits;
} FittedPieces;

typedef enum { OPEN_ENDS, ALL_ENDS } EndsToFit;

typedef struct {
    TrackSource source;
    const int32_t *order;
    EndsToFit ends;
    Track *tracks; /* the source's; they get their time0 */
    TrackFit *fits;
} FitSectorTracks;

typedef struct {
    FittedPieces pieces;
    SortPairs out;
} KeyInnerEnds;

typedef struct {
    FittedPieces pieces;
    const int32_t *order;
    TrackEnd *ends;
    float *inner_tgl;
} GatherInnerEnds;

typedef struct {
    FittedPieces pieces;
    SortedKeys inner;
    const TrackEnd *ends;   /* in the order of `inner` */
    const float *inner_tgl; /* likewise */
    Shortlists out;
} FindPartners;

typedef struct {
    FittedPieces pieces;
    TpcMergePair *pairs;
    int32_t *pair_time0; /* the collision's tick, if the pair is one particle */
} JudgePairs;

typedef struct {
    TrackView pieces;
    Paths paths;
    const int32_t *next_pair, *pair_time0;
    const TpcMergePair *pairs;
} LinkedPieces;

typedef struct {
    LinkedPieces linked;
    int32_t *is_first;
    Counter *rows; /* of the tracks with several pieces */
} MarkFirstPieces;

typedef struct {
    LinkedPieces linked;
    const int32_t *firsts_before;
    TrackWriter made;
    uint32_t *collected_of;
} CollectTracks;

#define MERGE_KERNELS(X)                                                                                               \
    X(fit_sector_tracks, LANES, FitSectorTracks)                                                                       \
    X(key_inner_ends, ITEM, KeyInnerEnds)                                                                              \
    X(gather_inner_ends, ITEM, GatherInnerEnds)                                                                        \
    X(find_partners, ITEM, FindPartners)                                                                               \
    X(judge_pairs, LANES, JudgePairs)                                                                                  \
    X(mark_first_pieces, ITEM, MarkFirstPieces)                                                                        \
    X(collect_tracks, ITEM, CollectTracks)

#endif
