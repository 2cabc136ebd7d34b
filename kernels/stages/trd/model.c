/* The TRD's error model where no file gives one: ALICE's measurements at the four working points of the solenoid. */
#include "stages/trd/error_model.h"

typedef struct {
    float bz;
    float y_best_snp, y_variance_by_snp;
    float dy_variance, dy_best_snp, dy_variance_by_snp;
    float dy_by_snp[3];
} WorkingPoint;

static const WorkingPoint MEASURED[] = {{2, -0.0143f, 0.0455f, 0.001225f, -0.0098f, 0.0388f, {-0.1f, 1.89f, -0.4f}},
                                        {-2, 0.0143f, 0.0455f, 0.001225f, 0.0098f, 0.0388f, {0.1f, 1.89f, 0.4f}},
                                        {5, 0.125f, 0.0961f, 0.001681f, 0.15f, 0.1849f, {0.13f, 2.43f, -0.58f}},
                                        {-5, -0.14f, 0.1156f, 0.002209f, -0.15f, 0.2025f, {-0.15f, 2.34f, 0.56f}}};
static const float FIELD_TOLERANCE = 0.1f, Y_ERROR = 0.04f, Z_BY_TGL = 1.4f;

TpcTrdModel tpc_trd_model(const TpcDetector *detector) {
    if (detector->trd_model) return *detector->trd_model;
    for (const WorkingPoint *at = MEASURED; at < MEASURED + sizeof MEASURED / sizeof *MEASURED; at++)
        if (fabsf(detector->bz - at->bz) < FIELD_TOLERANCE)
            return (TpcTrdModel){.dy_by_snp = {at->dy_by_snp[0], at->dy_by_snp[1], at->dy_by_snp[2]},
                                 .dy_variance = at->dy_variance,
                                 .dy_variance_by_snp = at->dy_variance_by_snp,
                                 .dy_best_snp = at->dy_best_snp,
                                 .y_error = Y_ERROR,
                                 .y_variance_by_snp = at->y_variance_by_snp,
                                 .y_best_snp = at->y_best_snp,
                                 .z_by_tgl = Z_BY_TGL};
    /* Nothing was measured: the geometric deflection over 3 cm of drift, and errors of 1 cm. */
    return (TpcTrdModel){.dy_by_slope = 3, .dy_variance = 1, .y_error = 1, .z_by_tgl = Z_BY_TGL};
}

TpcTrdMeasurement tpc_trd_measure(const TpcTrdModel *model, uint64_t tracklet, const float point[4],
                                  const TpcTrdCrossing *track) {
    return trd_measure(model, tracklet, point, track);
}
