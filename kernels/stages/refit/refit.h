/* Stage refit: fits stored tracks again from their hit lists. */
#ifndef TPC_REFIT_REFIT_H
#define TPC_REFIT_REFIT_H

#include "track/sets/track_set.h"

/* `arrays` lie in device memory, and get the new fits. Their offsets and cluster indices are valid. Marks the hits that
 * are shared. */
void refit_stored_tracks(Run *run, const HitSet *hits, const TpcTracks *arrays);

#endif
