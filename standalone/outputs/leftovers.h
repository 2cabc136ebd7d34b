/* Files of an earlier run that a new run into the same folder does not replace. None is deleted. If both runs gave the
 * same results, they hold and stay. Otherwise they would pass for the new run's, and move to a folder earlier.N. */
#ifndef STANDALONE_OUTPUTS_LEFTOVERS_H
#define STANDALONE_OUTPUTS_LEFTOVERS_H

#include "standalone/outputs/staging_folder.h"

#define KEPT_FILES "kept_files"

typedef struct {
    json_t *earlier;      /* the record that is about to be replaced */
    json_t *kept, *stale; /* lists of names */
} Leftovers;

/* Before the staging folder is committed. `record` gets the list of those that stay, so that later runs know them too.
 * `input`, if there is one, stays in any case. Free the leftovers after a failure too. */
bool leftovers_find(Leftovers *leftovers, const StagingFolder *staging, const char *input, json_t *record,
                    TpcError *error);
/* After it: moves the stale ones, with the earlier record, and prints the notes. */
bool leftovers_settle(const Leftovers *leftovers, const char *folder, TpcError *error);
void leftovers_free(Leftovers *leftovers);

#endif
