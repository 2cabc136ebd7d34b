/* Writes the files that stand beside the events of an O2 data set. */
#ifndef IO_O2_DATASET_WRITER_H
#define IO_O2_DATASET_WRITER_H

#include "io/o2/dedx_file.h"
#include "io/o2/settings_file.h"
#include "io/o2/wiring.h"

bool settings_file_write(const char *folder, const DumpSettings *settings, SettingsLayout layout, TpcError *error);

/* tpczslinkmapping.dump, which pages need. */
bool link_mapping_write(const char *folder, const LinkMapping *mapping, TpcError *error);

/* tpcpadgaincalib.dump with a gain of 1 on every pad. O2 finds no clusters without such a file. */
bool unit_gains_write(const char *folder, TpcError *error);

/* What a data set's transform and dE/dx file say if it brings none of its own. */
typedef struct {
    float t0, drift_velocity; /* in time bins, and cm per bin */
    DeadPads dead;
} PlainCalibration;

/* O2 cannot run without tpctransform.dump, tpctransformhelper.dump and dEdxCalibContainer.dump. Writes those that
 * the folder lacks. */
bool missing_calibration_write(const char *folder, const PlainCalibration *calibration, TpcError *error);

#endif
