/* Clusters as a table with the columns sector, row, pad and time, and optionally qmax, qtot, flags, label, sigma_pad
 * and sigma_time. */
#ifndef IO_TEXT_CLUSTER_CSV_H
#define IO_TEXT_CLUSTER_CSV_H

#include "io/event.h"
#include "io/text/csv_table.h"

/* Fails if there is no header. */
bool cluster_csv_inspect(CsvSource source, CsvNotes *notes, TpcError *error);

/* Fills `event`, which is zero but for its index and allocator, and which the caller frees even after a failure. */
bool cluster_csv_read(CsvSource source, unsigned parts, Event *event, TpcError *error);

#endif
