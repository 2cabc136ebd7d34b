/* The part of the stage that runs on the host, since it has only a few things for each collision to look at. */
#ifndef TPC_HOST_FIT_PEAKS_H
#define TPC_HOST_FIT_PEAKS_H

#include "context/stage.h"
#include "stages/collisions/kernels.h"

/* Side A's and then side C's, each in order of time. */
typedef struct {
    const Peak *at;
    const float *profiles;
    int32_t count;
} Peaks;

/* Makes collisions of the peaks and the given times, in order of time, and returns their number. `collisions` has room
 * for one for each of both.  */
int32_t pair_peaks(Run *run, Peaks peaks, TpcCollisionTimes given, Collision *collisions);

/* From legs that point sharply, whose time is thus roughly known. */
WidthScale fit_width_scale(const Context *ctx, const TimeClues *sample, int32_t count);

#endif
