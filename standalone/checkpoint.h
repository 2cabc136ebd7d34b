/* How a shard survives a kill. Each finished event becomes a whole output folder of its own, in a hidden folder of
 * the shard's, and at the end these are joined like shards. A fingerprint of the command, the executable and the data
 * says whether what is there may be used. */
#ifndef STANDALONE_CHECKPOINT_H
#define STANDALONE_CHECKPOINT_H

#include "standalone/outputs.h"

/* Adds the fingerprint to `record`, which has no events yet. Fails if the folder holds another shard's results. */
bool checkpoint_begin(const Draft *draft, const DataSet *data, json_t *record, TpcError *error);
/* True if the folder holds this very shard, finished. */
bool checkpoint_complete(const Draft *draft, const json_t *record);
bool checkpoint_has(const Draft *draft, const json_t *record, int event);
/* `entry` is the event's for run.json. */
bool checkpoint_save(const Draft *draft, const json_t *record, const OutputChoice *choice, TrackedEvent tracked,
                     json_t *entry, TpcError *error);
/* Adds a saved event to the record, the outputs and the draft. */
bool checkpoint_load(const Draft *draft, json_t *record, const Outputs *outputs, int event, TpcError *error);
void checkpoint_remove(const Draft *draft);

#endif
