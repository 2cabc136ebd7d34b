/* Holds each stage to its contract: if the setting `validate` is on, and always in Debug and sanitizer builds. */
#ifndef TPC_RUN_CONTRACTS_H
#define TPC_RUN_CONTRACTS_H

#include "run/job.h"

/* A breach fails the run. */
void check_contracts(Job *job, Step step);

#endif
