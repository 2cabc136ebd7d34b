/* Stage decompress: from O2's block of compressed clusters to clusters on the device.
 *
 * A plane has its attached clusters first and then its loose ones, both in the order of the block. */
#ifndef TPC_DECOMPRESS_DECOMPRESS_H
#define TPC_DECOMPRESS_DECOMPRESS_H

#include "track/sets/hit_set.h"

/* The block must have passed block_check. The clusters are completed part by part, through next_planes. What is lost
 * to failed chains or to the time cut goes into the result's notes. */
ClusterSet decompress_clusters(Run *run, const TpcCompressed *compressed, TpcResult *result);

#endif
