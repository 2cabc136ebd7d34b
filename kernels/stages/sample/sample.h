/* Stage sample: what the fit of the cluster model needs to know of finished tracks. */
#ifndef TPC_SAMPLE_SAMPLE_H
#define TPC_SAMPLE_SAMPLE_H

#include "model/sample.h"
#include "track/sets/track_set.h"

/* Of at most so many long tracks, spread evenly over the set. The result lasts until the next run. */
TrackSamples sample_tracks(Run *run, const HitSet *hits, const TrackSet *tracks, const TrackFit *fits,
                           SampleSizes most);

#endif
