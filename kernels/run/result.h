/* Writes what the caller gets, and sends each part to the host as soon as it is ready. */
#ifndef TPC_RUN_RESULT_H
#define TPC_RUN_RESULT_H

#include "run/job.h"
#include "track/sets/bundle.h"

/* What the result needs of the stages. */
static inline bool matches_trd(const Job *job) { return job->request.event->trd.points && job->request.settings->trd; }
static inline FitDetail fit_detail(const Job *job) {
    return records_residuals(&job->recorder) ? WITH_RESIDUALS : WITHOUT_RESIDUALS;
}

/* The arrays of the tracks that are final after this step. */
void write_tracks(Job *job, Step step);

/* The part of the block that has just been made, and after the last one the head. */
void write_block_part(Job *job);

/* Once all parts have come. */
void write_clusters(Job *job);
void write_peaks(Job *job);

/* Points the bundle's arrays in `tracks` to where they will be in host memory. */
void send_bundle(Run *run, const Bundle *bundle, TpcTracks *tracks);

#endif
