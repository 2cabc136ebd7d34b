/* What the viewer shows, in Phoenix's event format: the selection, or else all that passes the filters. */
#ifndef DISPLAY_PHOENIX_H
#define DISPLAY_PHOENIX_H

#include "display/ui/viewer.h"

/* The viewer must be refreshed. */
bool phoenix_write(const Viewer *viewer, const char *path, TpcError *error);

#endif
