/* What a stage needs of a processor: memory, launches, scan and sort. overlap.h has what only the schedule needs.
 *
 * Calls take effect in order. The first failure sticks: every later call does nothing and
 * gives NULL or zeros, so a stage runs straight through and the chain asks device_failed once afterwards. */
#ifndef TPC_DEVICE_H
#define TPC_DEVICE_H

#include "tpctrack.h"

typedef struct Device Device;
struct Context;

/* kernel_list.h explains the kinds. */
typedef enum { KIND_ITEM, KIND_LANES, KIND_QUEUE, KIND_TEAM, KIND_BLOCK, KIND_PLANE_ITEM, KIND_PLANE_LANES } KernelKind;

typedef struct {
    int id; /* its place in the list of all kernels */
    const char *name;
    KernelKind kind;
} Kernel;

/* Some planes of an array. To a backend, a plane is just a run of items that no batch of lanes straddles. */
typedef struct {
    const int32_t *start;      /* on the device: plane p has the items from start[p] up to start[p + 1] */
    int32_t first, end;        /* the first plane, and the one after the last */
    int32_t first_item, items; /* of these planes */
    int32_t widest;            /* about how many the fullest has; it only shapes launches */
} Planes;

/* How many the host's own work may take. */
int device_threads(const Device *device);

bool device_failed(const Device *device);
void device_fail(Device *device, TpcStatus status, const char *message);

/* Within a scope, kernels are timed under its stage. When it ends, the scratch that was taken in it goes back. */
typedef struct {
    Device *device;
    const char *outer_stage;
    size_t first_buffer;
} Scope;
Scope device_begin_scope(Device *device, const char *stage);
void device_end_scope(const Scope *scope);
const char *device_stage(const Device *device);

/* A named, uninitialised buffer of the arena. Whatever is not released goes back when the next run begins. */
void *device_take(Device *device, const char *name, uint64_t count, size_t element_size);
/* The same, until the end of the scope. */
void *device_take_scratch(Device *device, const char *name, uint64_t count, size_t element_size);
/* NULL is allowed. Anything else that is not a buffer in use is a failure. */
void device_release(Device *device, const void *buffer);

/* Host memory for results, fast to download into; it lasts until the next run begins. */
void *device_take_host(Device *device, uint64_t count, size_t element_size);

/* Read-only access to a host array for the rest of the run: the array itself on the CPU, an uploaded copy on a GPU.
 * `host` must stay as it is for that long. */
const void *device_import(Device *device, const char *name, const void *host, uint64_t count, size_t element_size);
/* device_import for calibration: the copy stays for later runs, until one names another `hash`. There are two slots
 * for such arrays. A run calls this for each before it takes any buffer, with no bytes if it has none. */
const void *device_keep(Device *device, int slot, const char *name, const void *host, uint64_t bytes, uint64_t hash);

void device_fill(Device *device, void *buffer, uint8_t byte, uint64_t bytes);
void device_copy(Device *device, void *to, const void *from, uint64_t bytes);
/* `from` must stay as it is until the next device_download, device_scan or the end of the run. */
void device_upload(Device *device, void *to, const void *from, uint64_t bytes);
/* The bytes are there on return. */
void device_download(Device *device, void *to, const void *from, uint64_t bytes);

/* Runs a kernel on copies of the context and of its argument struct, for items 0 to count - 1. */
void device_launch(Device *device, const Kernel *kernel, const struct Context *context, const void *arguments,
                   int64_t count);
/* Likewise, for the kinds that go by plane. */
void device_launch_planes(Device *device, const Kernel *kernel, const struct Context *context, const void *arguments,
                          const Planes *planes);

/* Turns `count` sizes into count + 1 offsets in place, and returns the last, their sum. Sizes are not negative,
 * and a sum of INT32_MAX or more is a failure. */
int32_t device_scan(Device *device, int32_t *values, int64_t count);
/* The same for a few rows of count + 1 values each, with only one wait for the device. */
void device_scan_rows(Device *device, int32_t *values, int rows, int64_t count, int32_t *sums);

/* Sorts pairs in place by the low `bits` bits of their keys. Equal keys keep their order. */
void device_sort(Device *device, uint64_t *keys, int32_t *values, int64_t count, int bits);

#endif
