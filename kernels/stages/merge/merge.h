/* Stage merge: joins sector tracks within sectors, across their borders and across the central electrode. */
#ifndef TPC_MERGE_MERGE_H
#define TPC_MERGE_MERGE_H

#include "context/contract.h"
#include "stages/merge/kernels.h"
#include "track/pairing/pairing.h"
#include "track/sets/track_set.h"

typedef struct {
    TrackSet tracks;
    /* How they came about. */
    const TrackFit *end_fits; /* per sector track, at the ends that could merge */
    PairList pairs;           /* every candidate, with its verdict */
    uint32_t *collected_of;   /* per sector track: the track that it went into */
} MergedTracks;

/* Sets the sector tracks' time0. The merged tracks come in the order of their first ones. They take over the pool of
 * rows, and leave the sector tracks' rows in it as they are. */
MergedTracks merge_tracks(Run *run, const HitSet *hits, TrackSet *sector_tracks);

/* The merger's first step. It takes the sector tracks in `order`, and sets their time0. */
TrackFit *fit_ends(Run *run, const HitSet *hits, TrackSet *sector_tracks, const int32_t *order, EndsToFit ends);

Breach breach_of_merge(Audit *audit, const HitSet *hits, TrackSet sector_tracks, MergedTracks merged);

#endif
