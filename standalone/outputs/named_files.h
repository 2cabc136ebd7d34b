/* Files that `run` writes under names of the user's, beside its output folder. They are opened before the run, so that
 * a bad name costs no time, and appear only after it has succeeded. */
#ifndef STANDALONE_OUTPUTS_NAMED_FILES_H
#define STANDALONE_OUTPUTS_NAMED_FILES_H

#include "io/output.h"

typedef struct {
    Output times, histograms; /* the file of one that is not wanted is NULL */
} NamedFiles;

/* Either path may be NULL. Close the files after a failure too. */
bool named_files_open(NamedFiles *files, const char *times, const char *histograms, TpcError *error);
/* `record` is the content of run.json, and `folder` has the run's histograms. */
bool named_files_write(NamedFiles *files, const json_t *record, const char *folder, TpcError *error);
void named_files_close(NamedFiles *files);

#endif
