/* The kernels that give every hit an owner. */
#ifndef TPC_ATTACH_KERNELS_H
#define TPC_ATTACH_KERNELS_H

#include "track/order/kernels.h"
#include "track/sets/owners.h"

typedef struct {
    const TrackFit *fits;
    Flights flights;
    Owners owners;
} MarkLegs;

typedef struct {
    TrackView legs;
    Owners owners;
} ClaimLegHits;

typedef struct {
    HitIndex hits;
    uint8_t *tags; /* the same */
    Owners owners;
} JudgeHits;

typedef struct {
    TrackSource source;
    Owners owners;
} ProtectGaps;

/* Each leg has two ends, the inner one first. */
enum { LEG_ENDS = 2, LOOPER_KEY_BITS = 9 };

typedef struct {
    TrackView legs;
    const TrackFit *fits;
    Flights flights;
    float *length; /* per end: of the path that leads on from it, in cm; 0 if it is not followed */
    SortPairs out;
} KeyLoopers;

typedef struct {
    TrackSource source;
    const TrackFit *fits;
    const int32_t *order; /* of the ends */
    const float *length;
    Owners owners;
} FollowLoopers;

/* Per cluster, in device memory. */
typedef struct {
    uint32_t *track;
    uint8_t *kind, *fate; /* a TpcClusterClass, and a TpcClusterFate */
} ClusterOwners;

typedef struct {
    Owners owners;
    const int32_t *cluster_of;
    const uint32_t *track_of;
    ClusterOwners out;
} ClassifyClusters;

#define ATTACH_KERNELS(X)                                                                                              \
    X(mark_legs, ITEM, MarkLegs)                                                                                       \
    X(claim_leg_hits, TEAM, ClaimLegHits)                                                                              \
    X(judge_hits, PLANE_LANES, JudgeHits)                                                                              \
    X(protect_gaps, TEAM, ProtectGaps)                                                                                 \
    X(key_loopers, ITEM, KeyLoopers)                                                                                   \
    X(follow_loopers, LANES, FollowLoopers)                                                                            \
    X(classify_clusters, ITEM, ClassifyClusters)

#endif
