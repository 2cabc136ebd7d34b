/* An OpenGL context without a window or an X server, through EGL. */
#ifndef DISPLAY_OFFSCREEN_H
#define DISPLAY_OFFSCREEN_H

#include "tpctrack.h"

typedef struct Offscreen Offscreen;

/* Makes the context current. It is on the GPU that the tracker calls `card`, or else on the next device that can give
 * one; Mesa lists its software renderer last. */
Offscreen *offscreen_open(int card, TpcError *error);
void offscreen_close(Offscreen *offscreen);

#endif
