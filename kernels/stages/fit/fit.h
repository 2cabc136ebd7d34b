/* Stage fit: the tracks' parameters at both ends. */
#ifndef TPC_FIT_FIT_H
#define TPC_FIT_FIT_H

#include "context/contract.h"
#include "track/sets/track_set.h"

typedef enum { WITHOUT_RESIDUALS, WITH_RESIDUALS } FitDetail;

typedef struct {
    TrackFit *fits;
    Residual *residuals; /* WITH_RESIDUALS: per row of the tracks' pool */

} FittedTracks;

/* For each track's time0. It marks their hits as fitted or rejected, and replaces their quick `fits`; a track whose fit
 * breaks keeps that. */
FittedTracks fit_final_tracks(Run *run, const HitSet *hits, TrackSet *tracks, TrackFit *fits, FitDetail detail);

Breach breach_of_fit(Audit *audit, TrackSet legs, const TrackFit *fits);

#endif
