#include "tests/support/devices.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/helpers.h"

#include "backend/kernel_list.h"

/* A copy, or with no bytes a marker. */
typedef struct {
    void *to;
    const void *from;
    uint64_t bytes;

} Job;

enum { MOST_JOBS = 1024 };
typedef struct {
    Job jobs[MOST_JOBS];
    int done, queued;
} LateQueue;

static struct {
    Backend backend;
    MockMemory memory;
    LateQueue queues[QUEUE_COUNT]; /* the main one stays empty */
} mock;

MockMemory *mock_memory(void) { return &mock.memory; }

/* Runs a queue up to the marker, if it is in there, or with NULL to its end. */
static void run_queue(Queue queue, const void *marker) {
    LateQueue *late = &mock.queues[queue];
    int end = late->queued;
    while (marker && end > late->done && late->jobs[end - 1].to != marker) end--;
    for (; late->done < end; late->done++) {
        const Job *job = &late->jobs[late->done];
        if (job->bytes)
            memcpy(job->to, job->from, job->bytes);
        else
            tpc_cpu_backend()->mark(NULL, queue, job->to);
    }
    if (late->done == late->queued) late->done = late->queued = 0;
}

static void run_queues(const void *marker) {
    for (Queue queue = QUEUE_MAIN; queue < QUEUE_COUNT; queue++) run_queue(queue, marker);
}

static Fault queue_job(Queue queue, Job job) {
    LateQueue *late = &mock.queues[queue];
    ck_assert_int_lt(late->queued, MOST_JOBS);
    late->jobs[late->queued++] = job;
    return NULL;
}

static Fault mock_copy(void *state, Queue queue, CopyKind kind, void *to, const void *from, uint64_t bytes) {
    if (queue == QUEUE_TRANSFER) return queue_job(queue, (Job){to, from, bytes});
    return tpc_cpu_backend()->copy(state, queue, kind, to, from, bytes);
}

static Fault mock_mark(void *state, Queue queue, void *marker) {
    return queue != QUEUE_MAIN ? queue_job(queue, (Job){.to = marker}) : tpc_cpu_backend()->mark(state, queue, marker);
}

static Fault mock_await(void *state, Queue queue, void *marker) {
    (void)state;
    if (queue == QUEUE_MAIN) run_queues(marker);
    return NULL;
}

static Fault mock_wait(void *state, Queue queue) {
    (void)state;
    run_queue(queue, NULL);
    return NULL;
}

static void *mock_allocate(void *state, MemoryKind kind, uint64_t bytes) {
    MockMemory *memory = &mock.memory;
    if (kind == MEMORY_DEVICE && memory->capacity && memory->held + bytes > memory->capacity) return NULL;
    void *block = tpc_cpu_backend()->allocate(state, kind, bytes);
    memory->allocations++;
    if (kind == MEMORY_DEVICE) memory->held += malloc_usable_size(block);
    if (memory->held > memory->most_held) memory->most_held = memory->held;
    return block;
}

static void mock_free(void *state, MemoryKind kind, void *block) {
    run_queues(NULL);
    if (kind == MEMORY_DEVICE) mock.memory.held -= malloc_usable_size(block);
    tpc_cpu_backend()->free(state, kind, block);
}

const Backend *mock_backend(void) {
    mock.backend = *tpc_cpu_backend();
    mock.backend.is_host = false;
    mock.backend.allocate = mock_allocate;
    mock.backend.free = mock_free;

    mock.backend.copy = mock_copy;

    mock.backend.mark = mock_mark;
    mock.backend.await = mock_await;
    mock.backend.wait = mock_wait;
    return &mock.backend;
}

void for_each_backend(void (*test)(const Backend *backend)) {
    char name[8];
    for (TpcBackend kind = TPC_BACKEND_CPU; kind <= TPC_BACKEND_HIP; kind++)
        if (tpc_device_name(kind, 0, name, sizeof name)) test(tpc_find_backend(kind));
    test(mock_backend());
}

void begin_run(Device *device) {
    TpcSettings *settings = tpc_settings_create();
    device_begin_run(device, settings, 0);
    tpc_settings_destroy(settings);
}

Device *open_device(const Backend *backend, TpcTrackerOptions options) {
    TpcError error;
    options.threads = 3;
    Device *device = device_create(backend, &options, &error);
    ASSERT_OK(device);
    begin_run(device);
    return device;
}

TpcResult end_run(Device *device) {
    TpcError error;
    TpcResult result = {0};
    ASSERT_OK(device_end_run(device, &result, &error));
    return result;
}

uint32_t launches_of(const TpcResult *result, const char *kernel) {
    for (int i = 0; i < result->kernel_count; i++)
        if (strcmp(result->kernels[i].name, kernel) == 0) return result->kernels[i].launches;
    return 0;
}
