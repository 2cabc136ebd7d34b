/* The outputs that a run was asked for, driven together. */
#ifndef STANDALONE_OUTPUTS_OUTPUTS_H
#define STANDALONE_OUTPUTS_OUTPUTS_H

#include "standalone/outputs/named_files.h"
#include "standalone/outputs/run_output.h"
#include "standalone/outputs/staging_folder.h"
#include "standalone/outputs/times.h"

#define NUMBER_OUTPUT(name, option, help) OUTPUT_##name,
enum { RUN_OUTPUTS(NUMBER_OUTPUT) OUTPUT_COUNT };
#undef NUMBER_OUTPUT

typedef struct {
    bool on[OUTPUT_COUNT];
    TimesStyle times; /* of the table on stdout */
} OutputChoice;

extern const Option output_options[]; /* of an OutputChoice */

/* What the chosen outputs need together. */
typedef struct {
    bool any;
    unsigned read, want;
} OutputNeeds;

OutputNeeds outputs_needs(const OutputChoice *choice);
/* As a list of the options' names, for run.json, and back. */
json_t *outputs_names(const OutputChoice *choice);
OutputChoice outputs_named(const json_t *names);

typedef struct {
    OutputChoice choice;
    void *states[OUTPUT_COUNT];
    NamedFiles named;  /* none, unless the caller opens them */
    const char *input; /* a file that the run reads, and which may be an earlier result in its folder */
    /* An output that fails is given up while others remain, and outputs_publish fails once it has published those.
     * Shards and merge need no such thing: after a failure, their work is still there. */
    bool gives_up_singly;
    TpcError failures[OUTPUT_COUNT];
} Outputs;

/* Call outputs_destroy after a failure too. */
bool outputs_create(Outputs *outputs, const OutputChoice *choice, const Setup *setup, TpcError *error);
bool outputs_add_event(Outputs *outputs, const TrackedEvent *tracked, TpcError *error);
bool outputs_add_part(const Outputs *outputs, const char *part, TpcError *error);
/* Writes what outputs_add_saved needs, then run.json with the list of the folder's files. */
bool outputs_save(const Outputs *outputs, json_t *record, const char *folder, TpcError *error);
bool outputs_add_saved(const Outputs *outputs, const char *folder, TpcError *error);
/* Finishes the outputs in the staging folder and commits it, if there is one, and prints times and summaries. */
bool outputs_publish(Outputs *outputs, json_t *record, StagingFolder *staging, TpcError *error);
void outputs_destroy(Outputs *outputs);

#endif
