/* Decodes the samples of a SamplePatch. */
#include "tpctrack_host.h"

#include "api/environment.h"
#include "backend/choice.h"
#include "backend/lifecycle.h"
#include "stages/decode/decode.h"

#include <string.h>

static void copy_samples(const SampleSet *samples, SamplePatch *patch) {
    for (const SampleBatch *batch = samples->batches; batch < samples->batches + samples->batch_count; batch++) {
        if (batch->first_time > batch->last_time) continue;
        const int region = stream_region(batch->stream);
        const int row = patch->plane % TPC_ROWS - region_first_row(region);
        if (batch->stream / SECTOR_STREAMS != patch->plane / TPC_ROWS || row < 0 || row >= region_rows(region))
            continue;
        for (int32_t i = batch->row_start[row]; i < batch->row_start[row + 1]; i++) {
            const int cell = sample_cell(samples->at[i]);
            const int pad = cell % region_line_cells(region) - LINE_MARGIN - patch->first_pad;
            const int bin = batch->origin + cell / region_line_cells(region) - patch->first_bin;
            if (pad >= 0 && pad < PATCH_PADS && bin >= 0 && bin < PATCH_BINS)
                patch->charge[bin][pad] = (float)sample_charge(samples->at[i]) / CHARGE_STEPS;
        }
    }
}

bool read_sample_patch(const TpcDetector *detector, const TpcSettings *settings, const TpcEvent *event,
                       SamplePatch *patch, TpcError *error) {
    USE_DEFAULT_ENVIRONMENT;
    Device *device = device_create(tpc_cpu_backend(), &(TpcTrackerOptions){.threads = 1}, error);
    if (!device) return false;
    const int sector = patch->plane / TPC_ROWS;
    const void *data[TPC_SECTORS] = {0};
    data[sector] = raw_data_of(event, sector);
    Run run;
    memset(patch->charge, 0, sizeof patch->charge);
    device_begin_run(device, settings, 0);
    run_begin(&run, device, detector, settings);
    Decoder decoder = begin_decoding(&run, event);
    const SampleSet samples = decode_sectors(&run, &decoder, (SectorRange){sector, sector + 1}, data);
    if (samples.count && !device_failed(device)) copy_samples(&samples, patch);
    const bool ok = device_end_run(device, &(TpcResult){0}, error);
    device_destroy(device);
    return ok;
}
