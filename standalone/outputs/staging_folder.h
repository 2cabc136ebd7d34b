/* A hidden folder inside the output folder. A command writes all its files there and moves them up once it has
 * succeeded, so a failure or Ctrl-C leaves earlier results as they were. */
#ifndef STANDALONE_OUTPUTS_STAGING_FOLDER_H
#define STANDALONE_OUTPUTS_STAGING_FOLDER_H

#include <jansson.h>

#include "io/path.h"
#include "standalone/interrupt.h"

typedef struct {
    String path, target;
    bool made_target;
    int lock; /* keeps other processes out of the target; -1 if this one does not hold it */
    pthread_mutex_t moving;
    InterruptWatch watch;
} StagingFolder;

/* Open it before any thread is started. Fails if another process is writing to the target. After a failure there is
 * nothing to close. */
bool staging_folder_open(StagingFolder *staging, const char *target, TpcError *error);
/* Moves every file into the target, run.json last. */
bool staging_folder_commit(StagingFolder *staging, TpcError *error);
void staging_folder_close(StagingFolder *staging);

/* The names in a folder, sorted, without hidden ones. NULL on failure. */
json_t *list_folder(const char *path, TpcError *error);

#endif
