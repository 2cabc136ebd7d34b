/* The size and hash of each output file, kept in the folder's record. A part that was cut off or changed since is then
 * neither merged nor resumed, and a user's file under a generated one's name is not replaced. */
#ifndef STANDALONE_OUTPUTS_FILE_SUMS_H
#define STANDALONE_OUTPUTS_FILE_SUMS_H

#include <jansson.h>

#include "tpctrack.h"

#define FILE_SUMS "file_sums"

/* Adds those of the files in `names`. Pages are left out: nothing reads them back. */
bool file_sums_record(json_t *record, const json_t *names, const char *folder, TpcError *error);
/* Fails if a file is not as recorded. A record without sums passes. */
bool file_sums_check(const json_t *record, const char *folder, TpcError *error);

#endif
