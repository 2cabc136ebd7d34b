/* Every run of an event must give the same tracks. Runs that do not show a race, or a faulty compiler or device. */
#ifndef STANDALONE_RUN_LOOP_AGREEMENT_H
#define STANDALONE_RUN_LOOP_AGREEMENT_H

#include "standalone/run_loop/pipeline.h"

/* Puts the hash and the counts of a run into the job's entry. If `exact`, it fails unless the job's earlier runs had
 * that hash. `run` says which it was: "warm-up run". */
bool agreement_add_run(Job *job, const TpcResult *result, const char *run, bool exact, TpcError *error);

#endif
