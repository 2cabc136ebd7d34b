#include "standalone/run_loop/pipeline.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

struct EarlyRead {
    Setup setup; /* with a CPU tracker of its own, for its host memory */
    unsigned parts;
    Slot slot;
    pthread_t thread;
    bool running;
};

typedef struct {
    const Pipeline *pipeline;
    Slot *slots;
    int slot_count, tracker_count;
    double stagger_ms; /* by which the second tracker starts late */
    PipelineTimes times;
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

/* ---- reading ---- */

static void *lend_buffer(void *context, size_t bytes, TpcError *error) {
    Slot *slot = context;
    if (slot->buffer && bytes <= slot->capacity) return slot->buffer;
    slot->capacity = slot->buffer ? bytes + bytes / 8 : bytes; /* events differ, so leave room for the next */
    tpc_host_free(slot->owner, slot->buffer);
    slot->buffer = tpc_host_alloc(slot->owner, slot->capacity, error);
    return slot->buffer;
}

static void clear_job(Job *job) {
    event_free(&job->event);
    given_tracks_free(job->given);
    json_decref(job->entry);
    *job = (Job){0};
}

static void empty_slot(Slot *slot) {
    clear_job(&slot->job);
    tpc_host_free(slot->owner, slot->buffer);
    *slot = (Slot){0};
}

static void fill_slot(Slot *slot, const Setup *setup, int event, unsigned parts) {
    const Allocator allocator = {.allocate = lend_buffer, .context = slot};
    if (slot->owner != setup->tracker) empty_slot(slot); /* the buffer of an early read is not pinned */
    slot->owner = setup->tracker;
    Job *job = &slot->job;
    job->index = event;
    dataset_read(&setup->data, event, parts, &allocator, &job->event, &job->error);
    job->event.truth.wide_labels |= setup->options.wide_labels;
}

static void *read_early(void *argument) {
    EarlyRead *early = argument;
    setup_limit_threads(&early->setup);
    fill_slot(&early->slot, &early->setup, early->slot.job.index, early->parts);
    return NULL;
}

EarlyRead *pipeline_read_early(const Setup *setup, int threads, int event, unsigned parts) {
    EarlyRead *early = malloc(sizeof *early);
    if (!early) return NULL;
    *early = (EarlyRead){.setup = *setup, .parts = parts, .slot.job.index = event};
    const TpcTrackerOptions options = {.backend = TPC_BACKEND_CPU, .threads = threads};
    early->setup.tracker = tpc_tracker_create(&options, &(TpcError){0});
    early->running = early->setup.tracker && pthread_create(&early->thread, NULL, read_early, early) == 0;
    if (early->running) return early;
    pipeline_end_early_read(early);
    return NULL;
}

/* Waits for it, and moves it into an empty slot. */
static void take_early_read(EarlyRead *early, Slot *slot) {
    if (early->running) pthread_join(early->thread, NULL);
    early->running = false;
    *slot = early->slot;
    slot->job.event.allocator.context = slot;
    early->slot = (Slot){0};
}

void pipeline_end_early_read(EarlyRead *early) {
    if (!early) return;
    Slot unused;
    take_early_read(early, &unused);
    empty_slot(&unused);
    tpc_tracker_destroy(early->setup.tracker);
    free(early);
}

/* ---- the flow of events ---- */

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
    const double start = tpc_clock_ms();
    if (n == 0 && pipeline->early)
        take_early_read(pipeline->early, slot);
    else
        fill_slot(slot, pipeline->setup, pipeline->events[n], pipeline->parts);
    flow->times.read_seconds += (tpc_clock_ms() - start) / 1e3;
    trace_work(pipeline->trace, "read", slot->job.index, start);
    announce(flow, &flow->read);
}

static void *read_events(void *argument) {
    Flow *flow = argument;
    setup_limit_threads(flow->pipeline->setup);
    trace_thread(flow->pipeline->trace, "reader");
    for (int n = flow->read; n < flow->pipeline->count && await(flow, &flow->delivered, n + 1 - flow->slot_count); n++)
        read_event(flow, n);
    return NULL;
}

/* With two trackers one works while the other's results are hashed, so there is no pause to take off. */
static void note_delivery(Flow *flow, int n, double hashing_ms) {
    const int warm = n + 1 - flow->tracker_count;
    if (flow->tracker_count == 1) flow->warm_since_ms += hashing_ms;
    if (warm == 0) flow->warm_since_ms = tpc_clock_ms();
    if (warm > 0) flow->times.events_per_second = warm * 1e3 / (tpc_clock_ms() - flow->warm_since_ms);
}

static void *track_events(void *argument) {
    const Lane *lane = argument;
    Flow *flow = lane->flow;
    const Pipeline *pipeline = flow->pipeline;
    setup_limit_threads(flow->pipeline->setup);
    trace_thread(pipeline->trace, lane->first ? "tracker 2" : "tracker 1");
    if (lane->first) usleep((useconds_t)(1000 * flow->stagger_ms));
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
        const double hashing_ms = job->hashing_ms;
        clear_job(job);
        note_delivery(flow, n, hashing_ms);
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

static bool run_flow(Flow *flow, TpcTracker *second_tracker) {
    flow->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    flow->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    flow->slots = allocate_array((uint64_t)flow->slot_count, sizeof *flow->slots, "the events", flow->error);
    if (!flow->slots) return false;
    Lane lanes[MOST_TRACKERS] = {{flow, *flow->pipeline->setup, 0}, {flow, *flow->pipeline->setup, 1}};
    lanes[1].setup.tracker = second_tracker;
    pthread_t reader, second;
    const bool reading = flow->slot_count > 1 && start_thread(flow, &reader, read_events, flow);
    const bool doubled = reading && flow->tracker_count > 1 && start_thread(flow, &second, track_events, &lanes[1]);
    track_events(&lanes[0]);
    if (doubled) pthread_join(second, NULL);
    if (reading) pthread_join(reader, NULL);
    for (int i = 0; i < flow->slot_count; i++) empty_slot(&flow->slots[i]);
    free(flow->slots);
    return !flow->stopped;
}

static TpcTracker *create_second_tracker(const Setup *setup, TpcError *error) {
    const TpcTrackerOptions options = tpc_tracker_options(setup->tracker);
    return tpc_tracker_create(&options, error);
}

bool pipeline_run(const Pipeline *pipeline, PipelineTimes *times, TpcError *error) {
    const bool overlap = pipeline->overlap && pipeline->count > 1;
    Flow flow = {.pipeline = pipeline,
                 .slot_count = pipeline->preload ? pipeline->count
                               : overlap         ? MOST_TRACKERS + 1
                                                 : 1,
                 .tracker_count = overlap ? MOST_TRACKERS : 1,
                 .error = error};
    TpcTracker *second = overlap ? create_second_tracker(pipeline->setup, error) : NULL;
    const bool ok = (!overlap || second) && run_flow(&flow, second);
    tpc_tracker_destroy(second);
    *times = flow.times;
    return ok;
}

/* ---- one event, again and again ---- */

typedef struct {
    const Repetition *repetition;
    TpcTracker *second;
    bool timed;
    const TpcResult *last[MOST_TRACKERS]; /* of each tracker */
} Repeats;

static bool track_again(void *context, const Setup *lane, Job *job, TpcError *error) {
    Repeats *repeats = context;
    const TpcEvent *event = &repeats->repetition->event->tpc;
    job->result = tpc_track(lane->tracker, &lane->data.detector, lane->settings, event, 0, error);
    repeats->last[lane->tracker == repeats->second] = job->result;
    return job->result;
}

static bool check_repeat(void *context, const Job *job, TpcError *error) {
    const Repeats *repeats = context;
    if (job->error.status) return tpc_fail(error, job->error.status, "%s", job->error.message);
    return repeats->timed || repeats->repetition->check(repeats->repetition->context, job->result, error);
}

/* The jobs count as read from the start, and stay empty. */
static bool repeat(Repeats *repeats, int runs, double stagger_ms, TpcError *error) {
    const Pipeline pipeline = {.setup = repeats->repetition->setup,
                               .count = runs,
                               .context = repeats,
                               .track = track_again,
                               .deliver = check_repeat};
    Flow flow = {.pipeline = &pipeline,
                 .slot_count = MOST_TRACKERS,
                 .tracker_count = MOST_TRACKERS,
                 .stagger_ms = stagger_ms,
                 .error = error,
                 .read = runs};
    return run_flow(&flow, repeats->second);
}

bool pipeline_repeat(const Repetition *repetition, double *period_ms, TpcError *error) {
    enum { WARM_UP_RUNS = 2 }; /* a tracker's first run finds out what memory it needs, and its second takes that */
    Repeats repeats = {.repetition = repetition, .second = create_second_tracker(repetition->setup, error)};
    bool ok =
        repeats.second && repeat(&repeats, MOST_TRACKERS * WARM_UP_RUNS, 0, error) && repeat(&repeats, 1, 0, error);
    /* The second starts late by half of that lone run. In step, both would upload at once and then compute at once. */
    const double stagger_ms = ok ? repeats.last[0]->wall_ms / 2 : 0, start = tpc_clock_ms();
    const int runs = MOST_TRACKERS * repetition->runs;
    repeats.timed = true;
    ok = ok && repeat(&repeats, runs, stagger_ms, error);
    *period_ms = (tpc_clock_ms() - start) / runs;
    for (int i = 0; ok && i < MOST_TRACKERS; i++) ok = repetition->check(repetition->context, repeats.last[i], error);
    tpc_tracker_destroy(repeats.second);
    return ok;
}
