/* What the tracker does with a device around the chain: makes it, and begins and ends its runs. */
#ifndef TPC_LIFECYCLE_H
#define TPC_LIFECYCLE_H

#include "backend/backend.h"

Device *device_create(const Backend *backend, const TpcTrackerOptions *options, TpcError *error);
void device_destroy(Device *device);

/* Takes back the last run's memory, forgets its failure and starts the clock. */
void device_begin_run(Device *device, const TpcSettings *settings, uint64_t input_bytes);
/* Waits for the device, and fills in the result's times and peak. */
bool device_end_run(Device *device, TpcResult *result, TpcError *error);
/* After a failed run: true if memory kept from earlier runs was in the way and is now gone, so it may be repeated. */
bool device_make_room(Device *device);

/* Whether the next run takes this memory back. */
bool device_holds(const Device *device, const void *memory);

/* Host memory outside the arena, fast to upload from. Any thread may call these, also during a run. */
void *device_allocate_host(const Device *device, uint64_t bytes);
void device_free_host(const Device *device, void *memory);

#endif
