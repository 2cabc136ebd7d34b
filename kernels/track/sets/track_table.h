/* The arrays of a result that have an entry for each track, while they are on the device. A download has a fixed cost,
 * so they lie in two bundles: those that export_fit fills, and the others. */
#ifndef TPC_TRACK_TRACK_TABLE_H
#define TPC_TRACK_TRACK_TABLE_H

#include "context/stage.h"

typedef struct {
    TpcTracks arrays;      /* with the counts */
    char *fits, *others;   /* the bundles; NULL once they are handed over */
    int32_t *first_leg;    /* per track: the start of its path */
    int32_t *track_offset; /* per track, and one more: the place of its first hit */
    uint32_t *track_of;    /* per leg: its track, or TPC_NONE */
} TrackTable;

/* Its first hit_offset is 0. So is everything else, unless it is `finished`. */
TrackTable take_table(Run *run, int64_t count, bool finished);
/* The first hands over the fits' arrays, and the second all that have not gone yet. */
void hand_over_fits(Run *run, TrackTable *table, TpcTracks *host);
void hand_over_table(Run *run, TrackTable *table, TpcTracks *host);

#endif
