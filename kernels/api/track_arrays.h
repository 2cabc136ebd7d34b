/* What the library itself asks of the table of track arrays. */
#ifndef TPC_API_TRACK_ARRAYS_H
#define TPC_API_TRACK_ARRAYS_H

#include "tpctrack.h"

/* Whether every value is the array's `fill`. */
bool array_is_filled_in(const TpcTracks *tracks, const TpcTrackArray *array);

#endif
