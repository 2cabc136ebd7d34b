/* The kernels that sample tracks for calibration. */
#ifndef TPC_SAMPLE_KERNELS_H
#define TPC_SAMPLE_KERNELS_H

#include "model/sample.h"
#include "track/sets/records.h"

typedef struct {
    TrackView tracks;
    const TrackFit *fits;
    int32_t *suits;
} MarkSampleTracks;

/* Sample i is the suitable track number i * suitable / count. */
typedef struct {
    TrackSource source;
    const int32_t *suitable_before, *charges;
    int32_t suitable, count;
} SampledTracks;

typedef struct {
    SampledTracks chosen;
    TrackSample *samples; /* come with every row NONE */
} SampleHits;

typedef struct {
    SampledTracks chosen;
    const TrackFit *fits;
    TrackCharges *samples; /* come with every chamber NONE */
} SampleCharges;

#define SAMPLE_KERNELS(X)                                                                                              \
    X(mark_sample_tracks, ITEM, MarkSampleTracks)                                                                      \
    X(sample_hits, LANES, SampleHits) X(sample_charges, LANES, SampleCharges)

#endif
