/* Stage fit: the tracks' parameters at both ends. */
#ifndef TPC_FIT_FIT_H
#define TPC_FIT_FIT_H

#include "track/sets/track_set.h"

typedef struct {
    TrackFit *fits;
    Residual *residuals;  /* if wants_residuals: per row of the tracks' pool */
    const int32_t *order; /* in which it took the tracks; it suits any pass over their rows */
} FittedTracks;

/* Also sets each track's time0, marks its hits as fitted or rejected, and removes a track that cannot be fitted. */
FittedTracks fit_final_tracks(Run *run, const HitSet *hits, TrackSet *tracks);

#endif
