/* Clusters as a table with the columns sector, row, pad and time, and optionally qmax, qtot, flags, label, sigma_pad
 * and sigma_time. docs/data.md has the forms that are accepted. */
#ifndef IO_TEXT_CLUSTER_CSV_H
#define IO_TEXT_CLUSTER_CSV_H

#include "io/event.h"
#include "io/string_value.h"

typedef struct {
    const char *path;
    const char *piped_text; /* if the path is a pipe, which can be read only once: all that came from it */
} CsvSource;

/* The columns and lines that are left out. Each is empty if there are none. */
typedef struct {
    String columns, lines_above, comments;
} CsvNotes;

/* Fails if there is no header. */
bool cluster_csv_inspect(CsvSource source, CsvNotes *notes, TpcError *error);

/* Fills `event`, which is zero but for its index and allocator, and which the caller frees even after a failure. */
bool cluster_csv_read(CsvSource source, unsigned parts, Event *event, TpcError *error);

#endif
