/* stages.N.npz: the result of every stage of one event, as arrays named <stage>.<field>, and the search for the first
 * difference between two of them. Clusters have the tracker's own numbers. */
#ifndef QA_STAGES_H
#define QA_STAGES_H

#include <stdio.h>

#include "io/path.h"
#include "tpctrack.h"

enum { STAGES_FORMAT = 1 };

String stages_path(const char *folder, int event);
/* The result must have history and cluster owners. */
bool stages_write(const char *path, const TpcEvent *event, const TpcResult *result, TpcError *error);

/* Compares two output folders event by event: their stage dumps if both have them, or else their track files, or else
 * their hashes. Prints the first difference of each event. */
bool stages_diff(const char *first, const char *second, FILE *file, bool *different, TpcError *error);

#endif
