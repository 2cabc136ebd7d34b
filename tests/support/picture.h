/* For tests of the display: a small sample with a viewer on it, and the pictures that the executable writes. */
#ifndef TESTS_SUPPORT_PICTURE_H
#define TESTS_SUPPORT_PICTURE_H

#include "display/ui/viewer.h"
#include "io/image.h"
#include "standalone/commands/setup.h"

enum { WIDTH = 960, HEIGHT = 600 };

typedef struct {
    Setup setup;
    Viewer *viewer;
} Sample;

/* Two sparse events of two collisions, in the folder "sample". */
void sample_generate(const char *options);
void sample_open(Sample *sample, const char *dataset);
void sample_close(Sample *sample);
/* Runs commands, asserts that they succeed, and paints the panels. */
void sample_run(Sample *sample, const char *line);

/* A hit that shows in the viewer's present view with nothing else near it. */
typedef struct {
    uint32_t track;
    int x, y;
} Spot;

Spot lonely_spot(const Viewer *viewer);

/* Reads a PNG; the caller frees its pixels. */
Image picture_read(const char *path);
Colour picture_at(const Image *picture, int x, int y);
/* How many pixels within `reach` of a place are not of this colour. */
int picture_inked(const Image *picture, int x, int y, int reach, Colour background);

#endif
