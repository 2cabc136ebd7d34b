/* Stage rebuild: chooses every track's hits again with the fitted track in hand, and removes clones and poor tracks. */
#ifndef TPC_REBUILD_REBUILD_H
#define TPC_REBUILD_REBUILD_H

#include "context/contract.h"
#include "track/sets/removal.h"
#include "track/sets/track_set.h"

typedef struct {
    TrackSet tracks;   /* track i is the merged track i; one that was removed has no hits */
    Removal *removals; /* per track */
} Legs;

/* Searches along each track. Several may then have the same hit. */
Legs choose_hits_again(Run *run, const HitSet *hits, const TrackSet *merged);
/* Settles who gets those, removes clones, and marks the hits that several tracks keep as shared. */
void settle_ambiguities(Run *run, HitSet *hits, Legs *legs);

/* In place of both: the same tracks, less those that are too short or too poor. */
Legs keep_merged_tracks(Run *run, const TrackSet *merged);

Breach breach_of_rebuild(Audit *audit, const HitSet *hits, int32_t merged_tracks, Legs legs);

#endif
