/* The folder that `generate` writes. A sample is made in a staging folder and takes its place whole, and it replaces
 * only what an earlier `generate` has left there, as that one's record tells. */
#ifndef STANDALONE_OUTPUTS_SAMPLE_FOLDER_H
#define STANDALONE_OUTPUTS_SAMPLE_FOLDER_H

#include <jansson.h>

#include "tpctrack.h"

typedef bool SampleWriter(const void *context, const char *folder, TpcError *error);

/* `options` are the sample's, by their names on the command line; they are recorded in generated.json. */
bool sample_folder_write(const char *folder, json_t *options, SampleWriter *write, const void *context,
                         TpcError *error);

#endif
