/* Stage export: tracks as the caller gets them. */
#ifndef TPC_EXPORT_EXPORT_H
#define TPC_EXPORT_EXPORT_H

#include "stages/export/kernels.h"
#include "track/track_set.h"

/* Numbers the tracks in order of collision time, and hands their hits over to `result`, with their `residuals` if those
 * are wanted. The hits are most of the output, so they go first, and travel while later stages work. */
TrackTable export_track_hits(Chain *chain, const HitSet *hits, const TrackSet *legs, const LegSet *set,
                             const Residual *residuals, TpcResult *result);
/* Fills the table's arrays. A later stage may still change them before hand_over_track_arrays. */
void tabulate_tracks(Chain *chain, const LegSet *set, const Dedx *dedx, TrackTable *table);

/* For the history: the tracks of an earlier stage as they are, without or with their fits. */
TpcTracks export_hit_lists(Chain *chain, const HitSet *hits, const TrackSet *tracks);
TpcTracks export_fitted_tracks(Chain *chain, const HitSet *hits, const TrackSet *tracks, const TrackFit *fits);

#endif
