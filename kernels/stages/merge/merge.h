/* Stage merge: joins sector tracks within sectors, across their borders and across the central electrode. */
#ifndef TPC_MERGE_MERGE_H
#define TPC_MERGE_MERGE_H

#include "track/pairing/pairing.h"
#include "track/sets/track_set.h"

typedef struct {
    TrackSet tracks;
    PairList pairs;         /* every candidate, with its verdict */
    uint32_t *collected_of; /* per piece: the track that it went into */
} MergedTracks;

typedef struct {
    const TrackFit *at;
    const int32_t *order; /* in which the pieces were taken: by their rows */
} PieceFits;

/* The fit of each piece, at the ends that could merge, or with TPC_WANT_STAGES at all. Sets the pieces' time0. */
PieceFits fit_pieces(Run *run, const HitSet *hits, TrackSet *pieces);
/* The tracks come in order of their place. They take over the pieces' pool of rows, and leave those rows as they are.
 */
MergedTracks merge_tracks(Run *run, const HitSet *hits, TrackSet *pieces, const PieceFits *fits);

#endif
