/* Turns a frame's digits into clusters, sector by sector, with the tracker's cluster finder on the CPU and its default
 * settings. That is all that the simulation takes from the tracker. */
#ifndef SIM_FULL_CLUSTERS_H
#define SIM_FULL_CLUSTERS_H

#include "io/o2/digit.h"
#include "sim/full/frame.h"

typedef struct FrameClusters FrameClusters;

/* NULL on failure. */
FrameClusters *frame_clusters_create(const Frame *frame, TpcError *error);
void frame_clusters_destroy(FrameClusters *clusters);

/* For all sectors in turn. */
bool frame_clusters_add_sector(FrameClusters *clusters, int sector, const SectorDigits *digits, TpcError *error);

/* All clusters, with their labels if the frame has truth. The event lasts as long as `clusters`, and is not freed. */
const Event *frame_clusters_event(FrameClusters *clusters);

#endif
