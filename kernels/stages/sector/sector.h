/* Stage sector: from hits to sector tracks, the pieces that the merger joins.
 *
 * Its first step, linking, can work part by part, as the hits are sorted:
 *
 *     SectorSearch search = begin_sector_search(chain, &hits);
 *     for each part: link_neighbours(chain, &part, &search);
 *     SectorTracks found = find_sector_tracks(chain, &search); */
#ifndef TPC_SECTOR_SECTOR_H
#define TPC_SECTOR_SECTOR_H

#include "stages/sector/kernels.h"
#include "track/sets/hit_set.h"
#include "track/sets/track_set.h"

typedef struct {
    int32_t *up, *down;
    ChainList chains;
    int32_t linked_sectors, listed_sectors; /* so many from the first have their links, and their chains */
} HitLinks;

typedef struct {
    TrackSet pieces;
    /* With TPC_WANT_HISTORY: the chains that were followed, and each cluster's link. */
    TrackSet seeds;
    uint32_t *cluster_link;
} SectorTracks;

/* The hits that a pass works on. */
typedef struct {
    HitIndex index;
    uint8_t *tags; /* those of the index; they get their `taken` bit */
    Planes planes;
    Origins origins;
} PassHits;

/* The state of the search, from part to part and from round to round. */
typedef struct {
    HitSet hits;
    PassHits pass;
    HitLinks links;
    int32_t *highest_bid; /* per hit; each round's bids lie above all earlier ones, so it needs no clearing */
    int32_t bid_base;
    bool has_head_start;
    int32_t first_round_pieces; /* of the head start */
    SectorTracks found;
} SectorSearch;

SectorSearch begin_sector_search(Run *run, const HitSet *hits);
void link_neighbours(Run *run, const Planes *part, SectorSearch *search);
/* No seed leaves its side. So once side A is linked, this can run the first rounds there, while the device would only
 * wait for side C. It changes no track, but would the history and the numbers in debug rows. */
void take_head_start(Run *run, SectorSearch *search);
/* Uses the search up. It changes the hits' tags, as the head start does. */
SectorTracks find_sector_tracks(Run *run, SectorSearch *search);

#endif
