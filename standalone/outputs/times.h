/* What `run` and `merge` print: the events, the time per stage and kernel, and the totals. */
#ifndef STANDALONE_OUTPUTS_TIMES_H
#define STANDALONE_OUTPUTS_TIMES_H

#include <jansson.h>

#include "qa/explain/phrases.h"

/* `record` is the content of run.json. */
bool print_times(const json_t *record, TpcError *error);

/* With its thousands grouped: 1,089,065. */
String figure_count(double count);
/* In kB, MB or GB. */
String figure_bytes(double bytes);

#endif
