/* What the fit of the model to data knows of one hit on a track. */
#ifndef TPC_MODEL_SAMPLE_H
#define TPC_MODEL_SAMPLE_H

#include "model/dedx.h"

enum { SAMPLE_SPLIT_PAD = 1, SAMPLE_SPLIT_TIME = 2, SAMPLE_EDGE = 4, SAMPLE_SHARED = 8, SAMPLE_SUM = 16 };

/* Index 0 is y, and 1 is z. Variances are in cm^2. */
typedef struct {
    int32_t row, flags;
    int32_t hits_inside, hits_outside; /* the track's other hits, to either side */
    float slope[2], drift, ionisation, qpt, tgl;
    float charge, width[2], occupancy;              /* of the cluster, as in LocalCluster */
    float residual[2], track_variance[2];           /* the cluster minus the smoothed track */
    float halves_difference[2], halves_variance[2]; /* the outer part's prediction minus the inner part's */
} HitSample;

/* A track has a sample for each row. One without a hit has the row NONE. */
typedef struct {
    HitSample at[TPC_ROWS];
} TrackSample;

/* A clean charge on a track, as dE/dx sees it. */
typedef struct {
    int32_t chamber;
    float charge;
    float factor; /* 1 / the path, and over the gains that the detector knows of */
    float feature[DEDX_TERM_COUNT];
    float per_momentum; /* of the track, in c/GeV */
} ChargeSample;

/* By row. One without such a charge has the chamber NONE. */
typedef struct {
    ChargeSample at[TPC_ROWS];
} TrackCharges;

/* Numbers of tracks. */
typedef struct {
    int32_t of_hits, of_charges;
} SampleSizes;

/* The most that a fit takes. The first give 200,000 hits, enough for the rarest terms of the errors; the second give
 * each chamber's gain to about 1%. */
enum { MOST_HIT_TRACKS = 2100, MOST_CHARGE_TRACKS = 6000 };

/* Host memory. */
typedef struct {
    TrackSample *at;
    TrackCharges *charges;
    int32_t count, charges_count;
    Measured measured;
} TrackSamples;

#endif
