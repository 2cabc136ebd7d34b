/* The host's side of math/debug_row.h. */
#ifndef TPC_DEBUG_ROWS_H
#define TPC_DEBUG_ROWS_H

#include "context/stage.h"

void begin_debug_rows(Run *run);

/* Sorts the rows into the result's tables. Fails if any did not fit, since chance would decide which. */
void end_debug_rows(Run *run, TpcResult *result);

#endif
