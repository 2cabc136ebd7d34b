/* clusters.N.npz and truth.N.npz as input: the tables that `run --tables` writes, perhaps edited. docs/tables.md says
 * which arrays count. */
#ifndef IO_NPZ_CLUSTER_TABLE_H
#define IO_NPZ_CLUSTER_TABLE_H

#include "io/event.h"

/* Fills `event`, which is zero but for its index and allocator, and which the caller frees even after a failure.
 * With READ_TRUTH it takes the truth.N.npz beside the table, if there is one. */
bool cluster_table_read(const char *path, unsigned parts, Event *event, TpcError *error);

#endif
