#include "standalone/run_loop/pipeline.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"
#include "tpctrack_host.h"

enum { MOST_TRACKERS = 2 };

/* Pinning memory takes longer than filling it, so a slot keeps its buffer from one event to the next. */
typedef struct {
    Job job;
    TpcTracker *owner;
    void *buffer;
    size_t capacity;
} Slot;

typedef struct {
    const Pipeline *pipeline;
    Slot *slots;
    int slot_count, tracker_count;
    PipelineTimes *times;
    double warm_since_ms;
    TpcError *error;

    pthread_mutex_t mutex; /* guards what follows */
    pthread_cond_t changed;
    int read, delivered; /* events that have passed these steps */
    bool stopped;
} Flow;

typedef struct {
    Flow *flow;
    Setup setup;
    int first; /* it takes every tracker_count-th event from this one on */
} Lane;

static void *lend_buffer(void *context, size_t bytes, TpcError *error) {
    Slot *slot = context;
    if (slot->buffer && bytes <= slot->capacity) return slot->buffer;
    slot->capacity = slot->buffer ? bytes + bytes / 8 : bytes; /* events differ, so leave room for the next */
    tpc_host_free(slot->owner, slot->buffer);
    slot->buffer = tpc_host_alloc(slot->owner, slot->capacity, error);
    return slot->buffer;
}

/* False if the run was stopped. */
static bool await(Flow *flow, const int *counter, int least) {
    pthread_mutex_lock(&flow->mutex);
    while (*counter < least && !flow->stopped) pthread_cond_wait(&flow->changed, &flow->mutex);
    const bool going = !flow->stopped;
    pthread_mutex_unlock(&flow->mutex);
    return going;
}

/* Counts one more, or with NULL stops the run. */
static void announce(Flow *flow, int *counter) {
    pthread_mutex_lock(&flow->mutex);
    if (counter)
        ++*counter;
    else
        flow->stopped = true;
    pthread_cond_broadcast(&flow->changed);
    pthread_mutex_unlock(&flow->mutex);
}

static void read_event(Flow *flow, int n) {
    const Pipeline *pipeline = flow->pipeline;
    Slot *slot = &flow->slots[n % flow->slot_count];
    const Allocator allocator = {.allocate = lend_buffer, .context = slot};
    const double start = tpc_clock_ms();
    slot->owner = pipeline->setup->tracker;
    Job *job = &slot->job;
    job->index = pipeline->events[n];
    if (!prefetch_take(pipeline->prefetch, job->index, &job->event, &job->error))
        dataset_read(&pipeline->setup->data, job->index, pipeline->parts, &allocator, &job->event, &job->error);
    job->event.truth.wide_labels = pipeline->setup->wide_labels;
    flow->times->read_seconds += (tpc_clock_ms() - start) / 1e3;
    trace_work(pipeline->trace, "read", job->index, start);
    announce(flow, &flow->read);
}

static void *read_events(void *argument) {
    Flow *flow = argument;
    setup_limit_threads(flow->pipeline->setup);
    trace_thread(flow->pipeline->trace, "reader");
    for (int n = 0; n < flow->pipeline->count && await(flow, &flow->delivered, n + 1 - flow->slot_count); n++)
        read_event(flow, n);
    return NULL;
}

static void clear_job(Job *job) {
    event_free(&job->event);
    json_decref(job->entry);
    *job = (Job){0};
}

static void note_delivery(Flow *flow, int n) {
    const int warm = n + 1 - flow->tracker_count;
    if (warm == 0) flow->warm_since_ms = tpc_clock_ms();
    if (warm > 0) flow->times->events_per_second = warm * 1e3 / (tpc_clock_ms() - flow->warm_since_ms);
}

static void *track_events(void *argument) {
    const Lane *lane = argument;
    Flow *flow = lane->flow;
    const Pipeline *pipeline = flow->pipeline;
    setup_limit_threads(flow->pipeline->setup);
    trace_thread(pipeline->trace, lane->first ? "tracker 2" : "tracker 1");
    for (int n = lane->first; n < pipeline->count; n += flow->tracker_count) {
        /* With one slot nothing can overlap, so this thread reads, and its OpenMP team is the only one. */
        if (flow->slot_count == 1) read_event(flow, n);
        if (!await(flow, &flow->read, pipeline->preload ? pipeline->count : n + 1)) break;
        Job *job = &flow->slots[n % flow->slot_count].job;
        TpcError error = {0};
        if (!job->error.status && !pipeline->track(pipeline->context, &lane->setup, job, &error)) job->error = error;
        if (!await(flow, &flow->delivered, n)) break;
        const double start = tpc_clock_ms();
        const bool ok = pipeline->deliver(pipeline->context, job, flow->error);
        trace_work(pipeline->trace, "deliver", job->index, start);
        clear_job(job);
        note_delivery(flow, n);
        announce(flow, ok ? &flow->delivered : NULL);
        if (!ok) break;
    }
    return NULL;
}

static bool start_thread(Flow *flow, pthread_t *thread, void *(*work)(void *), void *argument) {
    const int fault = pthread_create(thread, NULL, work, argument);
    if (!fault) return true;
    announce(flow, NULL);
    return tpc_fail(flow->error, TPC_NO_RESOURCE, "cannot start a thread: %s", strerror(fault));
}

static void run_lanes(Flow *flow, Lane *lanes) {
    pthread_t reader, second;
    const bool reading = flow->slot_count > 1 && start_thread(flow, &reader, read_events, flow);
    const bool doubled = reading && flow->tracker_count > 1 && start_thread(flow, &second, track_events, &lanes[1]);
    track_events(&lanes[0]);
    if (doubled) pthread_join(second, NULL);
    if (reading) pthread_join(reader, NULL);
}

bool pipeline_run(const Pipeline *pipeline, PipelineTimes *times, TpcError *error) {
    *times = (PipelineTimes){0};
    const bool overlap = pipeline->overlap && pipeline->count > 1;
    Flow flow = {.pipeline = pipeline,
                 .slot_count = pipeline->preload ? pipeline->count
                               : overlap         ? MOST_TRACKERS + 1
                                                 : 1,
                 .tracker_count = overlap ? MOST_TRACKERS : 1,
                 .times = times,
                 .error = error,
                 .mutex = PTHREAD_MUTEX_INITIALIZER,
                 .changed = PTHREAD_COND_INITIALIZER};
    Lane lanes[MOST_TRACKERS] = {{&flow, *pipeline->setup, 0}, {&flow, *pipeline->setup, 1}};
    const TpcTrackerOptions options = tpc_tracker_options(pipeline->setup->tracker);
    lanes[1].setup.tracker = overlap ? tpc_tracker_create(&options, error) : NULL;
    if (overlap && !lanes[1].setup.tracker) return false;
    flow.slots = allocate_array((uint64_t)flow.slot_count, sizeof *flow.slots, "the events", error);
    const bool ready = flow.slots;
    if (ready) run_lanes(&flow, lanes);
    for (int i = 0; ready && i < flow.slot_count; i++) {
        clear_job(&flow.slots[i].job);
        tpc_host_free(flow.slots[i].owner, flow.slots[i].buffer);
    }
    free(flow.slots);
    tpc_tracker_destroy(lanes[1].setup.tracker);
    return ready && !flow.stopped;
}
