/* How a shard survives a kill. Each finished event becomes an output folder of its own, in a hidden folder of
 * the shard's, and at the end these are joined like shards. A fingerprint of the command, the executable and the data
 * files says whether what is there may be used. */
#ifndef STANDALONE_RUN_LOOP_CHECKPOINT_H
#define STANDALONE_RUN_LOOP_CHECKPOINT_H

#include "standalone/outputs/outputs.h"

typedef struct {
    const StagingFolder *staging;
    const DataSet *data;
    bool automatic;  /* a launcher chose the shard */
    json_t *record;  /* the shard's; it has no events before they are loaded */
    uint64_t common; /* the fingerprint of all but the events' files */
} Checkpoint;

/* Gives the record the fingerprint of the shard's `events`. Fails if the folder holds another shard's results. */
bool checkpoint_begin(Checkpoint *checkpoint, const int *events, int count, TpcError *error);
/* True if the folder holds this very shard, finished. */
bool checkpoint_complete(const Checkpoint *checkpoint);
bool checkpoint_has(const Checkpoint *checkpoint, int event);
/* `entry` is the event's for run.json. */
bool checkpoint_save(const Checkpoint *checkpoint, const OutputChoice *choice, TrackedEvent tracked, json_t *entry,
                     TpcError *error);
/* Adds a saved event to the record, the outputs and the staging folder. */
bool checkpoint_load(const Checkpoint *checkpoint, const Outputs *outputs, int event, TpcError *error);
void checkpoint_remove(const Checkpoint *checkpoint);

#endif
