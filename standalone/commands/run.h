/* The options of `run`, shared by the command (run.c) and the loop over its events (run_loop.c). */
#ifndef STANDALONE_COMMANDS_RUN_H
#define STANDALONE_COMMANDS_RUN_H

#include "standalone/commands/view.h"
#include "standalone/outputs/outputs.h"
#include "standalone/run_loop/pipeline.h"
#include "standalone/run_loop/shard.h"
#include "standalone/run_loop/trace.h"

enum { PIPELINE_AUTO, PIPELINE_OFF, PIPELINE_ON, UNSET = -1 };

typedef struct {
    SetupOptions setup;
    OutputChoice outputs;
    DisplayOptions display;
    const char *folder, *shard, *refit, *given;
    int first, count, runs, warmup; /* first, count and warmup may be UNSET */
    const char *times_csv, *histograms, *trace;
    int pipeline, frame_time;
    bool kernels, print_settings, list_buffers, preload, continue_on_error, via_compressed;
} RunOptions;

/* A single run without warm-up is no benchmark, so it is arranged for the time from start to exit. */
static inline bool run_is_cold(const RunOptions *options) { return options->runs == 1 && options->warmup <= 0; }

/* Those of --refit or --given; NULL if the run finds its own. */
static inline const char *run_stored_tracks(const RunOptions *options) {
    return options->refit ? options->refit : options->given;
}

/* The READ_ bits. */
static inline unsigned run_parts(const RunOptions *options) { return READ_TRD | outputs_needs(&options->outputs).read; }

/* What the options come to for one data set. */
typedef struct {
    const RunOptions *options;
    const Setup *setup;
    EarlyRead *early;       /* of the first event, if there is one */
    StagingFolder *staging; /* NULL if nothing is written */
    const Shard *shard;     /* NULL for the only process */
    int first, count;       /* the events of all shards together */
    double start_ms;        /* by tpc_clock_ms */
    Trace *trace;           /* NULL if none is wanted */
} RunPlan;

/* Tracks the events, writes the outputs and prints the times. */
bool run_loop(const RunPlan *plan, TpcError *error);

#endif
