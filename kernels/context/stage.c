/* See stage.h. */
#include "context/stage.h"

#include "detector/distortion.h"
#include "detector/response.h"

void run_begin(Run *run, Device *device, const TpcDetector *detector, const TpcSettings *settings) {
    *run = (Run){.device = device, .detector = detector};
    Context *ctx = &run->context;
    *ctx = describe_context(detector, settings, &run->geometry);
    const TpcDistortion *map = detector->distortion;
    ctx->distortion = device_keep(device, 0, "distortion", map, map ? map->host_part_at : 0, map ? map->hash : 0);
    const TpcResponse *pads = detector->response;
    ctx->response = device_keep(device, 1, "pads' response", pads, pads ? sizeof *pads : 0, pads ? pads->hash : 0);
    ctx->geometry = device_import(device, "geometry", &run->geometry, 1, sizeof run->geometry);
}

void add_note(Run *run, TpcNote note) {
    if (note.count && run->note_count < TPC_MAX_NOTES) run->notes[run->note_count++] = note;
}

void *grow_buffer(Run *run, const char *name, void *old, uint64_t used, uint64_t count, size_t size) {
    void *buffer = device_take(run->device, name, count, size);
    device_copy(run->device, buffer, old, used * size);
    RELEASE(run, old);
    return buffer;
}

void *host_copy(Run *run, const void *buffer, uint64_t bytes) {
    void *copy = device_take_host(run->device, bytes, 1);
    if (copy) device_download(run->device, copy, buffer, bytes);
    return device_failed(run->device) ? NULL : copy;
}

void release_buffers(Run *run, const void *const *buffers, size_t count) {
    for (size_t i = 0; i < count; i++) device_release(run->device, buffers[i]);
}

/* Each has a cache line to itself. */
Counter *take_counter(Run *run) {
    enum { CLEARED_TOGETHER = 64, SPACING = 64 / sizeof(Counter) };
    if (run->counters_left == 0) {
        TAKE_FILLED(run, run->counters, CLEARED_TOGETHER * SPACING, 0);
        run->counters_left = CLEARED_TOGETHER;
    }
    return run->counters ? run->counters + SPACING * --run->counters_left : NULL;
}

int64_t read_counter(Run *run, Counter *counter) {
    Counter value = 0;
    device_download(run->device, &value, counter, sizeof value);
    return (int64_t)value;
}
