/* See stage.h. */
#include "context/stage.h"

#include "detector/distortion.h"

void run_begin(Run *run, Device *device, const TpcDetector *detector, const TpcSettings *settings, unsigned want) {
    *run = (Run){.device = device, .detector = detector, .want = want};
    Context *ctx = &run->context;
    *ctx = describe_context(detector, settings, &run->geometry);
    const TpcDistortion *map = detector->distortion;
    ctx->distortion = device_keep(device, "distortion", map, map ? map->bytes : 0, map ? map->hash : 0);
    ctx->geometry = device_import(device, "geometry", &run->geometry, 1, sizeof run->geometry);
}

void add_note(TpcResult *result, TpcNote note) {
    if (note.count && result->note_count < TPC_MAX_NOTES) result->notes[result->note_count++] = note;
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
