/* What the fit of the model to data knows of one hit on a track. */
#ifndef TPC_MODEL_SAMPLE_H
#define TPC_MODEL_SAMPLE_H

#include "model/cluster_model.h"

enum { SAMPLE_SPLIT_PAD = 1, SAMPLE_SPLIT_TIME = 2, SAMPLE_EDGE = 4, SAMPLE_SHARED = 8, SAMPLE_SUM = 16 };

/* Index 0 is y, and 1 is z. Variances are in cm^2. */
typedef struct {
    int32_t row, flags;
    int32_t hits_inside, hits_outside; /* the track's other hits, to either side */
    float slope[2], drift, ionisation, qpt, tgl;
    float charge, exact_charge, width[2], occupancy; /* of the cluster, as in LocalCluster */
    float residual[2], track_variance[2];            /* the cluster minus the smoothed track */
    float halves_difference[2], halves_variance[2];  /* the outer part's prediction minus the inner part's */
} HitSample;

/* A track has a sample for each row. One without a hit has the row NONE. */
typedef struct {
    HitSample at[TPC_ROWS];
} TrackSample;

/* Host memory. */
typedef struct {
    TrackSample *at;
    int32_t count;
    Measured measured;
} TrackSamples;

#endif
