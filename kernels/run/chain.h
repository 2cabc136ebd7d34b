/* The tracking chain. */
#ifndef TPC_RUN_CHAIN_H
#define TPC_RUN_CHAIN_H

#include "run/job.h"

/* All of it: the next three in turn. */
void track_event(Job *job);

void find_merged_tracks(Job *job);
void fit_flights(Job *job);
void finish_tracks(Job *job);

/* The clusters and hits of the present part. */
void make_hits(Job *job);

#endif
