/* What the library itself needs of a tracker, beside the public calls. */
#ifndef TPC_TRACKER_H
#define TPC_TRACKER_H

#include "backend/device.h"
#include "model/sample.h"

/* Tracks an event, and samples at most so many tracks. They last until the tracker's next run. */
bool tracker_sample(TpcTracker *tracker, const TpcDetector *detector, const TpcSettings *settings,
                    const TpcEvent *event, SampleSizes most, TrackSamples *samples, TpcError *error);
const Device *tracker_device(const TpcTracker *tracker);

#endif
