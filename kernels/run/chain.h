/* The tracking chain, on any device. Failures show in device_failed. */
#ifndef TPC_CHAIN_H
#define TPC_CHAIN_H

#include "model/sample.h"
#include "track/sets/track_set.h"

/* Fills the tracks of a zeroed `result`, and what `want` asks for. */
void chain_track(Device *device, const TpcDetector *detector, const TpcSettings *settings, const TpcEvent *event,
                 unsigned want, TpcResult *result);

/* Tracks the event, and gives samples of at most so many tracks, for calibration. `result` is zeroed. */
TrackSamples chain_sample(Device *device, const TpcDetector *detector, const TpcSettings *settings,
                          const TpcEvent *event, int32_t most, TpcResult *result);

/* Fills the clusters of a zeroed `result`. */
void chain_find_clusters(Device *device, const TpcDetector *detector, const TpcSettings *settings,
                         const TpcEvent *event, unsigned want, TpcResult *result);

/* Fills the tracks of a zeroed `result`. The offsets of `tracks` are valid. */
void chain_refit(Device *device, const TpcDetector *detector, const TpcSettings *settings, const TpcEvent *event,
                 const TpcTracks *tracks, TpcResult *result);

/* The legs of the finished tracks, on the device. */
typedef struct {
    TrackSet legs;
    const TrackFit *fits;
} FinalLegs;

/* The chain can be entered further on: with clusters that are on the device, which it releases, or with merged tracks.
 */
void track_clusters(Run *run, ClusterSet *clusters, const TpcTrdData *trd, TpcResult *result);
FinalLegs finish_tracks(Run *run, HitSet *hits, const TrackSet *merged, const TpcTrdData *trd, TpcResult *result);
/* Hits alone, without their links. */
HitSet prepare_hits(Run *run, ClusterSet *clusters, TpcResult *result);

#endif
