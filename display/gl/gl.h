/* The OpenGL functions of the current context, which GLEW resolves. Call them as gl->glClear(...). */
#ifndef DISPLAY_GL_H
#define DISPLAY_GL_H

#define GLEW_NO_GLU
#include <GL/glew.h>

#include "display/library.h"

/* clang-format off */
/* libGL itself exports these. */
#define GL_1_FUNCTIONS(X) \
    X(glBindTexture) X(glClear) X(glClearColor) X(glDisable) X(glEnable) X(glFinish) X(glGenTextures) X(glGetError) \
    X(glGetString) X(glReadPixels) X(glScissor) X(glTexImage2D) X(glTexParameteri) X(glViewport) X(glBlendFunc) \
    X(glPixelStorei) X(glDrawArrays)
/* For each of these GLEW has a variable, and a macro that gives its name. */
#define GL_3_FUNCTIONS(X) \
    X(glActiveTexture) X(glAttachShader) X(glBindBuffer) X(glBindFramebuffer) X(glBindRenderbuffer) \
    X(glBindVertexArray) X(glBlitFramebuffer) X(glBufferData) X(glBufferSubData) X(glCheckFramebufferStatus) \
    X(glCompileShader) X(glCreateProgram) X(glCreateShader) X(glDrawArraysInstanced) X(glEnableVertexAttribArray) \
    X(glFramebufferRenderbuffer) X(glGenBuffers) X(glGenFramebuffers) X(glGenRenderbuffers) X(glGenVertexArrays) \
    X(glGetProgramInfoLog) X(glGetProgramiv) X(glGetShaderInfoLog) X(glGetShaderiv) X(glGetUniformLocation) \
    X(glLinkProgram) X(glRenderbufferStorage) X(glShaderSource) X(glTexBuffer) X(glUniform1f) X(glUniform1i) \
    X(glUniform2f) X(glUniform2i) \
    X(glUniform2ui) X(glUniform1uiv) X(glUniformMatrix4fv) X(glUseProgram) X(glVertexAttribDivisor) \
    X(glVertexAttribIPointer) X(glVertexAttribPointer)
/* clang-format on */

#define DECLARE_VARIABLE(name) __typeof__(name)(name);

typedef struct {
    GL_1_FUNCTIONS(DECLARE_FUNCTION)
    GL_3_FUNCTIONS(DECLARE_VARIABLE)
} Gl;

bool gl_load(Gl *gl, TpcError *error);

#endif
