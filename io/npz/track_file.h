/* tracks.N.npz: the arrays of a TpcTracks, and `format`, the version of the file's layout. */
#ifndef IO_NPZ_TRACK_FILE_H
#define IO_NPZ_TRACK_FILE_H

#include "io/event.h"
#include "io/npz/npz.h"

enum { TRACK_FILE_FORMAT = 1 };

#define TRACK_FILE_COUNT(...) +1
enum { TRACK_ARRAY_COUNT = 1 TPC_TRACK_ARRAYS(TRACK_FILE_COUNT) TPC_HIT_ARRAYS(TRACK_FILE_COUNT) };
enum { OPTIONAL_ARRAY_COUNT = 0 TPC_OPTIONAL_ARRAYS(TRACK_FILE_COUNT) };

/* Describes every array of `tracks`, with `prefix` before its name. */
void track_arrays(const TpcTracks *tracks, const char *prefix, NpzArray arrays[TRACK_ARRAY_COUNT]);
/* Likewise the optional ones, and returns how many `tracks` has. */
int track_optional_arrays(const TpcTracks *tracks, NpzArray arrays[OPTIONAL_ARRAY_COUNT]);

/* In the file, hits name clusters by their index in the event's file; in memory, by their index in `event`.
 * With `event` NULL, indices are neither translated nor checked. */
bool track_file_write(const char *path, const TpcTracks *tracks, const Event *event, TpcError *error);
/* Arrays that the file need not have, and lacks, are zero. Free the tracks with track_file_free. */
bool track_file_read(const char *path, const Event *event, TpcTracks *tracks, TpcError *error);
void track_file_free(TpcTracks *tracks);

/* Makes a copy of a TpcTracks count clusters as the event's file does. The caller frees `*translated`. */
bool tracks_as_stored(TpcTracks *tracks, const Event *event, uint32_t **translated, TpcError *error);

#endif
