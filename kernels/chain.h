/* The tracking chain, on any device. Failures show in device_failed. */
#ifndef TPC_CHAIN_H
#define TPC_CHAIN_H

#include "backend/device.h"

/* Fills the tracks of a zeroed `result`, and what `want` asks for. */
void chain_track(Device *device, const TpcDetector *detector, const TpcSettings *settings, const TpcEvent *event,
                 unsigned want, TpcResult *result);

/* Fills the tracks of a zeroed `result`. The offsets and cluster indices of `tracks` are valid. */
void chain_refit(Device *device, const TpcDetector *detector, const TpcSettings *settings, const TpcEvent *event,
                 const TpcTracks *tracks, TpcResult *result);

#endif
