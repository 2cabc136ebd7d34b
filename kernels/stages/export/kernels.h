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
    LegTimes times;       /* if FINISHED */
} LegSet;

/* Where the legs go in the caller's arrays. */
typedef struct {
    int32_t count, hit_count; /* of the tracks */
    int32_t *first_leg;       /* per track: the start of its flight */
    int32_t *track_offset;    /* per track, and one more: the place of its first hit */
    uint32_t *track_of;       /* per leg: its track, or TPC_NONE */
    int32_t *leg_offset;      /* per leg: the place of its first hit */
    int32_t *leg_role;        /* per leg: LEG_ bits */
} Listing;
enum { LEG_INWARD = 1, LEG_OF_LOOPER = 2, LEG_LATER = 4 };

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
    int32_t *leg_hits;
    Listing listing;
} CountLegHits;

typedef struct {
    Flights flights;
    const int32_t *leg_hits;
    Listing listing;
} PlaceLegs;

typedef struct {
    LegSet set;
    Listing listing;
    TpcTracks out;
} ExportTracks;

typedef struct {
    ExportTracks tracks;
    const TrdMatch *matches;
} ExportTrdMatches;

typedef struct {
    const int32_t *collision; /* per track */
    TpcCollision *collisions;
} CountCollisionTracks;

typedef struct {
    const Dedx *dedx;
    const int32_t *first_leg;
    TpcTracks out;
} ExportDedx;

typedef struct {
    LegSet set;
    Listing listing;
    const int32_t *cluster_of;
    uint32_t *hit_cluster;
    uint8_t *hit_state;

    const Residual *row_residuals;
    Residual *hit_residuals;
} ExportHits;

#define EXPORT_KERNELS(X)                                                                                              \
    X(key_by_time, ITEM, KeyByTime)                                                                                    \
    X(number_tracks, ITEM, NumberTracks)                                                                               \
    X(count_leg_hits, TEAM, CountLegHits)                                                                              \
    X(count_track_hits, ITEM, PlaceLegs)                                                                               \
    X(place_legs, ITEM, PlaceLegs)                                                                                     \
    X(export_fits, TEAM, ExportTracks)                                                                                 \
    X(export_tracks, ITEM, ExportTracks)                                                                               \
    X(export_trd_matches, TEAM, ExportTrdMatches)                                                                      \
    X(export_dedx, ITEM, ExportDedx)                                                                                   \
    X(count_collision_tracks, ITEM, CountCollisionTracks)                                                              \
    X(export_hit_clusters, TEAM, ExportHits)                                                                           \
    X(export_hit_states, TEAM, ExportHits)                                                                             \
    X(export_residuals, TEAM, ExportHits)

#endif
