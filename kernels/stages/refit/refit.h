/* Stage refit: fits stored tracks again from their hit lists. */
#ifndef TPC_REFIT_REFIT_H
#define TPC_REFIT_REFIT_H

#include "track/sets/track_set.h"

/* `stored` and the result lie in host memory. Its offsets and cluster indices are valid. Marks the hits that are
 * shared. */
TpcTracks refit_stored_tracks(Run *run, const HitSet *hits, const TpcTracks *stored);

#endif
