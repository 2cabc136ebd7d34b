/* The kernels of the stage compress. */
#ifndef TPC_COMPRESS_KERNELS_H
#define TPC_COMPRESS_KERNELS_H

#include "formats/compressed/block.h"
#include "formats/compressed/model.h"
#include "track/order/kernels.h"
#include "track/sets/owners.h"
#include "track/sets/records.h"

/* A leg's draft lists the attached clusters that it owns: those from start[leg] up to start[leg + 1]. */
typedef struct {
    int32_t *start;
    StrandPoint *points;
    int32_t count;
} Drafts;

/* Encoding cuts a draft into strands, mostly one. In each point but a strand's first it replaces pad and tick by their
 * residuals, and sets this bit of the tick. */
enum { IS_STEP = 1 << 24 };

typedef struct {
    Drafts drafts;
    uint8_t *qpt_code;     /* per draft */
    int32_t *first_strand; /* per draft; encode_strands gives the counts, to be scanned */
} EncodedDrafts;

typedef struct {
    Owners owners;
    Drafts drafts; /* start gets the lengths, to be scanned */
} SizeDrafts;

typedef struct {
    TrackView legs;
    const TpcCluster *clusters;
    const int32_t *cluster_of;
    Owners owners;
    Drafts drafts;
    BlockWriter block;
} DraftStrands;

enum { DRAFT_KEY_BITS = 8 };

typedef struct {
    Drafts drafts;
    SortPairs out;
} KeyDrafts;

typedef struct {
    const int32_t *order;
    const StrandModel *model;
    const TrackFit *fits;
    EncodedDrafts encoded;
} EncodeStrands;

typedef struct {
    EncodedDrafts encoded;
    BlockWriter block;
} WriteStrands;

typedef struct {
    const int32_t *plane_start;
    Owners owners;
    int32_t *loose_start; /* gets the counts, to be scanned */
    Counter *attached;
} CountLoose;

typedef struct {
    const int32_t *plane_start, *loose_start, *cluster_of;
    Owners owners;
    int32_t *loose_cluster;
    uint32_t *loose_in_plane;
} ListLoose;

typedef struct {
    const TpcCluster *clusters;
    const int32_t *loose_start, *loose_cluster;
    BlockWriter block;
} WriteLoose;

#define COMPRESS_KERNELS(X)                                                                                            \
    X(size_drafts, ITEM, SizeDrafts)                                                                                   \
    X(draft_strands, TEAM, DraftStrands)                                                                               \
    X(key_drafts, ITEM, KeyDrafts)                                                                                     \
    X(encode_strands, LANES, EncodeStrands)                                                                            \
    X(write_strands, TEAM, WriteStrands)                                                                               \
    X(count_loose, TEAM, CountLoose)                                                                                   \
    X(list_loose, TEAM, ListLoose)                                                                                     \
    X(write_loose, PLANE_ITEM, WriteLoose)

#endif
