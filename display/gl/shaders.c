/* Compiles each source once for each of its stages, behind the constants that it shares with the C code. */
#include "display/gl/shaders.h"

#include <stdio.h>

#include "display/scene/shot.h"
#include "display/ui/canvas.h"
#include "io/embed.h"

EMBED(common_source, TPC_SHADER_FOLDER "/common.glsl");
EMBED(scene_source, TPC_SHADER_FOLDER "/scene.glsl");
EMBED(canvas_source, TPC_SHADER_FOLDER "/canvas.glsl");

/* clang-format off */
#define SHARED_CONSTANTS(X) \
    X(MARK_DOT) X(MARK_DIAMOND) X(MARK_SQUARE) X(MARK_TRIANGLE) X(MARK_CROSS) X(SHAPE_BOX) X(SHAPE_GLYPH) \
    X(PAINT_FLAGS) X(PAINT_SHADE) X(PAINT_COLLISION) X(PAINT_OWNER) X(TIMING_WINDOW) X(TIMING_OWN) X(INK_COUNT) \
    X(RAMP_STOPS) X(LOOK_VISIBLE) X(STEPS_PER_CM) X(TICKS_PER_BIN) X(TPC_SECTORS) X(PAINT_REMOVAL) X(CLUSTER_LOOKS)
/* clang-format on */
#define CONSTANT_FORMAT(name) "#define " #name " %d\n"
#define CONSTANT_VALUE(name) , (int)(name)

static bool attach_stage(const Gl *gl, GLuint program, Program kind, GLenum stage, TpcError *error) {
    const char *stage_name = stage == GL_VERTEX_SHADER     ? "VERTEX"
                             : stage == GL_GEOMETRY_SHADER ? "GEOMETRY"
                                                           : "FRAGMENT";
    char head[1024], log[400] = "";
    snprintf(head, sizeof head, "#version 330 core\n#define %s\n#define LINES %d\n" SHARED_CONSTANTS(CONSTANT_FORMAT),
             stage_name, kind == PROGRAM_LINES SHARED_CONSTANTS(CONSTANT_VALUE));
    const GLchar *sources[] = {head, common_source, kind == PROGRAM_CANVAS ? canvas_source : scene_source};
    const GLuint shader = gl->glCreateShader(stage);
    GLint compiled = 0;
    gl->glShaderSource(shader, 3, sources, NULL);
    gl->glCompileShader(shader);
    gl->glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    gl->glGetShaderInfoLog(shader, sizeof log, NULL, log);
    gl->glAttachShader(program, shader);
    return compiled || tpc_fail(error, TPC_NO_RESOURCE, "the OpenGL driver rejects a shader: %s", log);
}

bool shaders_build(const Gl *gl, GLuint programs[PROGRAM_COUNT], TpcError *error) {
    for (Program kind = 0; kind < PROGRAM_COUNT; kind++) {
        const GLuint program = programs[kind] = gl->glCreateProgram();
        if (!attach_stage(gl, program, kind, GL_VERTEX_SHADER, error) ||
            (kind == PROGRAM_LINES && !attach_stage(gl, program, kind, GL_GEOMETRY_SHADER, error)) ||
            !attach_stage(gl, program, kind, GL_FRAGMENT_SHADER, error))
            return false;
        GLint linked = 0;
        char log[400] = "";
        gl->glLinkProgram(program);
        gl->glGetProgramiv(program, GL_LINK_STATUS, &linked);
        gl->glGetProgramInfoLog(program, sizeof log, NULL, log);
        if (!linked) return tpc_fail(error, TPC_NO_RESOURCE, "the OpenGL driver cannot link the shaders: %s", log);
    }
    return true;
}
