/* Output files that appear whole or not at all: each is written out of sight and then takes its name in one step.
 *
 *     Output output;
 *     if (!output_open(&output, path, error)) return false;
 *     fprintf(output.file, ...);              no need to check each write
 *     return output_commit(&output, error);   reports any that failed */
#ifndef IO_OUTPUT_H
#define IO_OUTPUT_H

#include <jansson.h>
#include <stdio.h>

#include "io/path.h"
#include "tpctrack.h"

typedef struct {
    FILE *file; /* seekable */
    String path, draft;
    bool nameless; /* the draft has no name yet, so it vanishes even if the process is killed */
} Output;

bool output_open(Output *output, const char *path, TpcError *error);
/* Both close the file. After a failure, an earlier file of the same name is as it was. */
bool output_commit(Output *output, TpcError *error);
void output_discard(Output *output);
/* Reports a failed write early, to spare further work. */
bool output_flush(Output *output, TpcError *error);
/* Adds all that was written to `part`, which stays open. */
bool output_append(Output *output, Output *part, TpcError *error);

bool output_bytes(const char *path, const void *bytes, size_t size, TpcError *error);
bool output_json(const char *path, const json_t *json, TpcError *error);

/* Creates a folder and its missing parents. */
bool make_folder(const char *path, TpcError *error);
/* Removes a file or a folder with all that is in it, as far as it can. Links are not followed. */
void remove_tree(const char *path);

/* Fails with "cannot <action> <path>: <errno's text>", as a lack of resources or as bad input. */
bool fail_on_file(TpcError *error, const char *action, const char *path);

#endif
