/* What is unknown of a track's time is an error of its parameters too, since the distortion changes along the drift. */
#ifndef TPC_TIME_ERRORS_TIME_ERRORS_H
#define TPC_TIME_ERRORS_TIME_ERRORS_H

#include "track/sets/track_set.h"

/* Adds that to the covariances of the fits, if there is a map. `errors` are in bins. A track's z holds for its time0,
 * so the drift itself is no part of it. */
void add_time_errors(Run *run, const HitSet *hits, const TrackSet *tracks, const float *errors, TrackFit *fits);

#endif
