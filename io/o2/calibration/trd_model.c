/* trdrecoparam.dump: the parameters of the TRD's error model, in its first form or its most elaborate. */
#include <math.h>

#include "io/o2/calibration/files.h"
#include "tpctrack_host.h"

/* The order of the values in the shortest layout is not known, so it leaves the model of the field in force. */
enum { SHORTEST = 32, SIMPLE = 40, ELABORATE = 108 };
static const float DRIFT_DEPTH = 3;

bool is_trd_model(uint64_t layout) { return layout == SHORTEST || layout == SIMPLE || layout == ELABORATE; }

static TpcTrdModel simple_model(const float *value) {
    return (TpcTrdModel){.y_error = sqrtf(value[0]),
                         .y_best_snp = value[1],
                         .y_variance_by_snp = value[2],
                         .dy_variance = value[3],
                         .dy_best_snp = value[4],
                         .dy_variance_by_snp = value[5],
                         .dy_by_snp = {value[6], value[7], value[8]},
                         .z_by_tgl = value[9]};
}

/* Value 6 correlates y with dy. The filter measures y and z alone, so it has no use for it. */
static TpcTrdModel elaborate_model(const float *value) {
    return (TpcTrdModel){.y_best_snp = value[0],
                         .y_error = value[1],
                         .y_error_by_slope = value[2],
                         .y_variance_by_snp = value[3],
                         .dy_variance = value[4],
                         .dy_best_snp = value[0],
                         .dy_variance_by_snp = value[5],
                         .y_error_by_pull = {value[8], value[7]},
                         .y_variance_by_tracklet = value[9],
                         .dy_variance_by_tracklet = value[10],
                         .dy_by_slope = DRIFT_DEPTH,
                         .z_by_tgl = value[11]};
}

bool read_trd_model(Blob *blob, TpcDetector *detector) {
    blob_has_length(blob, PLAIN_PAYLOAD + blob_layout(blob));
    if (blob_layout(blob) == SHORTEST) return blob->ok;
    float values[ELABORATE / sizeof(float)] = {0};
    for (uint64_t i = 0; i < blob_layout(blob) / sizeof(float); i++)
        values[i] = blob_f32(blob, PLAIN_PAYLOAD + i * sizeof(float));
    const TpcTrdModel read = blob_layout(blob) == SIMPLE ? simple_model(values) : elaborate_model(values);
    TpcError cause;
    if (!tpc_check_trd_model(&read, &cause)) return blob_fail(blob, PLAIN_PAYLOAD, "%s", cause.message);
    TpcTrdModel *model = blob_allocate(blob, 1, sizeof *model, "the TRD's error model");
    if (model) *model = read;
    detector->trd_model = model;
    return blob->ok;
}
