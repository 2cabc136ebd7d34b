/* Clusters as a table with the columns sector, row, pad and time, and optionally qmax, qtot, flags, label, sigma_pad
 * and sigma_time. docs/data.md has the forms that are accepted. */
#ifndef IO_TEXT_CLUSTER_CSV_H
#define IO_TEXT_CLUSTER_CSV_H

#include "io/dataset.h"

/* Finds the header, and notes the columns and lines that are left out. */
bool cluster_csv_inspect(DataSet *data, TpcError *error);

/* Fills `event`, which is zero but for its index and allocator, and which the caller frees even after a failure. */
bool cluster_csv_read(const DataSet *data, unsigned parts, Event *event, TpcError *error);

#endif
