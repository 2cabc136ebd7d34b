/* Devices for the tests of the device layer. */
#ifndef TESTS_SUPPORT_DEVICES_H
#define TESTS_SUPPORT_DEVICES_H

#include "backend/lifecycle.h"

/* The CPU posing as a GPU: it has memory of its own, and its transfer and background queues do nothing until they are
 * waited for, so that a missing wait shows. It counts its allocations, and refuses those beyond a capacity. */
typedef struct {
    uint64_t capacity; /* 0: none */
    uint64_t held, most_held;
    int allocations;
} MockMemory;

const Backend *mock_backend(void);
/* Of the device memory of all mock devices in this process. */
MockMemory *mock_memory(void);

/* Calls `test` for the CPU, the mock and every kind of GPU that the machine has. GPUs are looked for only here, in
 * the test's own process, since a started GPU runtime does not survive a fork. */
void for_each_backend(void (*test)(const Backend *backend));

/* A device with three threads on which a run has begun, with the default settings and no clusters. */
Device *open_device(const Backend *backend, TpcTrackerOptions options);
void begin_run(Device *device);
/* Asserts that the run succeeded. */
TpcResult end_run(Device *device);
uint32_t launches_of(const TpcResult *result, const char *kernel);

#endif
