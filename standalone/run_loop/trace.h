/* run --trace: a timeline in the Chrome trace format, which Perfetto opens. Each thread has a line for its own work,
 * and a thread that tracks has four more, for its tracker's stages and its three queues.
 *
 * Any thread may add to a trace. With a NULL trace, nothing is done. */
#ifndef STANDALONE_RUN_LOOP_TRACE_H
#define STANDALONE_RUN_LOOP_TRACE_H

#include "io/output.h"

typedef struct {
    Output output;
    double origin_ms; /* by tpc_clock_ms, like all times here */
} Trace;

bool trace_open(Trace *trace, const char *path, double origin_ms, TpcError *error);
/* The file appears only if the run was `whole`. Returns whether it did. */
bool trace_close(Trace *trace, bool whole, TpcError *error);

/* Names the calling thread's lines. */
void trace_thread(Trace *trace, const char *name);
/* The calling thread has worked on this since `start_ms`. */
void trace_work(Trace *trace, const char *name, int event, double start_ms);
/* Likewise for one run of its tracker, with all the run's steps. */
void trace_run(Trace *trace, const char *name, int event, double start_ms, const TpcResult *result);

#endif
