/* See overlap.h. */
#include "backend/overlap.h"

#include "backend/device_state.h"

static Signal raise_signal(Device *device, Queue queue) {
    void *event = NULL;
    if (!device_failed(device)) device_check(device, "an event", signals_raise(&device->signals, queue, &event));
    return event;
}

static void await_on(Device *device, Queue queue, Signal signal) {
    if (device_failed(device)) return;
    device_check(device, "an event", device->backend->await(device->state, queue, signal));
    if (queue == QUEUE_MAIN) device_note_pause(device); /* the wait is no part of the next step */
}

/* Holds a queue until another has done all that it has been given so far. */
static void follow(Device *device, Queue queue, Queue leader) { await_on(device, queue, raise_signal(device, leader)); }

void device_await(Device *device, Signal signal) { await_on(device, QUEUE_MAIN, signal); }

const void *device_expect(Device *device, const char *name, const void *host, uint64_t bytes) {
    if (device_failed(device)) return NULL;
    if (device->backend->is_host) return host;
    const void *array = device_take(device, name, bytes, 1);
    follow(device, QUEUE_TRANSFER, QUEUE_MAIN); /* which may still be using that memory */
    return array;
}

void device_send(Device *device, const void *array, const void *host, uint64_t first_byte, uint64_t bytes) {
    if (!bytes || device->backend->is_host || device_failed(device)) return;
    device_copy_on(device, QUEUE_TRANSFER, COPY_UP, (char *)array + first_byte, (const char *)host + first_byte, bytes);
}

Signal device_sent(Device *device) { return raise_signal(device, QUEUE_TRANSFER); }

void device_drop(Device *device, const void *array) {
    if (!device->backend->is_host) device_release(device, array);
}

void device_export_to(Device *device, void *host, void *buffer, uint64_t bytes) {
    if (device_failed(device)) return;
    if (device->backend->is_host) {
        device_copy(device, host, buffer, bytes);
        device_release(device, buffer);
        return;
    }
    if (device->export_count == MOST_EXPORTS) device_finish_exports(device);
    follow(device, QUEUE_TRANSFER, QUEUE_MAIN);
    device_copy_on(device, QUEUE_TRANSFER, COPY_DOWN, host, buffer, bytes);
    device->exports[device->export_count++] = buffer;
}

void *device_export(Device *device, void *buffer, uint64_t count, size_t element_size) {
    if (device_failed(device)) return NULL;
    if (device->backend->is_host) return buffer;
    void *host = device_take_host(device, count, element_size);
    device_export_to(device, host, buffer, count * element_size);
    return device_failed(device) ? NULL : host;
}

void device_finish_exports(Device *device) {
    if (!device->export_count) return;
    follow(device, QUEUE_MAIN, QUEUE_TRANSFER);
    while (device->export_count) device_release(device, device->exports[--device->export_count]);
}
