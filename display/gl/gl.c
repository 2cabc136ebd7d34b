/* Loads GLEW, lets it resolve the functions, and copies them into a table. */
#include "display/gl/gl.h"

#include <string.h>

/* The extra step expands GLEW's macro to the name of its variable. */
#define VARIABLE_NAME(name) FUNCTION_NAME(name)
#define DECLARE_ADDRESS(name) __typeof__(name) *(name);
#define COPY_VARIABLE(name) gl->name = *variables.name;

bool gl_load(Gl *gl, TpcError *error) {
    struct {
        DECLARE_FUNCTION(glewInit)
        GL_3_FUNCTIONS(DECLARE_ADDRESS)
    } variables;
    if (!library_load(TPC_GLEW_LIBRARY, (const char *const[]){GL_1_FUNCTIONS(FUNCTION_NAME) NULL}, gl, error) ||
        !library_load(TPC_GLEW_LIBRARY, (const char *const[]){"glewInit", GL_3_FUNCTIONS(VARIABLE_NAME) NULL},
                      &variables, error))
        return false;
    /* Under EGL it misses an X display, but only after it has resolved all of OpenGL. */
    const GLenum status = variables.glewInit();
    if (status != GLEW_OK && status != GLEW_ERROR_NO_GLX_DISPLAY)
        return tpc_fail(error, TPC_NO_RESOURCE, "GLEW cannot use the OpenGL context (error %u)", status);
    GL_3_FUNCTIONS(COPY_VARIABLE)
    gl->glGetError(); /* GLEW asks a core context an outdated question */
    return true;
}
