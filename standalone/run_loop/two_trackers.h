/* The rate of the pipeline without its files: two trackers take the same event from memory, again and again. */
#ifndef STANDALONE_RUN_LOOP_TWO_TRACKERS_H
#define STANDALONE_RUN_LOOP_TWO_TRACKERS_H

#include "standalone/commands/setup.h"

/* Each tracker has a warm-up run and then `runs` timed ones. `period_ms` is the time in which both together finish
 * one. The setup's tracker is one of the two. */
bool two_trackers_time(const Setup *setup, const Event *event, int runs, double *period_ms, TpcError *error);

#endif
