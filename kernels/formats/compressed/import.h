/* Brings the format's model of the detector to the device. */
#ifndef TPC_COMPRESSION_IMPORT_H
#define TPC_COMPRESSION_IMPORT_H

#include "context/stage.h"
#include "formats/compressed/model.h"

static inline const StrandModel *import_strand_model(Run *strand, float bz, int32_t frame_bins) {
    StrandModel *model = device_take_host(strand->device, 1, sizeof *model);
    if (model) strand_model_init(model, bz, frame_bins);
    return device_import(strand->device, "strand model", model, 1, sizeof *model);
}

#endif
