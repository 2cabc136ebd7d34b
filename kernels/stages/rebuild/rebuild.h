/* Stage rebuild: chooses every track's hits again with the fitted track in hand, and removes clones and poor tracks. */
#ifndef TPC_REBUILD_REBUILD_H
#define TPC_REBUILD_REBUILD_H

#include "track/sets/removal.h"
#include "track/sets/track_set.h"

typedef struct {
    TrackSet tracks; /* track i is the merged track i; one that was removed has no hits */
    /* With TPC_WANT_HISTORY: the hits that were considered. */
    TpcCandidate *candidates;
    int32_t candidate_count;
    Removal *removals; /* likewise, per track */
} RebuiltTracks;

/* Marks the hits that several tracks keep as shared. */
RebuiltTracks rebuild_tracks(Run *run, HitSet *hits, const TrackSet *merged);
/* In place of the rebuild: the same tracks, less those that are too short or too poor. */
RebuiltTracks keep_merged_tracks(Run *run, const TrackSet *merged);

#endif
