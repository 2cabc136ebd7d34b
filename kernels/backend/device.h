/* What the chain needs of a processor: memory, transfers, launches, scan and sort.
 *
 * Calls take effect in order, unless they give an Arrival. The first failure sticks: every later call does nothing and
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

/* Some or all of the planes of an array of hits or clusters. */
typedef struct {
    const int32_t *start; /* on the device: plane p has the items from start[p] up to start[p + 1] */
    int32_t first, end;   /* the first plane, and the one after the last */
    int32_t all_items;    /* of all planes, these or not */
    float widest_share;   /* of them that the fullest plane has; it only shapes launches */
} Planes;

bool device_failed(const Device *device);
void device_fail(Device *device, TpcStatus status, const char *message);

/* Names the stage under which the following kernels are timed. */
void device_stage(Device *device, const char *stage);

/* A named, uninitialised buffer of the arena. Whatever is not released goes back when the next run begins. */
void *device_take(Device *device, const char *name, uint64_t count, size_t element_size);
void device_release(Device *device, const void *buffer); /* NULL is allowed */

/* Host memory for results, fast to download into; it lasts until the next run begins. */
void *device_take_host(Device *device, uint64_t count, size_t element_size);

/* Read-only access to a host array: the array itself on the CPU, an uploaded copy on a GPU. device_release accepts
 * either. `host` must stay as it is until then, and as long as device_upload asks. */
const void *device_import(Device *device, const char *name, const void *host, uint64_t count, size_t element_size);
/* device_import for calibration: the copy stays for later runs, until one names another `hash`. There is room for one
 * such array. A run calls this before it takes any buffer, with no bytes if it has none. */
const void *device_keep(Device *device, const char *name, const void *host, uint64_t bytes, uint64_t hash);
/* device_import for an event's clusters, which arrive in parts while kernels work on the earlier parts:
 *
 *     clusters = device_import_clusters(device, event);
 *     while (device_next_planes(device, &planes)) device_launch_planes(device, ..., &planes);
 *
 * Each turn narrows `planes` to the whole sectors that have just arrived. If no clusters are on their way, there is one
 * turn with all planes. The loop must run to its end, and `event` must last as long as the run. */
const TpcCluster *device_import_clusters(Device *device, const TpcEvent *event);
bool device_next_planes(Device *device, Planes *planes);
/* device_import for any array that is to arrive in pieces while kernels run:
 *
 *     array = device_import_later(device, "name", host, count, size);
 *     device_send(device, array, host, first_byte, bytes);      for each piece
 *     arrival = device_sent(device);                            stands for all that has been sent so far
 *     device_await(device, arrival);                            later calls see it; the host does not wait
 *
 * Every piece must be awaited before the array is released. Launch the first kernel before sending much beyond what
 * it needs: on an H100, one that came next after a device_upload waited for all that had been sent by then. */
typedef struct Arrival *Arrival;
const void *device_import_later(Device *device, const char *name, const void *host, uint64_t count,
                                size_t element_size);
void device_send(Device *device, const void *array, const void *host, uint64_t first_byte, uint64_t bytes);
Arrival device_sent(Device *device);
void device_await(Device *device, Arrival arrival);
/* Hands a taken buffer over as host memory, which is complete by the end of the run and lasts until the next begins.
 * The buffer must not be used or released afterwards. It travels while later kernels run, so export early. */
void *device_export(Device *device, void *buffer, uint64_t count, size_t element_size);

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

/* Runs a kernel beside the later ones. What it reads must stay as it is, and what it writes unread, until its Arrival
 * has been awaited. The CPU runs nothing, and gives NULL. */
Arrival device_launch_aside(Device *device, const Kernel *kernel, const struct Context *context, const void *arguments,
                            int32_t count);

/* Turns `count` sizes into count + 1 offsets in place, and returns the last, their sum. Sizes are not negative,
 * and a sum of INT32_MAX or more is a failure. */
int32_t device_scan(Device *device, int32_t *values, int64_t count);
/* The same for a few rows of count + 1 values each, with only one wait for the device. */
void device_scan_rows(Device *device, int32_t *values, int rows, int64_t count, int32_t *sums);

/* Sorts pairs in place by the low `bits` bits of their keys. Equal keys keep their order. */
void device_sort(Device *device, uint64_t *keys, int32_t *values, int64_t count, int bits);

#endif
