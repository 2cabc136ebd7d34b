/* The inside of a device, shared by device.c and transfer.c. */
#ifndef TPC_DEVICE_STATE_H
#define TPC_DEVICE_STATE_H

#include "backend/arena.h"
#include "backend/timers.h"

enum { STAGING_BYTES = 1 << 16, MOST_PARTS = 8, MOST_EXPORTS = 64 };

/* Clusters on their way to the device, in parts of whole sectors. */
typedef struct {
    const TpcEvent *event;
    TpcCluster *to; /* NULL if kernels read them where they are */
    int parts, sent, handed_out;
    void *arrival[MOST_PARTS]; /* markers */
} Arrivals;

struct Device {
    const Backend *backend;
    void *state;
    Arena memory, results;
    Timers timers;
    void *staging; /* small downloads pass through here, since pinned memory answers soonest */
    bool garbage, wait_always, list_buffers;

    uint64_t most_input_bytes; /* of any run so far */
    uint64_t kept_hash;        /* of what is in memory.kept */

    TpcError error;
    const char *stage;
    bool queue_busy; /* the last marker ends a step and can begin the next, as the host has not stopped since */
    double start_ms;
    Arrivals arrivals;
    const void *exports[MOST_EXPORTS]; /* buffers that the side queue may still be reading */
    int export_count;
};

void device_check(Device *device, const char *step, Fault fault);
void device_wait(Device *device, Queue queue, const char *step);
/* Around every step of the main queue. False if the step must be left out. */
bool device_begin_step(Device *device);
void device_end_step(Device *device, const char *stage, const char *name, Fault fault);
/* Lets the main queue wait for the exports, and releases their buffers. */
void device_finish_exports(Device *device);

#endif
