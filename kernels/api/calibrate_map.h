/* The part of the calibration that concerns the distortion map: it tracks events, and measures their primaries. */
#ifndef TPC_API_CALIBRATE_MAP_H
#define TPC_API_CALIBRATE_MAP_H

#include "context/context.h"

typedef struct {
    TpcTracker *tracker;
    const TpcDetector *detector;
    const TpcEvent **events; /* none lies in the tracker's memory */
    int event_count;
} CalibrationInput;

/* Fits distortion_scale and the settings error_map_ of a context with host pointers. */
bool calibrate_map(const CalibrationInput *input, Context *ctx, TpcError *error);

#endif
