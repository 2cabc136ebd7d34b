/* The three programs. Their sources are the .glsl files beside this one, which become part of the executable. */
#ifndef DISPLAY_SHADERS_H
#define DISPLAY_SHADERS_H

#include "display/gl/gl.h"

typedef enum { PROGRAM_LINES, PROGRAM_POINTS, PROGRAM_CANVAS, PROGRAM_COUNT } Program;

bool shaders_build(const Gl *gl, GLuint programs[PROGRAM_COUNT], TpcError *error);

#endif
