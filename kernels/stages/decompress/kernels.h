/* The kernels of the stage decompress. */
#ifndef TPC_DECOMPRESS_KERNELS_H
#define TPC_DECOMPRESS_KERNELS_H

#include "formats/compressed/block.h"
#include "formats/compressed/model.h"

/* Attached clusters are counted by plane in groups of so many, one team to a group. The size changes no result. */
enum { ATTACHED_GROUP = 8192 };
/* The plane of a cluster that its strand never reached, and the rank of one that is left out for any reason. */
enum { LOST_PLANE = UINT16_MAX, NO_RANK = UINT16_MAX };

typedef struct {
    const uint16_t *strand_length;
    int32_t *strand_start; /* gets the lengths, to be scanned */
} CopyStrandLengths;

typedef struct {
    BlockArrays block;
    int32_t differences;
    const StrandModel *model;
    const int32_t *strand_start;
    StrandPoint *points;
    Counter *failed_strands, *lost_clusters;
} DecodeStrands;

typedef struct {
    const StrandPoint *points;
    int32_t attached, tick_cut;
    int32_t *group_counts; /* per group and plane; comes with zeros */
    uint16_t *rank;        /* per attached cluster: its place among those of its group and plane */
} RankAttached;

typedef struct {
    int32_t groups;
    int32_t *group_counts; /* each becomes the sum over the earlier groups */
    int32_t *attached_in_plane;
    int32_t *plane_sizes; /* comes with the loose clusters, and gets the attached ones added */
} SumGroups;

typedef struct {
    BlockArrays block;
    const StrandPoint *points;
    const uint16_t *rank;
    const int32_t *group_start, *plane_start;

    TpcCluster *clusters;
} PlaceAttached;

typedef struct {
    BlockArrays block;
    int32_t differences, tick_cut;
    const int32_t *loose_start; /* per plane, in the block */
} LooseClusters;

typedef struct {
    LooseClusters loose;
    int32_t *plane_sizes;
} CountLooseInTime;

typedef struct {
    LooseClusters loose;
    int32_t first_plane;
    const int32_t *plane_start, *attached_in_plane;
    TpcCluster *clusters;
} DecodeLoose;

#define DECOMPRESS_KERNELS(X)                                                                                          \
    X(copy_strand_lengths, ITEM, CopyStrandLengths)                                                                    \
    X(decode_strands, LANES, DecodeStrands)                                                                            \
    X(rank_attached, TEAM, RankAttached)                                                                               \
    X(sum_groups, ITEM, SumGroups)                                                                                     \
    X(place_attached, ITEM, PlaceAttached)                                                                             \
    X(count_loose_in_time, TEAM, CountLooseInTime)                                                                     \
    X(decode_loose, TEAM, DecodeLoose)

#endif
