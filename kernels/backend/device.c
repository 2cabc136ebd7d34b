/* A device is a backend with two arenas, timers and a failure that sticks. */
#include "backend/device_state.h"
#include "backend/lifecycle.h"
#include "tpctrack_host.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GARBAGE_BYTE = 0xa5 };
static const uint64_t LARGEST_BUFFER = (uint64_t)1 << 48;

int device_threads(const Device *device) { return device->threads; }

bool device_failed(const Device *device) { return device->error.status != TPC_OK; }

void device_fail(Device *device, TpcStatus status, const char *message) {
    if (!device_failed(device)) tpc_fail(&device->error, status, "%s", message);
}

static void announce_stage(const Device *device, const char *stage) {
    if (device->backend->announce_stage) device->backend->announce_stage(device->state, stage);
}

static void enter_stage(Device *device, const char *stage) {
    if (stage != device->stage) announce_stage(device, stage);
    device->stage = stage;
}

Scope device_begin_scope(Device *device, const char *stage) {
    const Scope scope = {device, device->stage, arena_taken(&device->memory)};
    enter_stage(device, stage);
    return scope;
}

void device_end_scope(const Scope *scope) {
    Device *device = scope->device;
    if (device->memory.separate_bytes) device_note_pause(device);
    arena_release_scratch(&device->memory, scope->first_buffer);
    enter_stage(device, scope->outer_stage);
}

const char *device_stage(const Device *device) { return device->stage; }

void device_note_pause(Device *device) { device->is_busy = false; }

void device_check(Device *device, const char *step, Fault fault) {
    if (fault && !device_failed(device))
        tpc_fail(&device->error, TPC_NO_RESOURCE, "the device failed at or before %s in stage %s: %s", step,
                 device->stage, fault);
}

void device_wait(Device *device, Queue queue, const char *step) {
    device_check(device, step, device->backend->wait(device->state, queue));
    device_note_pause(device);
}

bool device_begin_step(Device *device, Queue queue) {
    if (!device_failed(device) && !(queue == QUEUE_MAIN && device->is_busy))
        device_check(device, "a timer", timers_mark(&device->timers, queue, NULL, NULL));
    return !device_failed(device);
}

void device_end_step(Device *device, Queue queue, const char *stage, const char *name, Fault fault) {
    device_check(device, name, fault ? fault : timers_mark(&device->timers, queue, stage, name));
    if (queue == QUEUE_MAIN) device->is_busy = !device->backend->is_host;
    if (device->wait_always) device_wait(device, queue, name);
}

static void end_step(Device *device, const char *name, Fault fault) {
    device_end_step(device, QUEUE_MAIN, device->stage, name, fault);
}

/* ---- memory ---- */

static void *take(Device *device, Arena *arena, const char *name, uint64_t count, size_t element_size) {
    if (device_failed(device)) return NULL;
    if (element_size && count > LARGEST_BUFFER / element_size) {
        tpc_fail(&device->error, TPC_NO_RESOURCE, "out of memory: buffer '%s' would have %" PRIu64 " elements", name,
                 count);
        return NULL;
    }
    void *buffer = arena_take(arena, name, count * element_size, &device->error);
    if (arena->separate_bytes) device_note_pause(device);
    return buffer;
}

void *device_take(Device *device, const char *name, uint64_t count, size_t element_size) {
    /* Exports go on beside later kernels only as long as their buffers do not raise the peak. */
    if (!arena_within_peak(&device->memory, count * element_size)) device_finish_exports(device);
    void *buffer = take(device, &device->memory, name, count, element_size);
    if (buffer && device->list_buffers)
        fprintf(stderr, "%-10s %-28s %9.1f MB, in use %9.1f MB, reserved %9.1f MB\n", device->stage, name,
                (double)(count * element_size) / 1e6, (double)device->memory.used / 1e6,
                (double)device->memory.reserved / 1e6);
    if (device->garbage) device_fill(device, buffer, GARBAGE_BYTE, count * element_size);
    return buffer;
}

void *device_take_scratch(Device *device, const char *name, uint64_t count, size_t element_size) {
    void *buffer = device_take(device, name, count, element_size);
    if (buffer) arena_mark_scratch(&device->memory, buffer);
    return buffer;
}

void device_release(Device *device, const void *buffer) {
    if (device->memory.separate_bytes) device_note_pause(device);
    if (buffer && !arena_release(&device->memory, buffer) && !device_failed(device))
        tpc_fail(&device->error, TPC_NO_RESOURCE, "internal error: stage %s releases a buffer that is not in use",
                 device->stage);
}

void *device_take_host(Device *device, uint64_t count, size_t element_size) {
    void *memory = take(device, &device->results, "results", count, element_size);
    if (memory && device->garbage) memset(memory, GARBAGE_BYTE, count * element_size);
    return memory;
}

bool device_holds(const Device *device, const void *memory) {
    return arena_holds(&device->results, memory) || (device->backend->is_host && arena_holds(&device->memory, memory));
}

void *device_allocate_host(const Device *device, uint64_t bytes) {
    return bytes > LARGEST_BUFFER ? NULL : device->backend->allocate(device->state, MEMORY_HOST, bytes ? bytes : 1);
}

void device_free_host(const Device *device, void *memory) { device->backend->free(device->state, MEMORY_HOST, memory); }

void device_fill(Device *device, void *buffer, uint8_t byte, uint64_t bytes) {
    if (bytes && device_begin_step(device, QUEUE_MAIN))
        end_step(device, "fill", device->backend->fill(device->state, buffer, byte, bytes));
}

/* ---- computing ---- */

/* Items are numbered in 32 bits, with room to round their count up to whole blocks. */
static bool countable(Device *device, const char *step, int64_t count) {
    if (!device_failed(device) && (count < 0 || count > INT32_MAX - (1 << 22)))
        tpc_fail(&device->error, TPC_NO_RESOURCE, "the event is too large: %s in stage %s has %" PRId64 " items", step,
                 device->stage, count);
    return !device_failed(device);
}

static void launch(Device *device, const Launch *launch) {
    if (launch->count == 0 || !device_begin_step(device, QUEUE_MAIN)) return;
    end_step(device, launch->kernel->name, device->backend->launch(device->state, launch));
}

void device_launch(Device *device, const Kernel *kernel, const struct Context *context, const void *arguments,
                   int64_t count) {
    if (countable(device, kernel->name, count))
        launch(device,
               &(Launch){.kernel = kernel, .context = context, .arguments = arguments, .count = (int32_t)count});
}

void device_launch_planes(Device *device, const Kernel *kernel, const struct Context *context, const void *arguments,
                          const Planes *planes) {
    if (countable(device, kernel->name, planes->items))
        launch(device, &(Launch){kernel, context, arguments, planes->items, *planes});
}

void device_scan_rows(Device *device, int32_t *values, int rows, int64_t count, int32_t *sums) {
    memset(sums, 0, (size_t)rows * sizeof *sums);
    if (!countable(device, "a scan", count)) return;
    size_t bytes = 0;
    device_check(device, "scan", device->backend->scan(device->state, NULL, &bytes, values, (int32_t)count));
    void *scratch = device_take(device, "scan scratch", bytes, 1);
    if (!device_begin_step(device, QUEUE_MAIN)) return;
    int32_t *staged = device->staging;
    Fault fault = NULL;
    for (int row = 0; row < rows && !fault; row++, values += count + 1) {
        fault = device->backend->scan(device->state, scratch, &bytes, values, (int32_t)count);
        if (!fault)
            fault = device->backend->copy(device->state, QUEUE_MAIN, COPY_PEEK, &staged[row], values + count,
                                          sizeof *staged);
    }
    end_step(device, "scan", fault);
    device_release(device, scratch);
    device_wait(device, QUEUE_MAIN, "scan");
    for (int row = 0; row < rows && !device_failed(device); row++)
        if (staged[row] == INT32_MAX)
            tpc_fail(&device->error, TPC_NO_RESOURCE, "the event is too large: stage %s needs 2^31 items or more",
                     device->stage);
    if (!device_failed(device)) memcpy(sums, staged, (size_t)rows * sizeof *sums);
}

int32_t device_scan(Device *device, int32_t *values, int64_t count) {
    int32_t sum;
    device_scan_rows(device, values, 1, count, &sum);
    return sum;
}

void device_sort(Device *device, uint64_t *keys, int32_t *values, int64_t count, int bits) {
    if (!countable(device, "a sort", count) || count < 2 || bits < 1) return;
    if (bits > 64) bits = 64;
    size_t bytes = 0;
    device_check(device, "sort",
                 device->backend->sort(device->state, NULL, &bytes, keys, values, (int32_t)count, bits));
    void *scratch = device_take(device, "sort scratch", bytes, 1);
    if (device_begin_step(device, QUEUE_MAIN))
        end_step(device, "sort",
                 device->backend->sort(device->state, scratch, &bytes, keys, values, (int32_t)count, bits));
    device_release(device, scratch);
}

/* ---- lifecycle ---- */

Device *device_create(const Backend *backend, const TpcTrackerOptions *options, TpcError *error) {
    void *state = backend->open(options, error);
    if (!state) return NULL;
    Device *device = malloc(sizeof *device);
    void *staging = device ? backend->allocate(state, MEMORY_MAPPED, STAGING_BYTES) : NULL;
    if (!staging) {
        tpc_fail(error, TPC_NO_RESOURCE, "out of host memory for the tracker");
        backend->close(state);
        free(device);
        return NULL;
    }
    const Arena arena = {.backend = backend, .state = state, .keep_separate = options->debug & TPC_DEBUG_SEPARATE};
    *device = (Device){
        .backend = backend,
        .state = state,
        .threads = options->threads,
        .memory = arena,
        .results = arena,
        .timers = {.backend = backend, .state = state, .on_calling_thread = backend->is_host && options->threads == 1},
        .signals = {.backend = backend, .state = state},
        .staging = staging,
        .garbage = options->debug & TPC_DEBUG_GARBAGE,
        .wait_always = options->debug & TPC_DEBUG_WAIT,
        .list_buffers = options->debug & TPC_DEBUG_LIST_BUFFERS};
    device->memory.limit = options->memory_limit;
    device->results.kind = MEMORY_HOST;
    return device;
}

void device_destroy(Device *device) {
    if (!device) return;
    arena_clear(&device->memory);
    arena_clear(&device->results);
    device->backend->free(device->state, MEMORY_MAPPED, device->staging);
    timers_destroy(&device->timers);
    signals_destroy(&device->signals);
    device->backend->close(device->state);
    free(device);
}

void device_begin_run(Device *device, const TpcSettings *settings, uint64_t input_bytes) {
    device->error.status = TPC_OK;
    device->stage = "start";
    timers_reset(&device->timers);
    device->signals.used = 0;

    device->export_count = 0;
    device_note_pause(device);
    device->backend->prepare(device->state, settings, &device->error);
    const bool much_larger = (double)input_bytes > (double)device->most_input_bytes * 1.02;
    if (input_bytes > device->most_input_bytes) device->most_input_bytes = input_bytes;
    arena_reset(&device->results, much_larger);
    arena_reset(&device->memory, much_larger);
    device->start_ms = tpc_clock_ms();
    device->start_cpu_ms = timers_cpu_ms(&device->timers);
}

bool device_end_run(Device *device, TpcResult *result, TpcError *error) {
    for (Queue queue = QUEUE_MAIN; queue < QUEUE_COUNT; queue++) device_wait(device, queue, "the end of the run");
    announce_stage(device, NULL);
    if (device_failed(device)) return tpc_fail(error, device->error.status, "%s", device->error.message);
    result->cpu_ms = timers_cpu_ms(&device->timers) - device->start_cpu_ms;
    result->wall_ms = tpc_clock_ms() - device->start_ms;
    result->peak_bytes = device->memory.peak;
    result->reserved_bytes = device->memory.reserved;
    result->kernel_count = timers_sum(&device->timers);
    result->kernels = device->timers.totals;
    result->step_count = timers_list_steps(&device->timers);
    result->steps = device->timers.steps;
    return true;
}

bool device_make_room(Device *device) {
    const bool crowded = device->memory.crowded || device->results.crowded;
    arena_clear(&device->memory);
    arena_clear(&device->results);
    return crowded;
}
