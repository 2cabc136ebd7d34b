/* The GLFW window: it hands keys and the pointer to a viewer, and draws when something has changed. */
#ifndef DISPLAY_WINDOW_H
#define DISPLAY_WINDOW_H

#include "display/ui/viewer.h"

/* Fails if there is no screen to open a window on. */
bool window_check(TpcError *error);
/* A size of 0 suits the screen. Returns when the window is closed. */
bool window_run(Viewer *viewer, int width, int height, TpcError *error);

#endif
