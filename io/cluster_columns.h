/* The columns of a table of clusters, be it a CSV or a NumPy archive. */
#ifndef IO_CLUSTER_COLUMNS_H
#define IO_CLUSTER_COLUMNS_H

#include "io/event.h"
#include "io/number_column.h"

enum { SECTOR, ROW, PAD, TIME, Q_MAX, Q_TOTAL, FLAGS, LABEL, SIGMA_PAD, SIGMA_TIME, COLUMN_COUNT, REQUIRED = TIME + 1 };

/* Their limits are those of a native cluster's fields. */
extern const NumberColumn CLUSTER_COLUMNS[COLUMN_COUNT];

/* One row, whose columns hold their values; NaN stands for one that is not given. Returns the cluster's plane. */
uint16_t cluster_from_columns(const double value[COLUMN_COUNT], TpcCluster *cluster);

#endif
