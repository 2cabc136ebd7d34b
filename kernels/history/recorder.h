/* The one observer of the chain. It records what the caller wants to know of how the tracks came about, for QA,
 * `explain` and the viewer. It changes nothing that a stage has made. */
#ifndef TPC_HISTORY_RECORDER_H
#define TPC_HISTORY_RECORDER_H

#include "stages/products.h"

/* Set the first two members and zero the rest. */
typedef struct {
    unsigned want; /* TPC_WANT_ bits */
    TpcHistory *history;

    /* On the device, until they are complete. */
    uint32_t *cluster_link;
    TpcSeedReach *reaches;
    int32_t link_capacity; /* of both */
    TrackSet seeds;
    TpcCandidate *candidates;
    int32_t *candidate_hits;
    int32_t candidate_count;
} Recorder;

void record_step(Run *run, Recorder *recorder, Step step, const Products *made);
/* These two are all that a stage must make for it. */
SeedLog seed_log(const Recorder *recorder, const HitSet *hits);
bool records_residuals(const Recorder *recorder);

#endif
