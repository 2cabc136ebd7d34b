/* Reads the labels and particles of a truth.N.npz. What it says of tracks is passed over. */
#ifndef IO_NPZ_TRUTH_TABLE_H
#define IO_NPZ_TRUTH_TABLE_H

#include "io/event.h"

/* Fills event->truth for so many clusters, in the order of their table. The caller frees it even after a failure. */
bool truth_table_read(const char *path, uint32_t clusters, Event *event, TpcError *error);

#endif
