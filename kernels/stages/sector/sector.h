/* Stage sector: from hits to sector tracks, the pieces that the merger joins.
 *
 * Its first step, linking, can work part by part, as the hits are sorted:
 *
 *     HitLinks links = begin_links(chain, &hits);
 *     for each part: link_neighbours(chain, &hits, &part, &links);
 *     SectorTracks found = find_sector_tracks(chain, &hits, &links); */
#ifndef TPC_SECTOR_SECTOR_H
#define TPC_SECTOR_SECTOR_H

#include "stages/sector/kernels.h"
#include "track/hit_set.h"
#include "track/track_set.h"

typedef struct {
    int32_t *up, *down;
    ChainList chains;
    int32_t hit_count;
} HitLinks;

typedef struct {
    TrackSet pieces;
    /* With TPC_WANT_HISTORY: the chains that were followed, and each cluster's link. */
    TrackSet seeds;
    uint32_t *cluster_link;
} SectorTracks;

HitLinks begin_links(Chain *chain, const HitSet *hits);
void link_neighbours(Chain *chain, const HitSet *hits, const Planes *part, HitLinks *links);
/* Uses the links up, and marks the hits of the sector tracks as taken. */
SectorTracks find_sector_tracks(Chain *chain, HitSet *hits, HitLinks *links);

#endif
