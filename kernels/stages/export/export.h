/* Stage export: tracks as the caller gets them. */
#ifndef TPC_EXPORT_EXPORT_H
#define TPC_EXPORT_EXPORT_H

#include "stages/export/kernels.h"
#include "track/sets/track_set.h"
#include "track/sets/track_table.h"

/* The result takes longer to reach the host than to make, so it is made in three steps, and each one's part travels
 * during the next. The first numbers the tracks in order of collision time, and fills the arrays of their fits. */
TrackTable list_tracks(Run *run, const LegSet *set);
/* Hands their hits over to `result`, with their `residuals` if those are wanted. */
void export_track_hits(Run *run, const HitSet *hits, const LegSet *set, const Residual *residuals, TrackTable *table,
                       TpcResult *result);
/* Fills the table's other arrays. A later stage may still change them before hand_over_table. */
void tabulate_tracks(Run *run, const LegSet *set, const Dedx *dedx, const TrackTable *table);

/* For the history: the tracks of an earlier stage as they are, without or with their fits. */
TpcTracks export_hit_lists(Run *run, const HitSet *hits, const TrackSet *tracks);
TpcTracks export_fitted_tracks(Run *run, const HitSet *hits, const TrackSet *tracks, const TrackFit *fits);

#endif
