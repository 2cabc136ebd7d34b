/* One process's share of the events: of those selected, every count-th from the index-th on. */
#ifndef STANDALONE_RUN_LOOP_SHARD_H
#define STANDALONE_RUN_LOOP_SHARD_H

#include "tpctrack.h"

typedef struct {
    int index, count;
    bool automatic; /* it came from a launcher, which gives every process the same command line */
    int local_rank; /* among the processes of this node */
} Shard;

/* "I/N", or "auto" for what Slurm or MPI put into the environment. */
bool shard_parse(const char *text, Shard *shard, TpcError *error);
/* Completes an automatic shard: each job of a Slurm array takes a block of shards, one for each of its tasks. Jobs that
 * are submitted again to the same `folder` take the blocks that they had. Outside an array it does nothing. */
bool shard_join_array(Shard *shard, const char *folder, TpcError *error);

/* The node's processes take its GPUs in turn. 0 if there is none. */
int shard_device(const Shard *shard, TpcBackend backend);

#endif
