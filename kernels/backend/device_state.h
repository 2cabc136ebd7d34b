/* The inside of a device, shared by device.c, transfer.c and overlap.c. */
#ifndef TPC_DEVICE_STATE_H
#define TPC_DEVICE_STATE_H

#include "backend/arena.h"
#include "backend/signals.h"
#include "backend/timers.h"

enum { STAGING_BYTES = 1 << 16, MOST_EXPORTS = 64 };

struct Device {
    const Backend *backend;
    void *state;
    int threads;
    Arena memory, results;
    Timers timers;
    Signals signals;
    void *staging; /* small downloads pass through here, since pinned memory answers soonest */
    bool garbage, wait_always, list_buffers;

    uint64_t most_input_bytes;      /* of any run so far */
    uint64_t kept_hash[KEPT_SLOTS]; /* of what is in memory.kept */

    TpcError error;
    const char *stage;
    bool
        is_busy; /* the main queue's last timer ends a step and can begin the next, as the host has not stopped since */
    double start_ms, start_cpu_ms;
    const void *exports[MOST_EXPORTS]; /* buffers that the transfer queue may still be reading */
    int export_count;
};

void device_check(Device *device, const char *step, Fault fault);
void device_wait(Device *device, Queue queue, const char *step);
/* Around every step. False if the step must be left out. */
bool device_begin_step(Device *device, Queue queue);
void device_end_step(Device *device, Queue queue, const char *stage, const char *name, Fault fault);
/* After a call that may have held the host up, so that the next step's time does not include it. */
void device_note_pause(Device *device);
void device_copy_on(Device *device, Queue queue, CopyKind kind, void *to, const void *from, uint64_t bytes);
/* Lets the main queue wait for the exports, and releases their buffers. */
void device_finish_exports(Device *device);

#endif
