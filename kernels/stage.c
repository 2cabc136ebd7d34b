/* See stage.h. */
#include "stage.h"

#include "detector/distortion.h"

void chain_begin(Chain *chain, Device *device, const TpcDetector *detector, const TpcSettings *settings,
                 unsigned want) {
    *chain = (Chain){.device = device, .detector = detector, .want = want};
    Context *ctx = &chain->context;
    *ctx = describe_context(detector, settings, &chain->geometry);
    const TpcDistortion *map = detector->distortion;
    ctx->distortion = device_keep(device, "distortion", map, map ? map->bytes : 0, map ? map->hash : 0);
    ctx->geometry = device_import(device, "geometry", &chain->geometry, 1, sizeof chain->geometry);
}

void add_note(TpcResult *result, TpcNote note) {
    if (note.count && result->note_count < TPC_MAX_NOTES) result->notes[result->note_count++] = note;
}

void release_buffers(Chain *chain, const void *const *buffers, size_t count) {
    for (size_t i = 0; i < count; i++) device_release(chain->device, buffers[i]);
}

/* Each has a cache line to itself. */
Counter *take_counter(Chain *chain) {
    enum { CLEARED_TOGETHER = 64, SPACING = 64 / sizeof(Counter) };
    if (chain->counters_left == 0) {
        TAKE_FILLED(chain, chain->counters, CLEARED_TOGETHER * SPACING, 0);
        chain->counters_left = CLEARED_TOGETHER;
    }
    return chain->counters ? chain->counters + SPACING * --chain->counters_left : NULL;
}

int64_t read_counter(Chain *chain, Counter *counter) {
    Counter value = 0;
    device_download(chain->device, &value, counter, sizeof value);
    return (int64_t)value;
}
