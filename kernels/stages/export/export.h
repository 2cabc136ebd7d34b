/* Stage export: tracks as the caller gets them. Each function fills some of the arrays in `out`, which has room. */
#ifndef TPC_EXPORT_EXPORT_H
#define TPC_EXPORT_EXPORT_H

#include "context/contract.h"
#include "stages/export/kernels.h"
#include "track/sets/track_set.h"

/* Numbers the flights in order of collision time, and finds the place of each leg's hits. */
Listing list_tracks(Run *run, const LegSet *set);
/* Likewise for tracks of one leg each, which keep their numbers. */
Listing list_as_they_are(Run *run, const LegSet *set);
void release_listing(Run *run, const Listing *listing);

/* The arrays with an entry for each track, but those of dE/dx and the TRD. */
void export_tracks(Run *run, const LegSet *set, const Listing *listing, const TpcTracks *out);
/* After that. A matched track gets its trigger's time, and its outer parameters at its last tracklet. */
void export_trd_matches(Run *run, const LegSet *set, const TrdMatch *matches, const Listing *listing,
                        const TpcTracks *out);
void export_dedx(Run *run, const Dedx *dedx, const Listing *listing, const TpcTracks *out);
/* Adds to each collision's number of tracks, once theirs are written. */
void count_collision_tracks(Run *run, const TpcTracks *tracks, TpcCollision *collisions);
/* The first needs no fit. */
void export_hit_clusters(Run *run, const HitSet *hits, const LegSet *set, const Listing *listing, const TpcTracks *out);
void export_hit_states(Run *run, const LegSet *set, const Listing *listing, const TpcTracks *out);
/* From the fit's residuals, which lie by the legs' rows, one for each listed hit. */
Residual *export_residuals(Run *run, const Residual *of_rows, const LegSet *set, const Listing *listing);

Breach breach_of_export(Audit *audit, TrackSet legs, Paths flights, Listing listing);

#endif
