/* What the stages of a run have made so far. The chain fills it in, and says after each step which part is new. */
#ifndef TPC_STAGES_PRODUCTS_H
#define TPC_STAGES_PRODUCTS_H

#include "stages/attach/attach.h"
#include "stages/collisions/collisions.h"
#include "stages/compress/compress.h"
#include "stages/export/export.h"
#include "stages/fit/fit.h"
#include "stages/loopers/loopers.h"
#include "stages/merge/merge.h"
#include "stages/prepare/prepare.h"
#include "stages/rebuild/rebuild.h"
#include "stages/sector/sector.h"

typedef enum {
    MADE_HITS,  /* of `part` */
    MADE_LINKS, /* of the sectors of `pass` */
    ENDED_PASS, /* all its segments have had their turn */
    MADE_SECTOR_TRACKS,
    MADE_MERGED_TRACKS,
    CHOSE_HITS, /* the legs may still share any of them */
    MADE_LEGS,
    MADE_FLIGHTS,
    MADE_TIMES,
    MADE_FITS,
    MADE_TRD_MATCHES, /* or none, if there is nothing to match */
    MADE_BLOCK_PART,
    MADE_OWNERS, /* of the hits, as far as they are needed */
    MADE_CLUSTER_OWNERS,
    MADE_DEDX,
} Step;

/* All in device memory. run/schedule.c says how long each lasts. */
typedef struct {
    SectorRange part;
    ClusterSet clusters;
    PreparedHits prepared;
    PassHits pass;
    Links links;
    Segments segments;
    TrackSet sector_tracks;
    MergedTracks merged;
    Legs legs;
    Outlines outlines;
    CollisionSet collisions;
    JoinedLegs joined;
    LegTimes times;
    FittedTracks fitted;
    const Dedx *dedx;
    const TrdMatch *trd; /* if the event has TRD data, and they are matched */
    Listing listing;     /* of the result, from MADE_TIMES on */
    Owners owners;
    ClusterOwners cluster_owners;
    GrowingBlock block;
} Products;

static inline LegSet finished_legs(const Products *made) {
    return (LegSet){VIEW_OF(made->legs.tracks), VIEW_OF(made->merged.tracks),
                    made->joined.flights,       FINISHED,
                    made->fitted.fits,          made->times};
}

#endif
