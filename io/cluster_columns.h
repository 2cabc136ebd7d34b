/* The columns of a table of clusters, be it a CSV or a NumPy archive. */
#ifndef IO_CLUSTER_COLUMNS_H
#define IO_CLUSTER_COLUMNS_H

#include "io/event.h"
#include "io/string_value.h"

enum { SECTOR, ROW, PAD, TIME, Q_MAX, Q_TOTAL, FLAGS, LABEL, SIGMA_PAD, SIGMA_TIME, COLUMN_COUNT, REQUIRED = TIME + 1 };

typedef struct {
    const char *name, *other_name;
    double min, max; /* those of a native cluster's fields */
    bool whole;
} ClusterColumn;

extern const ClusterColumn CLUSTER_COLUMNS[COLUMN_COUNT];

bool cluster_column_holds(int column, double value);
/* For messages: "a whole number from 0 to 35". */
String cluster_column_range(int column);

/* One row, whose columns hold their values; NaN stands for one that is not given. Returns the cluster's plane. */
uint16_t cluster_from_columns(const double value[COLUMN_COUNT], TpcCluster *cluster);

#endif
