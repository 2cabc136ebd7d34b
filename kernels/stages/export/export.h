/* Stage export: tracks as the caller gets them. */
#ifndef TPC_EXPORT_EXPORT_H
#define TPC_EXPORT_EXPORT_H

#include "stages/export/kernels.h"
#include "track/track_set.h"

/* The arrays with an entry per track, in order of collision time. A later stage may still change them. */
TrackTable tabulate_tracks(Chain *chain, const LegSet *set);
/* Hands the table over to `result`, with the tracks' hits and, if they are wanted, their `residuals`. Of the table,
 * only track_of is left. */
void export_table(Chain *chain, const HitSet *hits, const TrackSet *legs, const LegSet *set, const Residual *residuals,
                  TrackTable *table, TpcResult *result);

/* For the history: the tracks of an earlier stage as they are, without or with their fits. */
TpcTracks export_hit_lists(Chain *chain, const HitSet *hits, const TrackSet *tracks);
TpcTracks export_fitted_tracks(Chain *chain, const HitSet *hits, const TrackSet *tracks, const TrackFit *fits);

#endif
