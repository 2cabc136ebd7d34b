/* What the host finds out about the caller's clusters while they travel. */
#ifndef TPC_RUN_SURVEY_H
#define TPC_RUN_SURVEY_H

#include "context/context.h"

/* The ticks between which nearly all of them lie. */
void sample_cluster_times(const TpcEvent *event, int32_t *first, int32_t *last);

/* These stop at the first clusters that differ, so that only data without widths or charges are read whole. */
Measured measured_in_clusters(const TpcEvent *event);
Measured measured_in_block(const void *block);

#endif
