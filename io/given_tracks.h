/* Anyone's tracks, from a track file, in the place of the tracker's result. Nothing is found or fitted: the clusters'
 * owners follow from the hit lists, no cluster would be removed, no hit has a residual, and there is no history. */
#ifndef IO_GIVEN_TRACKS_H
#define IO_GIVEN_TRACKS_H

#include "io/event.h"
#include "io/path.h"

/* `given` is one event's track file, or a folder with a tracks.N.npz for each. */
String given_tracks_path(const char *given, int event);

/* The event must have its clusters. NULL on failure. */
TpcResult *given_tracks_read(const char *given, const Event *event, TpcError *error);
void given_tracks_free(TpcResult *result);

/* Every track that the tracker makes comes from a collected one. */
static inline bool result_lacks_history(const TpcResult *result) {
    return result->tracks.count && !result->history.collected.count;
}

#endif
