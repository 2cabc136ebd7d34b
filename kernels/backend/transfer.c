/* Copies to, from and within a device that take their turn among the kernels. */
#include "backend/device_state.h"

#include <string.h>

static const char TRANSFER[] = "transfer";
static const char *const NAMES[] = {
    [COPY_WITHIN] = "copy", [COPY_UP] = "upload", [COPY_DOWN] = "download", [COPY_PEEK] = "counts"};

void device_copy_on(Device *device, Queue queue, CopyKind kind, void *to, const void *from, uint64_t bytes) {
    if (bytes && device_begin_step(device, queue))
        device_end_step(device, queue, kind == COPY_WITHIN ? device->stage : TRANSFER, NAMES[kind],
                        device->backend->copy(device->state, queue, kind, to, from, bytes));
}

void device_copy(Device *device, void *to, const void *from, uint64_t bytes) {
    device_copy_on(device, QUEUE_MAIN, COPY_WITHIN, to, from, bytes);
}

void device_upload(Device *device, void *to, const void *from, uint64_t bytes) {
    device_copy_on(device, QUEUE_MAIN, COPY_UP, to, from, bytes);
}

void device_download(Device *device, void *to, const void *from, uint64_t bytes) {
    const bool staged = bytes <= STAGING_BYTES;
    device_copy_on(device, QUEUE_MAIN, staged ? COPY_PEEK : COPY_DOWN, staged ? device->staging : to, from, bytes);
    device_wait(device, QUEUE_MAIN, "a download");
    if (!to) return;
    if (device_failed(device))
        memset(to, 0, bytes);
    else if (staged)
        memcpy(to, device->staging, bytes);
}

const void *device_import(Device *device, const char *name, const void *host, uint64_t count, size_t element_size) {
    if (device_failed(device)) return NULL;
    if (device->backend->is_host) return host;
    void *buffer = device_take(device, name, count, element_size);
    device_upload(device, buffer, host, count * element_size);
    return buffer;
}

const void *device_keep(Device *device, int slot, const char *name, const void *host, uint64_t bytes, uint64_t hash) {
    if (device_failed(device)) return NULL;
    if (device->backend->is_host) return host;
    if (bytes && device->memory.kept[slot].memory && device->kept_hash[slot] == hash)
        return device->memory.kept[slot].memory;
    void *copy = arena_keep(&device->memory, slot, name, bytes, &device->error);
    device_note_pause(device);
    device_upload(device, copy, host, bytes);
    device->kept_hash[slot] = hash;
    if (device_failed(device)) arena_keep(&device->memory, slot, name, 0, NULL);
    return device->memory.kept[slot].memory;
}
