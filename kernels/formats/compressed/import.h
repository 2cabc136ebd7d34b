/* Brings the format's model of the detector to the device. */
#ifndef TPC_COMPRESSION_IMPORT_H
#define TPC_COMPRESSION_IMPORT_H

#include "context/stage.h"
#include "formats/compressed/model.h"

static inline const ChainModel *import_chain_model(Run *chain, float bz, int32_t frame_bins) {
    ChainModel *model = device_take_host(chain->device, 1, sizeof *model);
    if (model) chain_model_init(model, bz, frame_bins);
    return device_import(chain->device, "chain model", model, 1, sizeof *model);
}

#endif
