/* Stage trd: matches finished tracks with TRD tracklets. */
#ifndef TPC_TRD_TRD_H
#define TPC_TRD_TRD_H

#include "track/sets/track_set.h"
#include "track/sets/track_table.h"

/* For data with space points. A matched track of the table gets its trigger's time, and its outer parameters at its
 * last tracklet. Returns the arrays that are TPC_WITH_TRD, in host memory. */
TpcTracks match_trd(Run *run, const TpcTrdData *data, const TrackFit *fits, Paths paths, TrackTable *table);

#endif
