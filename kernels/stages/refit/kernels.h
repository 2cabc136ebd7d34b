/* The kernels of the refit. */
#ifndef TPC_REFIT_KERNELS_H
#define TPC_REFIT_KERNELS_H

#include "track/sets/records.h"

typedef struct {
    const int32_t *cluster_of;
    int32_t *hit_of;
} IndexClusters;

typedef struct {
    const uint32_t *hit_cluster;
    const uint8_t *hit_state;
    const int32_t *hit_of;
    int32_t *listings; /* per hit: how many tracks have it */
    Hit *hits;
} MarkSharedHits;

typedef struct {
    TpcTracks stored; /* only `side` is written */
    const int32_t *plane_start, *hit_of;
    TrackWriter made;
    TrackFit *fits;
} LoadStoredTracks;

typedef struct {
    TrackSource source;
    const int32_t *order;
    RowHit *row_hits; /* the source's; hits at the ends may be rejected */
    TrackFit *fits;   /* come with the stored states */
} RefitTracks;

typedef struct {
    const TrackFit *fits;
    TpcTracks out; /* comes with the stored tracks */
} ExportRefits;

#define REFIT_KERNELS(X)                                                                                               \
    X(index_clusters, ITEM, IndexClusters)                                                                             \
    X(mark_shared_hits, ITEM, MarkSharedHits)                                                                          \
    X(load_stored_tracks, ITEM, LoadStoredTracks)                                                                      \
    X(refit_tracks, LANES, RefitTracks)                                                                                \
    X(export_refits, TEAM, ExportRefits)

#endif
