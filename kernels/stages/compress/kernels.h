/* The kernels of the stage compress. */
#ifndef TPC_COMPRESS_KERNELS_H
#define TPC_COMPRESS_KERNELS_H

#include "formats/compressed/block.h"
#include "formats/compressed/model.h"
#include "track/sets/records.h"

/* The legs that may become strands. Each is known by its place in `order`, and is then called a draft. */
typedef struct {
    TrackView legs;
    const int32_t *order;
} DraftLegs;

/* The clusters of the drafts. Draft d has the entries from start[d] on, length[d] of them. */
typedef struct {
    int32_t *start, *length;
    int32_t *hit;
    StrandPoint *points; /* encode_strands replaces pad and tick by their residuals, in all but a draft's first */
} Drafts;

/* The clusters, in the order of the hits. */
typedef struct {
    const TpcCluster *clusters;
    const int32_t *cluster_of;
} HitClusters;

typedef struct {
    DraftLegs from;
    int32_t *owner; /* per hit: the last draft that wants it; comes with NONE */
    int32_t *draft_room;
} ClaimForStrands;

typedef struct {
    DraftLegs from;
    HitClusters hits;
    const int32_t *owner;
    Drafts drafts;
} DraftStrands;

typedef struct {
    const StrandModel *model;
    const int32_t *order;
    const TrackFit *fits;
    Drafts drafts;
    uint8_t *qpt_code;
    int32_t *strand_length, *is_strand; /* per draft, to be scanned */
} EncodeStrands;

typedef struct {
    HitClusters hits;
    Drafts drafts;
    const uint8_t *qpt_code;
    const int32_t *attached_start, *strand_of;
    int32_t *owner; /* becomes NONE for the hits that stay loose after all */
    BlockWriter block;
} WriteStrands;

typedef struct {
    const int32_t *plane_start, *owner;
    int32_t *loose_start; /* gets the counts, to be scanned */
} CountLoose;

typedef struct {
    const int32_t *plane_start, *owner, *loose_start, *cluster_of;
    int32_t *loose_cluster;
    uint32_t *loose_in_plane;
} ListLoose;

typedef struct {
    const TpcCluster *clusters;
    const int32_t *loose_start, *loose_cluster;
    BlockWriter block;
} WriteLoose;

#define COMPRESS_KERNELS(X)                                                                                            \
    X(claim_for_strands, TEAM, ClaimForStrands)                                                                        \
    X(draft_strands, TEAM, DraftStrands)                                                                               \
    X(encode_strands, LANES, EncodeStrands)                                                                            \
    X(write_strands, TEAM, WriteStrands)                                                                               \
    X(count_loose, TEAM, CountLoose)                                                                                   \
    X(list_loose, TEAM, ListLoose)                                                                                     \
    X(write_loose, PLANE_ITEM, WriteLoose)

#endif
