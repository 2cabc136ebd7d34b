/* Takes events through three steps: read, track, deliver. A thread reads into a ring of pinned buffers, and each
 * tracker has a thread that tracks an event and then delivers it, in the order of the events. With two trackers one
 * event is read, and one uploaded or downloaded, while another is in the kernels. Memory is bounded by the ring. */
#ifndef STANDALONE_RUN_LOOP_PIPELINE_H
#define STANDALONE_RUN_LOOP_PIPELINE_H

#include <jansson.h>

#include "standalone/commands/setup.h"
#include "standalone/run_loop/trace.h"

typedef struct {
    int index;
    Event event;
    const TpcResult *result;
    TpcResult *given;  /* the same, if it is from a file and so the job's own */
    json_t *entry;     /* for run.json; released after delivery */
    TpcError error;    /* of reading or tracking */
    double hashing_ms; /* spent on checking the results, which is no part of the rate */
} Job;

/* A head start: the first event is read while the GPU starts. Memory cannot be pinned before that, so this event's
 * upload is slower; but pinning takes longer than the upload loses, and pays only when the memory is used again. */
typedef struct EarlyRead EarlyRead;

/* `setup` needs no tracker yet. NULL if it cannot begin, and the event is then read like any other. */
EarlyRead *pipeline_read_early(const Setup *setup, int threads, int event, unsigned parts);
/* After the pipeline has run, or instead. */
void pipeline_end_early_read(EarlyRead *early);

typedef struct {
    const Setup *setup;
    EarlyRead *early; /* of events[0], if there is one */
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
    double read_seconds;      /* spent on reading, or on waiting for the early read */
    double events_per_second; /* after each tracker's first event; 0 if there are no more */
} PipelineTimes;

bool pipeline_run(const Pipeline *pipeline, PipelineTimes *times, TpcError *error);

/* The pipeline without its files: two trackers take the same event from memory, again and again. */
typedef struct {
    const Setup *setup; /* its tracker is one of the two */
    const Event *event;
    int runs; /* timed, of each tracker */
    void *context;
    /* Sees every warm-up run and, once the clock has stopped, each tracker's last. A result lasts only until its
     * tracker's next run, so the others cannot be seen outside the time. */
    bool (*check)(void *context, const TpcResult *result, TpcError *error);
} Repetition;

/* `period_ms` is the time in which both trackers together finish one run. */
bool pipeline_repeat(const Repetition *repetition, double *period_ms, TpcError *error);

#endif
