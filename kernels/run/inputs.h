/* The part of the schedule that differs between the kinds of input: how their sectors travel to the device, and which
 * stages make clusters of them. */
#ifndef TPC_RUN_INPUTS_H
#define TPC_RUN_INPUTS_H

#include "backend/overlap.h"
#include "stages/cluster/cluster.h"
#include "stages/decode/decode.h"
#include "stages/decompress/decompress.h"

typedef struct {
    const TpcEvent *event;
    /* Of clusters. */
    const TpcCluster *clusters;
    const int32_t *plane_start;
    /* Of pages or digits. */
    const void *sector_data[TPC_SECTORS];
    Decoder decoder;
    ClusterFinder finder;
    /* Of compressed clusters. */
    const void *block_arrays[BLOCK_ARRAY_COUNT];
    Decompressor *decompressor;
    Signal attached_arrival;
} Input;

uint64_t input_bytes(const TpcEvent *event);

/* Does what must come before any part is sent. */
void open_input(Run *run, Input *input, const TpcEvent *event, ClusterDetail detail);
/* Whether all parts should be sent before begin_input. */
bool is_needed_whole(const Input *input);
void send_input(Run *run, Input *input, SectorRange sectors);
/* Does what can be done while the first parts travel. Tells the cluster model what was measured. */
void begin_input(Run *run, Input *input, ClusterSet *clusters);
/* For sectors that have arrived, in rising order. */
void make_clusters(Run *run, Input *input, SectorRange sectors, ClusterSet *clusters);
void release_clusters(Run *run, const Input *input, const ClusterSet *clusters);

#endif
