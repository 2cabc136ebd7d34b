/* The command line that brings the viewer's present view back. */
#ifndef DISPLAY_VIEW_LINE_H
#define DISPLAY_VIEW_LINE_H

#include <stdio.h>

#include "display/ui/viewer.h"

/* For a picture of so many pixels. The line ends with --display. */
void view_line_print(FILE *file, const Viewer *viewer, int width, int height);

#endif
