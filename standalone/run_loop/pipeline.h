/* Takes events through three steps: read, track, deliver. A thread reads into a ring of pinned buffers, and each
 * tracker has a thread that tracks an event and then delivers it, in the order of the events. With two trackers one
 * event is read, and one uploaded or downloaded, while another is in the kernels. Memory is bounded by the ring. */
#ifndef STANDALONE_RUN_LOOP_PIPELINE_H
#define STANDALONE_RUN_LOOP_PIPELINE_H

#include <jansson.h>

#include "standalone/run_loop/prefetch.h"
#include "standalone/run_loop/trace.h"

typedef struct {
    int index;
    Event event;
    const TpcResult *result;
    json_t *entry;  /* for run.json; released after delivery */
    TpcError error; /* of reading or tracking */
} Job;

typedef struct {
    const Setup *setup;
    Prefetch *prefetch;
    Trace *trace;
    const int *events;
    int count;
    unsigned parts; /* READ_ bits */
    bool overlap;   /* false: one step at a time, so that nothing disturbs the timing */
    bool preload;   /* read all events before the first is tracked */
    void *context;
    /* May run in two threads at once. `lane` is the setup with that thread's tracker. */
    bool (*track)(void *context, const Setup *lane, Job *job, TpcError *error);
    /* Gets failed jobs too, and ends the run by failing. */
    bool (*deliver)(void *context, const Job *job, TpcError *error);
} Pipeline;

typedef struct {
    double read_seconds;      /* spent on reading, or on waiting for the prefetch */
    double events_per_second; /* after each tracker's first event; 0 if there are no more */
} PipelineTimes;

bool pipeline_run(const Pipeline *pipeline, PipelineTimes *times, TpcError *error);

#endif
