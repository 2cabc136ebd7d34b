/* What `run` and `merge` print: the events, the time per stage and kernel, and the totals. */
#ifndef STANDALONE_OUTPUTS_TIMES_H
#define STANDALONE_OUTPUTS_TIMES_H

#include <jansson.h>

#include "qa/explain/phrases.h"

typedef struct {
    bool markdown, stages_only;
} TimesStyle;

/* `record` is the content of run.json. */
bool print_times(const json_t *record, TimesStyle style, TpcError *error);
/* The table of stages and kernels alone. */
bool write_times_csv(FILE *file, const json_t *record, TpcError *error);

/* What a record's "frame_time" may be; "off" is not recorded. */
enum { FRAME_TIME_OFF, FRAME_TIME_WALL, FRAME_TIME_KERNEL, FRAME_TIME_PIPELINE };
#define FRAME_TIME_NAMES "off|wall|kernel|pipeline"
const char *frame_time_name(int kind);

/* With its thousands grouped: 1,089,065. */
String figure_count(double count);
/* In kB, MB or GB. */
String figure_bytes(double bytes);

#endif
