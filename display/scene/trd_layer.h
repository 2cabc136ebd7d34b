/* The layer of TRD tracklets. */
#ifndef DISPLAY_TRD_LAYER_H
#define DISPLAY_TRD_LAYER_H

#include "display/scene/layers.h"

enum { TRD_ON_TRACK, TRD_WRONG, TRD_UNATTACHED, TRD_SYMBOL_COUNT };
extern const Symbol TRD_SYMBOLS[TRD_SYMBOL_COUNT];

/* A mark for each space point at its trigger's time, and a line from each matched track's last hit through its own. */
void build_trd(const Source *source, Drawing *drawing);

#endif
