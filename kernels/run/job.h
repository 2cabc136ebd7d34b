/* One call of the library on its way through the chain. Failures show in device_failed. */
#ifndef TPC_RUN_JOB_H
#define TPC_RUN_JOB_H

#include "history/recorder.h"
#include "model/sample.h"
#include "run/inputs.h"

/* What the caller asks for. */
typedef struct {
    const TpcDetector *detector;
    const TpcSettings *settings;
    const TpcEvent *event;
    unsigned want;  /* TPC_WANT_ bits */
    unsigned debug; /* TPC_DEBUG_ bits */
} Request;

/* The input is dealt out in parts of whole sectors. Part i begins with first_sector[i]. */
typedef struct {
    int32_t first_sector[TPC_SECTORS + 1];
    int count, sent, handed_out;
    Signal arrivals[TPC_SECTORS];
    int32_t searched_sectors; /* so many from the first have been through the first pass */
} Parts;

typedef struct {
    Run run;
    Request request;
    Input input;
    Parts parts;
    Products made;

    Recorder recorder;
    TpcResult *result;
} Job;

static inline bool wants(const Job *job, unsigned bits) { return (job->request.want & bits) == bits; }

/* Begins a run of the device, and zeroes `result`. The job must then stay where it is. */
void begin_job(Job *job, Device *device, const Request *request, TpcResult *result);
/* Completes the result, and ends the run. */
bool end_job(Job *job, TpcError *error);

/* Between those two comes track_event of chain.h, or one of these, which take only a part of the chain. */
void make_all_clusters(Job *job);
void make_all_hits(Job *job);
/* The offsets of `stored` are valid. */
void refit_event(Job *job, const TpcTracks *stored);
/* Samples at most so many tracks, for calibration. */
TrackSamples sample_event(Job *job, SampleSizes most);

#endif
