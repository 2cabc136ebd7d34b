#include "sim/tpc.h"

#include "io/o2/dataset_writer.h"

enum { TIME_FIELD_BINS = 1 << 18 };

static const struct {
    int first_row;
    double first_x, height, width;
} PAD_LAYOUT[PAD_REGIONS + 1] = {{0, 85.225, .75, .416},   {17, 97.975, .75, .420}, {32, 109.225, .75, .420},
                                 {48, 121.225, .75, .436}, {63, 135.2, 1, .6},      {81, 153.2, 1, .6},
                                 {97, 171.4, 1.2, .608},   {113, 190.6, 1.2, .588}, {127, 209.65, 1.5, .604},
                                 {140, 229.15, 1.5, .607}, {TPC_ROWS, 0, 0, 0}};

static const uint8_t PADS[TPC_ROWS] = {
    66,  66,  66,  68,  68,  68,  70,  70,  70,  72,  72,  72,  74,  74,  74,  74,  76,  76,  76,  76,  78,  78,
    78,  80,  80,  80,  82,  82,  82,  84,  84,  84,  86,  86,  86,  88,  88,  88,  90,  90,  90,  90,  92,  92,
    92,  94,  94,  94,  92,  92,  92,  94,  94,  94,  96,  96,  96,  98,  98,  98,  100, 100, 100, 76,  76,  76,
    76,  78,  78,  78,  80,  80,  80,  80,  82,  82,  82,  84,  84,  84,  84,  86,  86,  86,  88,  88,  88,  90,
    90,  90,  90,  92,  92,  92,  94,  94,  94,  94,  96,  96,  96,  98,  98,  98,  100, 100, 102, 102, 102, 104,
    104, 104, 106, 110, 110, 112, 112, 112, 114, 114, 114, 116, 116, 116, 118, 118, 118, 118, 118, 120, 120, 122,
    122, 124, 124, 124, 126, 126, 128, 128, 128, 130, 130, 132, 132, 132, 134, 134, 136, 136, 138, 138};

void sim_pad_rows(PadRow rows[TPC_ROWS]) {
    for (int region = 0; region < PAD_REGIONS; region++)
        for (int row = PAD_LAYOUT[region].first_row; row < PAD_LAYOUT[region + 1].first_row; row++)
            rows[row] =
                (PadRow){PAD_LAYOUT[region].first_x + (row - PAD_LAYOUT[region].first_row) * PAD_LAYOUT[region].height,
                         PAD_LAYOUT[region].height, PAD_LAYOUT[region].width, PADS[row], region};
}

bool sim_check_length(double last_time, int collisions, double rate_khz, TpcError *error) {
    return last_time < TIME_FIELD_BINS ||
           tpc_fail(error, TPC_BAD_INPUT,
                    "%d collisions at %g kHz take %.0f time bins, but a cluster's time field holds %d; "
                    "raise the rate or spread the collisions over several events",
                    collisions, rate_khz, last_time, TIME_FIELD_BINS);
}

bool sim_write_calibration(const char *folder, PadTest *is_dead, const void *simulation, TpcError *error) {
    PlainCalibration calibration = {.t0 = tpc_detector_nominal().time_offset,
                                    .drift_velocity =
                                        (float)SIM_DRIFT_CM_PER_US * (float)SIM_BIN_US}; /* rounded as in O2 */
    PadRow rows[TPC_ROWS];
    sim_pad_rows(rows);
    for (int sector = 0; sector < TPC_SECTORS; sector++)
        for (int row = 0, in_sector = 0; row < TPC_ROWS; row++)
            for (int pad = 0; pad < rows[row].pads; pad++, in_sector++)
                if (is_dead(simulation, sector, row, pad)) mark_dead_pad(&calibration.dead, sector, in_sector);
    return missing_calibration_write(folder, &calibration, error);
}
