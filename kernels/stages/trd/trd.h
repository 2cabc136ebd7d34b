/* Stage trd: matches finished tracks with TRD tracklets. */
#ifndef TPC_TRD_TRD_H
#define TPC_TRD_TRD_H

#include "context/contract.h"
#include "track/sets/track_set.h"

/* For data with space points. Per leg; only those that are a whole flight are matched. */
const TrdMatch *match_trd(Run *run, const TpcTrdData *data, const TrackSet *legs, const TrackFit *fits, Paths paths);

Breach breach_of_trd(Audit *audit, const TpcTrdData *data, TrackSet legs, const TrdMatch *matches);

#endif
