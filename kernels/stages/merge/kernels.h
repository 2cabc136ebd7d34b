/* The kernels of the merger. */
#ifndef TPC_MERGE_KERNELS_H
#define TPC_MERGE_KERNELS_H

#include "track/order/kernels.h"
#include "track/pairing/kernels.h"
#include "track/sets/time_key.h"

/* One end of a track, in global coordinates and heading outward. */
typedef struct {
    float x, y, heading_x, heading_y, tgl, curvature;
    int32_t time;
    uint8_t row, far_row; /* of this end, and of the track's other one */
    uint8_t hits, sector;
    bool fitted; /* if not, only the rows and the hits count */
} TrackEnd;

typedef struct {
    TrackView tracks;
    const TrackFit *fits;
} FittedSectorTracks;

typedef enum { OPEN_ENDS, ALL_ENDS } EndsToFit;

typedef struct {
    TrackSource source;
    const int32_t *order;
    EndsToFit ends;
    Track *tracks; /* the source's; they get their time0 */
    TrackFit *fits;
} FitSectorTracks;

typedef struct {
    FittedSectorTracks sector_tracks;
    SortPairs out;
} KeyInnerEnds;

/* The part of a TrackEnd that rules out nearly all partners. */
typedef struct __attribute__((aligned(16))) {
    float x, y, tgl;
    int32_t time;
} EndOutline;

typedef struct {
    FittedSectorTracks sector_tracks;
    const int32_t *order;
    TrackEnd *ends;
    EndOutline *outlines;
} GatherInnerEnds;

/* Inner ends are sorted by group, which is their sector and band of rows, and then by time. Each group has an index of
 * cells over time, as a plane of hits has. */
enum { BAND_ROWS = 16, BANDS = (TPC_ROWS + BAND_ROWS - 1) / BAND_ROWS, END_GROUPS = TPC_SECTORS * BANDS };

typedef struct {
    SortedKeys inner;
    CellLayout layout;
    int32_t *cell_start;
} IndexInnerEnds;

typedef struct {
    FittedSectorTracks sector_tracks;
    const int32_t *by_rows;     /* the sector tracks, so that neighbours have like searches */
    const int32_t *order;       /* of the inner ends */
    const TrackEnd *ends;       /* in that order */
    const EndOutline *outlines; /* likewise */
    CellLayout layout;
    const int32_t *cell_start;
    Shortlists out;
} FindPartners;

typedef struct {
    FittedSectorTracks sector_tracks;
    TpcMergePair *pairs;
    int32_t *pair_time0; /* the collision's tick, if the pair is one particle */
} JudgePairs;

typedef struct {
    TrackView sector_tracks;
    Meetings meetings;
    const int32_t *pair_time0;
    const TpcMergePair *pairs;
} LinkedSectorTracks;

typedef struct {
    LinkedSectorTracks linked;
    int32_t *is_first;
    Counter *joined; /* the tracks of several sector tracks from JOINED_TRACKS_SHIFT up, and their rows below */
} MarkFirstTracks;

typedef struct {
    LinkedSectorTracks linked;
    const int32_t *firsts_before;
    TrackWriter made;
    uint32_t *collected_of;
    int32_t *joined; /* the first sector tracks of the tracks that have several */
    Counter *joined_count;
} CollectTracks;

enum { JOINED_TRACKS_SHIFT = 36 };

#define MERGE_KERNELS(X)                                                                                               \
    X(fit_sector_tracks, LANES, FitSectorTracks)                                                                       \
    X(key_inner_ends, ITEM, KeyInnerEnds)                                                                              \
    X(gather_inner_ends, ITEM, GatherInnerEnds)                                                                        \
    X(index_inner_ends, ITEM, IndexInnerEnds)                                                                          \
    X(find_partners, ITEM, FindPartners)                                                                               \
    X(judge_pairs, LANES, JudgePairs)                                                                                  \
    X(mark_first_tracks, ITEM, MarkFirstTracks)                                                                        \
    X(collect_tracks, ITEM, CollectTracks)                                                                             \
    X(join_rows, TEAM, CollectTracks)

#endif
