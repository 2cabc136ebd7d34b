/* The one implementation of the TRD's error model, TpcTrdModel: for the search and the fit, on host and device. */
#ifndef TPC_TRD_ERROR_MODEL_H
#define TPC_TRD_ERROR_MODEL_H

#include "detector/trd_chambers.h"
#include "math/scalar.h"

#define TRD_MAX_PULL 10.0f
#define TRD_LEAST_VARIANCE 1e-6f /* so that no model can make a measurement exact */

INLINE float trd_square(float a) { return a * a; }

INLINE TpcTrdMeasurement trd_measure(const TpcTrdModel *model, uint64_t tracklet, const float point[4],
                                     const TpcTrdCrossing *track) {
    const float snp = track->snp, slope = snp / sqrtf(1.0f - snp * snp), crowd = (float)track->tracklets_in_chamber;
    TpcTrdMeasurement measured;
    measured.expected_dy =
        model->dy_by_snp[0] + snp * (model->dy_by_snp[1] + snp * model->dy_by_snp[2]) + model->dy_by_slope * slope;
    measured.dy_variance = scalar_max(model->dy_variance + model->dy_variance_by_tracklet * crowd +
                                          model->dy_variance_by_snp * trd_square(snp - model->dy_best_snp),
                                      TRD_LEAST_VARIANCE);
    const float pull = scalar_min(fabsf(point[3] - measured.expected_dy) / sqrtf(measured.dy_variance), TRD_MAX_PULL);
    const float across =
        scalar_max(trd_square(model->y_error + model->y_error_by_slope * fabsf(slope)) +
                       model->y_variance_by_snp * trd_square(snp - model->y_best_snp) +
                       trd_square(pull * (model->y_error_by_pull[0] + pull * model->y_error_by_pull[1])) +
                       model->y_variance_by_tracklet * crowd,
                   TRD_LEAST_VARIANCE);

    /* A pad is tilted, so its y depends on where along it the track passes. */
    const float length = trd_row_length(tracklet), along = length * length / 12.0f, from_track = point[2] - track->z;
    const float tilt = trd_tilt(TPC_TRD_CHAMBER(tracklet) % TPC_TRD_LAYERS), norm = 1.0f / (1.0f + tilt * tilt);
    const bool z_known = fabsf(from_track) < length && track->z_variance < along;
    measured.y = point[1] - (z_known ? tilt * from_track : 0.0f);
    measured.z = point[2] + model->z_by_tgl * track->tgl;
    measured.yy = norm * (across + tilt * tilt * along);
    measured.yz = norm * tilt * (along - across);
    measured.zz = norm * (tilt * tilt * across + along);
    return measured;
}

#endif
