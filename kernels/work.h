/* Everything that a kernel can reach. */
#ifndef TPC_WORK_H
#define TPC_WORK_H

#include "settings_table.h"

typedef struct Work {
    struct TpcSettings settings;
    const int32_t *plane_start;
    const TpcCluster *clusters;
    int32_t *last_time;
} Work;

#endif
