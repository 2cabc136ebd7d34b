/* Pictures, as PNG files. */
#ifndef IO_IMAGE_H
#define IO_IMAGE_H

#include "tpctrack.h"

typedef struct {
    int width, height;
    uint8_t *pixels; /* red, green and blue; the bottom row comes first, as OpenGL has it */
} Image;

/* The comment, in UTF-8, is stored uncompressed. */
bool image_write_png(const Image *image, const char *comment, const char *path, TpcError *error);

#endif
