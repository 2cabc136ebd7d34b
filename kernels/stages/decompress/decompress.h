/* Stage decompress: from O2's block of compressed clusters to clusters on the device.
 *
 * A plane has its attached clusters first and then its loose ones, both in the order of the block. */
#ifndef TPC_DECOMPRESS_DECOMPRESS_H
#define TPC_DECOMPRESS_DECOMPRESS_H

#include "stages/decompress/kernels.h"
#include "track/sets/hit_set.h"

typedef struct {
    BlockHead head;
    BlockArrays host, device;
    int32_t loose_start[TPC_PLANES + 1], loose_in_plane[TPC_PLANES];
    uint32_t plane_start[TPC_PLANES + 1];
    int32_t *device_plane_start;
    const StrandModel *model;
    StrandPoint *points; /* the attached clusters' pads and times */
    Counter *failed_strands, *lost_clusters;
    PlaceAttached placing;
    DecodeLoose loose_decoder;
} Decompressor;

/* The block has passed block_check. `on_device` is where its arrays will be; each of the steps below says which it
 * reads. The decompressor lasts as long as the run, and is NULL after a failure. */
Decompressor *begin_decompressing(Run *run, const void *block, BlockArrays on_device);
/* Reads the arrays that have an entry for each strand or step. */
void follow_strands(Run *run, Decompressor *job);
/* Counts the clusters of each plane, and notes what is lost to failed strands or to the time cut. If there is such a
 * cut, it reads the loose clusters' times. */
bool has_time_cut(const Decompressor *job);
ClusterSet count_clusters(Run *run, Decompressor *job);
/* These two read the arrays of such clusters, and write them into the set. */
void place_attached_clusters(Run *run, Decompressor *job);
void place_loose_clusters(Run *run, Decompressor *job, SectorRange sectors);

#endif
