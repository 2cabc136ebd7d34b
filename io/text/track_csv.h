/* Tracks and their hits as two tables, for spreadsheets and data frames. They hold all that a track file does. */
#ifndef IO_TEXT_TRACK_CSV_H
#define IO_TEXT_TRACK_CSV_H

#include "io/event.h"

bool track_csv_write(const char *path, const TpcTracks *tracks, TpcError *error);
bool hit_csv_write(const char *path, const TpcTracks *tracks, const Event *event, TpcError *error);

#endif
