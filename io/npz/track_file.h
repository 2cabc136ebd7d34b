/* tracks.N.npz: the arrays of a TpcTracks, and `format`, the version of the file's layout. */
#ifndef IO_NPZ_TRACK_FILE_H
#define IO_NPZ_TRACK_FILE_H

#include "io/event.h"
#include "io/npz/npz.h"

enum { TRACK_FILE_FORMAT = 1 };

/* One array of `tracks`, with `prefix` before its name. */
NpzArray track_array(const TpcTracks *tracks, const TpcTrackArray *array, const char *prefix);
bool tracks_have(const TpcTracks *tracks, const TpcTrackArray *array);
/* Lists those that `tracks` has per track, or per hit, and returns their number. */
int track_arrays_per(const TpcTracks *tracks, TpcPer per, NpzArray *arrays);

/* In the file, hits name clusters by their index in the event's file; in memory, by their index in `event`.
 * With `event` NULL, indices are neither translated nor checked. */
bool track_file_write(const char *path, const TpcTracks *tracks, const Event *event, TpcError *error);
/* Fills in the arrays that the file may lack. Free the tracks with track_file_free. */
bool track_file_read(const char *path, const Event *event, TpcTracks *tracks, TpcError *error);
void track_file_free(TpcTracks *tracks);

/* Makes a copy of a TpcTracks count clusters as the event's file does. The caller frees `*translated`. */
bool tracks_as_stored(TpcTracks *tracks, const Event *event, uint32_t **translated, TpcError *error);

#endif
