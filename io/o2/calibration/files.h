/* The readers of single calibration files. Each reports through its blob. */
#ifndef IO_O2_CALIBRATION_FILES_H
#define IO_O2_CALIBRATION_FILES_H

#include "io/o2/calibration.h"
#include "io/o2/calibration/blob.h"
#include "io/o2/gain_file.h"

/* tpctransform.dump. Both change the detector's rows and drift, and give it a distortion if the maps shift anything.
 * `folder` holds the companion maps; NULL: there are none. */
enum { TRANSFORM_OF_2024 = 4552, TRANSFORM_OF_2025 = 4568 }; /* the layouts that read_transform_2024 takes */
bool is_transform_2024(uint64_t layout);
bool read_transform_2024(Blob *blob, const char *folder, TpcDetector *detector);
bool is_transform_2026(uint64_t layout);
bool read_transform_2026(Blob *blob, TpcDetector *detector);
/* One interim version wrote the 2026 layout without its splines. */
bool transform_2026_lacks_splines(Blob *blob);

/* matlut.dump */
bool is_material_table(uint64_t layout);
bool read_material_table(Blob *blob, TpcDetector *detector);

/* trdrecoparam.dump */
bool is_trd_model(uint64_t layout);
bool read_trd_model(Blob *blob, TpcDetector *detector);

/* tpcpadgaincalib.dump and tpczslinkmapping.dump */
bool read_pad_gains(Blob *blob, TpcDetector *detector);
bool read_link_mapping(Blob *blob, TpcDetector *detector);
/* For parts of a blob: O2's table of the rows' first pads, and its map of a number for every pad. */
void check_first_pads(Blob *blob, const uint16_t first_pad[TPC_ROWS]);
void read_pad_map(Blob *blob, const GainFile *map, float *values);

/* dEdxCalibContainer.dump */
bool is_dedx_container(uint64_t layout);
bool read_dedx_container(Blob *blob, TpcDetector *detector, ResponseReport *report);

#endif
