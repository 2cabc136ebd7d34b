/* The schedule: what runs beside what, when results travel, and when memory goes back. No result depends on it. */
#ifndef TPC_RUN_SCHEDULE_H
#define TPC_RUN_SCHEDULE_H

#include "run/job.h"

/* Cuts the input into parts, and starts the first ones on their way. A small event is one part. */
void begin_parts(Job *job);
/* The next sectors, whose input later kernels can read. False after the last, or a failure. */
bool next_part(Job *job, SectorRange *part);
/* Whether it is time to follow the seeds of the side or sides that the parts so far have completed. */
bool sides_are_ready(Job *job, SectorRange *sides);

/* The chain calls this after each step. */
void after(Job *job, Step step);

#endif
