/* Draws shots and canvases with OpenGL 3.3, into framebuffers of its own. Its objects end with the context. */
#ifndef DISPLAY_RENDERER_H
#define DISPLAY_RENDERER_H

#include "display/gl/shaders.h"
#include "display/scene/shot.h"
#include "display/ui/canvas.h"

typedef struct {
    GLuint framebuffer, storage;
} Target;

typedef struct {
    Gl gl;
    GLuint programs[PROGRAM_COUNT];
    GLuint mesh_arrays[MESH_SLOTS], mesh_buffers[MESH_SLOTS];
    GLuint canvas_array, canvas_buffer, atlas;
    GLuint table_buffers[2], table_textures[2]; /* the owners' times and looks */
    Target scene, picture;                      /* the scene is kept, so that a change of the panels alone is cheap */
    int width, height;
    float atlas_scale;
    Shot shown;              /* what `scene` holds */
    uint64_t uploaded_bytes; /* of meshes and tables, so far */
} Renderer;

/* Needs a current context. */
bool renderer_open(Renderer *renderer, TpcError *error);
const char *renderer_name(const Renderer *renderer);

/* Uploads what is new in the geometry. True if there was any. */
bool renderer_upload(Renderer *renderer, Geometry geometry);
/* Draws the shot, unless it is the one shown already, and the canvas over it. */
bool renderer_draw(Renderer *renderer, const Shot *shot, Geometry geometry, const Canvas *canvas, TpcError *error);
/* Copies the picture to the window. */
void renderer_present(const Renderer *renderer);
bool renderer_save(const Renderer *renderer, const char *comment, const char *path, TpcError *error);
/* The owner of what was last drawn nearest to a pixel, within `reach` pixels; or TPC_NONE. */
uint32_t renderer_pick(Renderer *renderer, Geometry geometry, int x, int y, int reach);

#endif
