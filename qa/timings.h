/* The times in run records, as samples that cover all events. */
#ifndef QA_TIMINGS_H
#define QA_TIMINGS_H

#include <jansson.h>

#include "tpctrack.h"

/* Its strings belong to the records. */
typedef struct {
    const char *name, *stage;
    int stage_number;   /* in the order of first appearance */
    double *ms, median; /* the samples are sorted */
} Timing;

/* CPU time leaves out the time in which other processes had the core. Only runs on one CPU thread record it. */
typedef enum { WALL_CLOCK, CPU_CLOCK, CLOCKS } Clock;

typedef struct {
    Clock clock;
    size_t rounds;
    bool lone_and_disturbed; /* they are of one process, which others seem to have disturbed */
    size_t samples;          /* of every Timing; 0 if a record has no times */
    Timing total, *kernels;
    int count;
    Timing *stages; /* the sums of their kernels, with empty names */
    int stage_count;
} Timings;

/* `records` is an array of run.json contents. One record gives a sample for each run: the sum over its events. Several
 * give one sample each, their median, since the runs of one process share its luck. */
bool timings_read(Timings *timings, const json_t *records, Clock clock, TpcError *error);
void timings_free(Timings *timings);
/* Half the distance of the quartiles. */
double timing_spread(const Timing *timing, size_t samples);
/* The kernel of the same name and stage, or NULL. */
const Timing *timings_find(const Timings *timings, const Timing *kernel);

#endif
