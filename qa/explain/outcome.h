/* What a run made of an event, as far as a later run is compared with it. It outlives the tracker's result. */
#ifndef QA_EXPLAIN_OUTCOME_H
#define QA_EXPLAIN_OUTCOME_H

#include "qa/explain/history_index.h"

typedef struct {
    uint32_t good_tracks, fake_tracks;
    uint32_t found_clusters; /* on its good tracks */
    bool mismerged;
} ParticleOutcome;

typedef struct {
    TpcTracks tracks;      /* only the hit lists and their states */
    float *pt;             /* per track */
    uint32_t *particle;    /* per track, or TPC_NONE */
    uint32_t *track_with;  /* per cluster, or TPC_NONE */
    uint64_t cluster_hash; /* hit lists compare only if it is the same */
    ParticleOutcome *particles;
    bool knows_merges;
} RunOutcome;

/* After a failure of either there is nothing to free. */
bool outcome_keep(RunOutcome *outcome, const HistoryIndex *index, TpcError *error);
/* From the event's track file in a run's folder, or from that file itself. */
bool outcome_read(RunOutcome *outcome, const char *path, const HistoryIndex *index, TpcError *error);
void outcome_free(RunOutcome *outcome);

#endif
