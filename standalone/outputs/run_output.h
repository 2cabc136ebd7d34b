/* What `run` can write beside run.json. Each kind of output is a RunOutput, listed at the end.
 *
 * Outputs write into a staging folder, whose files move to the folder of -o when the whole run has succeeded. */
#ifndef STANDALONE_OUTPUTS_RUN_OUTPUT_H
#define STANDALONE_OUTPUTS_RUN_OUTPUT_H

#include <jansson.h>

#include "standalone/commands/setup.h"
#include "standalone/run_loop/trace.h"

typedef struct {
    const Setup *setup; /* for the data set and the settings; its tracker may be busy with the next event */
    const Event *event;
    const TpcResult *result;
    const char *folder;
    Trace *trace;         /* or NULL */
    bool from_track_file; /* the tracks were refitted or given, so no collisions were sought */
} TrackedEvent;

/* Any function may be NULL. */
typedef struct {
    unsigned read; /* the READ_ bits that it needs */
    unsigned want; /* the TPC_WANT_ bits; they cost one more, untimed run, unless there is only one run */
    void *(*create)(const Setup *setup, TpcError *error); /* its state; NULL on failure */
    /* Called for one event at a time, in the order of the events. */
    bool (*add_event)(void *state, const TrackedEvent *tracked, TpcError *error);
    /* Instead of add_event, when parts are joined: adds what `finish` wrote to the folder `part`. The state was
     * created with a NULL setup. Files with an event's number in their name are carried over without it. */
    bool (*add_part)(void *state, const char *part, TpcError *error);
    /* `record` is the content of run.json. Writes what covers all events. */
    bool (*finish)(void *state, const json_t *record, const char *folder, TpcError *error);
    /* A quick `finish` and its `add_part`, for the events that a shard saves. Only the same executable reads these. */
    bool (*save)(void *state, const char *folder, TpcError *error);
    bool (*add_saved)(void *state, const char *folder, TpcError *error);
    void (*print)(const void *state); /* a summary on stdout, after `finish` */
    void (*destroy)(void *state);
} RunOutput;

/* X(name, option, help) gives `run` a switch for `const RunOutput name_output`, in name_output.c here. */
/* clang-format off */
#define RUN_OUTPUTS(X) \
    X(tracks, "tracks", "write tracks.N.npz and collisions.N.npz for each event") \
    X(root, "root", "write tracks.N.root for each event: the tracks as a TTree") \
    X(csv, "csv", "write tracks.N.csv and hits.N.csv for each event") \
    X(tables, "tables", "write clusters.N.npz, hits.N.npz, pairs.N.npz and, with truth, truth.N.npz") \
    X(samples, "samples", "--tables, with samples.N.npz: the ADC samples of digits, and their labels") \
    X(debug, "debug-rows", "write debug-NAME.N.npz for each DEBUG_ROW line in the kernels") \
    X(qa, "qa", "write histograms.root, qa.json and report.html") \
    X(entropy, "entropy", "print the entropy of the compressed clusters by array, and write its histograms to entropy.npz") \
    X(stages, "dump-stages", "write stages.N.npz for each event: the result of every stage, for diff")
/* clang-format on */

#define DECLARE_OUTPUT(name, option, help) extern const RunOutput name##_output;
RUN_OUTPUTS(DECLARE_OUTPUT)
#undef DECLARE_OUTPUT

#endif
