/* Long transfers, which go on beside the kernels. Only the schedule and the history use them. */
#ifndef TPC_BACKEND_OVERLAP_H
#define TPC_BACKEND_OVERLAP_H

#include "backend/device.h"

/* A point in a queue, for another to wait for. */
typedef struct Marker *Signal;

/* Holds later work back until that point. The host does not wait. */
void device_await(Device *device, Signal signal);

/* An array that arrives in pieces while kernels run:
 *
 *     array = device_expect(device, "name", host, bytes);
 *     device_send(device, array, host, first_byte, bytes);      for each piece
 *     arrival = device_sent(device);                            stands for all that has been sent so far
 *     device_await(device, arrival);
 *     device_drop(device, array);                               once every piece has been awaited
 *
 * The CPU reads `host` where it is. Launch the first kernel before sending much beyond what it needs: on an H100, one
 * that came next after a device_upload waited for all that had been sent by then. */
const void *device_expect(Device *device, const char *name, const void *host, uint64_t bytes);
void device_send(Device *device, const void *array, const void *host, uint64_t first_byte, uint64_t bytes);
Signal device_sent(Device *device);
void device_drop(Device *device, const void *array);

/* Hands a taken buffer over as host memory, which is complete by the end of the run and lasts until the next begins.
 * The buffer must not be used or released afterwards. It travels while later kernels run, so export early. */
void *device_export(Device *device, void *buffer, uint64_t count, size_t element_size);
#define EXPORT(run, pointer, count) device_export((run)->device, pointer, (uint64_t)(count), sizeof *(pointer))
/* Likewise, into a place within memory from device_take_host. The CPU copies it there. */
void device_export_to(Device *device, void *host, void *buffer, uint64_t bytes);

#endif
