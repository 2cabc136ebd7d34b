#include "io/cluster_columns.h"

#include <math.h>

enum { WIDTH_STEPS = 32 };

const NumberColumn CLUSTER_COLUMNS[COLUMN_COUNT] = {
    {"sector", "slice", 0, TPC_SECTORS - 1, true}, {"row", "pad_row", 0, TPC_ROWS - 1, true},
    {"pad", "pad", 0, 1023.984375, false},         {"time", "time_bin", 0, 262143.984375, false},
    {"qmax", "q_peak", 0, UINT16_MAX, false},      {"qtot", "q_total", 0, UINT16_MAX, false},
    {"flags", "flag", 0, UINT8_MAX, true},         {"label", "mc_label", -9e15, 9e15, true},
    {"sigma_pad", "pad_sigma", 0, 1000, false},    {"sigma_time", "time_sigma", 0, 1000, false}};

static double given_or(double value, double otherwise) { return isnan(value) ? otherwise : value; }

/* One charge that is missing follows from the other, as in a cluster of ordinary shape. */
uint16_t cluster_from_columns(const double value[COLUMN_COUNT], TpcCluster *cluster) {
    cluster_pack(value[PAD], value[TIME], (unsigned)given_or(value[FLAGS], 0), cluster);
    const double ratio = (double)cluster->q_total / cluster->q_max;
    const double total = given_or(value[Q_TOTAL], given_or(value[Q_MAX] * ratio, cluster->q_total));
    cluster->q_total = (uint16_t)round(fmin(total, UINT16_MAX));
    cluster->q_max = (uint16_t)round(given_or(value[Q_MAX], total / ratio));
    cluster->sigma_pad = (uint8_t)round(fmin(given_or(value[SIGMA_PAD] * WIDTH_STEPS, cluster->sigma_pad), UINT8_MAX));
    cluster->sigma_time =
        (uint8_t)round(fmin(given_or(value[SIGMA_TIME] * WIDTH_STEPS, cluster->sigma_time), UINT8_MAX));
    return (uint16_t)(value[SECTOR] * TPC_ROWS + value[ROW]);
}
