/* Stage compress: the clusters in O2's compressed form, with strands along the legs of our tracks.
 *
 * The block holds every cluster once, with its charges and widths shortened, unless the setting remove_clusters takes
 * it. It is made in three steps, in this order, each of which writes one of its parts. */
#ifndef TPC_COMPRESS_COMPRESS_H
#define TPC_COMPRESS_COMPRESS_H

#include "context/contract.h"
#include "stages/compress/kernels.h"
#include "track/sets/track_set.h"

typedef struct {
    BlockHead head;      /* complete after the last step */
    uint64_t most_bytes; /* that the block may come to have; known after the first */
    BlockPart part;      /* that the latest step wrote */
    uint8_t *bytes;      /* of that part, in device memory */
    Drafts drafts;       /* from the first step, until the second gives them back */
} GrowingBlock;

/* Only the owners of the hits that legs list need be known. */
GrowingBlock compress_attached(Run *run, const TpcCluster *clusters, const HitSet *hits, const TrackSet *legs,
                               const Owners *owners);
void compress_strands(Run *run, const TrackFit *fits, GrowingBlock *block);
/* If clusters are removed, all owners must be known by now. */
void compress_loose(Run *run, const TpcCluster *clusters, const HitSet *hits, const Owners *owners,
                    GrowingBlock *block);

Breach breach_of_compress(Audit *audit, int32_t clusters, GrowingBlock block);

#endif
