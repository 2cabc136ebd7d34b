/* Stage sector: from hits to sector tracks, which the merger joins. It makes two passes: over all hits, and over those
 * that the first has left. Each pass links its hits, lists the segments, and follows those as seeds.
 *
 * Links stay within a sector, and no seed leaves its side. So the first two steps can take any sectors, the last can
 * take one side or both, and no track depends on how they were dealt out. */
#ifndef TPC_SECTOR_SECTOR_H
#define TPC_SECTOR_SECTOR_H

#include "context/contract.h"
#include "stages/sector/kernels.h"
#include "track/sets/track_set.h"

/* The hits that a pass works on, in some sectors. */
typedef struct {
    HitIndex index;
    uint8_t *tags; /* those of the index; they get their `taken` bit */
    Planes planes;
    int32_t capacity; /* of all sectors */
    Origins origins;
} PassHits;

PassHits all_hits_in(const HitSet *hits, SectorRange sectors);
/* A copy of the hits that no track has taken. Side by side, they are quicker to link and to search. */
PassHits copy_leftovers(Run *run, const HitSet *hits);
void release_leftovers(Run *run, const PassHits *hits);

/* Per hit of a pass's planes. */
typedef struct {
    const int32_t *up; /* its mutual neighbour further out, or NONE */
    int32_t *starts;   /* 1 if a segment starts with it */
} Links;

Links find_links(Run *run, const PassHits *hits);

/* The segments of one pass. Start with zeros. */
typedef struct {
    SegmentList list;
    int32_t capacity; /* in hits */
    int32_t followed; /* so many, from the first on, have had their rounds */
} Segments;

/* Adds to the segments, and releases the links. */
void list_segments(Run *run, const PassHits *hits, Links links, Segments *segments);
void release_segments(Run *run, Segments *segments);

/* Follows the new segments, which are those of whole sides. Adds to the tracks, and marks their hits as taken. */
void follow_segments(Run *run, PassHits hits, Segments *segments, TrackSet *tracks, SeedLog log);

/* Numbers the tracks by sector and time. */
void sort_sector_tracks(Run *run, const HitSet *hits, TrackSet *tracks);

Breach breach_of_sector(Audit *audit, const HitSet *hits, TrackSet tracks);

#endif
