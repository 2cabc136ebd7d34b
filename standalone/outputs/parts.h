/* Joins output folders that each cover some events of one run: shards, or the finished events of a shard. */
#ifndef STANDALONE_OUTPUTS_PARTS_H
#define STANDALONE_OUTPUTS_PARTS_H

#include "standalone/outputs/outputs.h"

/* Adds the part's events to `record`, and links or copies its events' files into `folder`. */
bool part_add_events(const char *part, const json_t *part_record, json_t *record, const char *folder, TpcError *error);

#endif
