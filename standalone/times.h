/* What `run` and `merge` print: the events, the time per stage and kernel, and the totals. */
#ifndef STANDALONE_TIMES_H
#define STANDALONE_TIMES_H

#include <jansson.h>

#include "tpctrack.h"

/* `record` is the content of run.json. */
bool print_times(const json_t *record, TpcError *error);

typedef struct {
    char text[32];
} Figure;

/* With its thousands grouped: 1,089,065. */
Figure figure_count(double count);
/* In kB, MB or GB. */
Figure figure_bytes(double bytes);

#endif
