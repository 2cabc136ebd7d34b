/* The kernels that turn tracks into the caller's arrays. */
#ifndef TPC_EXPORT_KERNELS_H
#define TPC_EXPORT_KERNELS_H

#include "track/order/kernels.h"

/* How far the chain has got with a set of tracks. */
typedef enum { HIT_LISTS_ONLY, ENDS_FITTED, FINISHED } Progress;

/* Tracks to hand over. A path of legs becomes one track. */
typedef struct {
    TrackView legs;
    TrackView before; /* the same legs before the rebuild, to tell each hit's origin */
    Flights flights;
    Progress progress;
    const TrackFit *fits; /* from ENDS_FITTED on */
} LegSet;

typedef struct {
    LegSet set;
    SortPairs out;
    Counter *tracks;
} KeyByTime;

typedef struct {
    int32_t *order;
} NumberTracks;

typedef struct {
    LegSet set;
    int32_t *leg_hits, *leg_listing;
    uint32_t *track_of; /* becomes TPC_NONE */
} CountLegHits;

typedef struct {
    Paths paths;
    const int32_t *first_leg, *leg_hits;
    int32_t *track_hits;
} CountTrackHits;

typedef struct {
    Flights flights;
    const int32_t *first_leg, *track_offset;
    int32_t *leg_offset; /* comes with the legs' numbers of hits */
    int32_t *leg_listing;
    uint32_t *track_of;
} PlaceLegs;

typedef struct {
    LegSet set;
    const int32_t *first_leg;
    TpcTracks out;
} ExportFits;

typedef struct {
    LegSet set;
    const int32_t *first_leg, *track_offset;
    const Dedx *dedx; /* if FINISHED */
    TpcTracks out;
} ExportTracks;

typedef struct {
    LegSet set;
    const int32_t *leg_offset, *leg_listing, *cluster_of;
    uint32_t *hit_cluster;
    uint8_t *hit_state;
    int32_t with_residuals;
    const Residual *row_residuals;
    Residual *hit_residuals;
} ExportHits;

#define EXPORT_KERNELS(X)                                                                                              \
    X(key_by_time, ITEM, KeyByTime)                                                                                    \
    X(number_tracks, ITEM, NumberTracks)                                                                               \
    X(count_leg_hits, TEAM, CountLegHits)                                                                              \
    X(count_track_hits, ITEM, CountTrackHits)                                                                          \
    X(place_legs, ITEM, PlaceLegs)                                                                                     \
    X(export_fits, TEAM, ExportFits)                                                                                   \
    X(export_tracks, ITEM, ExportTracks)                                                                               \
    X(export_hits, TEAM, ExportHits)

#endif
