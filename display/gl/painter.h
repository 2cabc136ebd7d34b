/* Draws a viewer's frames, and thins a moving scene as far as it takes to keep 60 a second. */
#ifndef DISPLAY_PAINTER_H
#define DISPLAY_PAINTER_H

#include "display/gl/renderer.h"
#include "display/ui/viewer.h"

typedef struct {
    Renderer renderer;
    int width, height;
    float scale;
    double vertices_per_second; /* as measured; 0 before the first frame */
    Shot wanted;                /* the last frame, had it not been thinned */
    int thinning;               /* of the last frame */
    size_t vertices;
    bool coarse; /* the last frame was thinned for speed */
} Painter;

/* With `hurry`, a scene that has changed may be thinned. */
bool painter_draw(Painter *painter, Viewer *viewer, bool hurry, TpcError *error);
/* Saves the last frame with the command line that brings its view back, and prints that to stderr. */
bool painter_save(const Painter *painter, const Viewer *viewer, const char *path, TpcError *error);

#endif
