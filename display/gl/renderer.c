/* Buffers, passes and picking. A mesh's buckets lie one after the other in its buffer. */
#include "display/gl/renderer.h"

#include <stdlib.h>
#include <string.h>

#include "io/image.h"

enum { UNIT_OWNER_TICKS, UNIT_OWNER_LOOKS, UNIT_ATLAS };
enum { MAX_PICK_REACH = 32 };

/* NOLINTNEXTLINE(performance-no-int-to-ptr): as GL wants it */
#define FIELD(type, field) ((const void *)offsetof(type, field))

static void describe_vertices(const Gl *gl, GLuint array, GLuint buffer) {
    gl->glBindVertexArray(array);
    gl->glBindBuffer(GL_ARRAY_BUFFER, buffer);
    gl->glVertexAttribIPointer(0, 2, GL_SHORT, sizeof(Vertex), FIELD(Vertex, x));
    gl->glVertexAttribIPointer(1, 1, GL_INT, sizeof(Vertex), FIELD(Vertex, ticks));
    gl->glVertexAttribIPointer(2, 1, GL_UNSIGNED_INT, sizeof(Vertex), FIELD(Vertex, owner));
    gl->glVertexAttribIPointer(3, 4, GL_UNSIGNED_BYTE, sizeof(Vertex), FIELD(Vertex, sector));
    for (GLuint i = 0; i < 4; i++) gl->glEnableVertexAttribArray(i);
}

static void describe_quads(const Gl *gl, GLuint array, GLuint buffer) {
    gl->glBindVertexArray(array);
    gl->glBindBuffer(GL_ARRAY_BUFFER, buffer);
    gl->glVertexAttribPointer(0, 4, GL_FLOAT, GL_FALSE, sizeof(Quad), FIELD(Quad, box));
    gl->glVertexAttribPointer(1, 2, GL_FLOAT, GL_FALSE, sizeof(Quad), FIELD(Quad, detail));
    gl->glVertexAttribIPointer(2, 2, GL_UNSIGNED_INT, sizeof(Quad), FIELD(Quad, colour));
    for (GLuint i = 0; i < 3; i++) {
        gl->glEnableVertexAttribArray(i);
        gl->glVertexAttribDivisor(i, 1);
    }
}

bool renderer_open(Renderer *renderer, TpcError *error) {
    memset(renderer, 0, sizeof *renderer);
    const Gl *gl = &renderer->gl;
    if (!gl_load(&renderer->gl, error) || !shaders_build(gl, renderer->programs, error)) return false;
    gl->glGenVertexArrays(MESH_SLOTS, renderer->mesh_arrays);
    gl->glGenBuffers(MESH_SLOTS, renderer->mesh_buffers);
    for (int slot = 0; slot < MESH_SLOTS; slot++)
        describe_vertices(gl, renderer->mesh_arrays[slot], renderer->mesh_buffers[slot]);
    gl->glGenVertexArrays(1, &renderer->canvas_array);
    gl->glGenBuffers(1, &renderer->canvas_buffer);
    describe_quads(gl, renderer->canvas_array, renderer->canvas_buffer);
    gl->glGenTextures(1, &renderer->atlas);
    gl->glGenBuffers(2, renderer->table_buffers);
    gl->glGenTextures(2, renderer->table_textures);
    for (int i = 0; i < 2; i++) {
        Target *target = i ? &renderer->picture : &renderer->scene;
        gl->glGenFramebuffers(1, &target->framebuffer);
        gl->glGenRenderbuffers(1, &target->storage);
    }
    gl->glEnable(GL_PROGRAM_POINT_SIZE);
    gl->glEnable(GL_BLEND);
    gl->glDisable(GL_DITHER);
    gl->glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
    gl->glPixelStorei(GL_PACK_ALIGNMENT, 1);
    gl->glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    return true;
}

const char *renderer_name(const Renderer *renderer) { return (const char *)renderer->gl.glGetString(GL_RENDERER); }

static void upload_mesh(Renderer *renderer, int slot, Mesh *mesh) {
    const Gl *gl = &renderer->gl;
    size_t offset = 0;
    gl->glBindBuffer(GL_ARRAY_BUFFER, renderer->mesh_buffers[slot]);
    gl->glBufferData(GL_ARRAY_BUFFER, (GLsizeiptr)(mesh_size(mesh) * sizeof(Vertex)), NULL, GL_STATIC_DRAW);
    for (int bucket = 0; bucket < BUCKETS; bucket++) {
        const size_t bytes = mesh->spans[bucket].count * sizeof(Vertex);
        if (bytes) gl->glBufferSubData(GL_ARRAY_BUFFER, (GLintptr)offset, (GLsizeiptr)bytes, mesh->vertices[bucket]);
        offset += bytes;
    }
    renderer->uploaded_bytes += offset;
    mesh_release(mesh);
    mesh->uploaded = true;
}

static void upload_table(Renderer *renderer, int unit, GLenum format, const void *table, size_t bytes) {
    const Gl *gl = &renderer->gl;
    gl->glBindBuffer(GL_TEXTURE_BUFFER, renderer->table_buffers[unit]);
    gl->glBufferData(GL_TEXTURE_BUFFER, (GLsizeiptr)bytes, table, GL_STATIC_DRAW);
    gl->glActiveTexture(GL_TEXTURE0 + (GLenum)unit);
    gl->glBindTexture(GL_TEXTURE_BUFFER, renderer->table_textures[unit]);
    gl->glTexBuffer(GL_TEXTURE_BUFFER, format, renderer->table_buffers[unit]);
    renderer->uploaded_bytes += bytes;
}

bool renderer_upload(Renderer *renderer, Geometry geometry) {
    Scene *scene = geometry.scene;
    bool any = !scene->owners_uploaded;
    if (!scene->owners_uploaded) {
        const size_t entries = (size_t)scene->owner_count + 1;
        upload_table(renderer, UNIT_OWNER_TICKS, GL_R32I, scene->owner_ticks, entries * sizeof *scene->owner_ticks);
        upload_table(renderer, UNIT_OWNER_LOOKS, GL_RG8UI, scene->looks, entries * sizeof *scene->looks);
        scene->owners_uploaded = true;
    }
    for (int slot = 0; slot < MESH_SLOTS; slot++) {
        Mesh *mesh = geometry_mesh(geometry, slot);
        if (!mesh->uploaded) upload_mesh(renderer, slot, mesh), any = true;
    }
    if (any) renderer->shown.width = 0;
    return any;
}

static bool resize_targets(Renderer *renderer, int width, int height, TpcError *error) {
    const Gl *gl = &renderer->gl;
    for (int i = 0; i < 2; i++) {
        const Target *target = i ? &renderer->picture : &renderer->scene;
        gl->glBindRenderbuffer(GL_RENDERBUFFER, target->storage);
        gl->glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, width, height);
        gl->glBindFramebuffer(GL_FRAMEBUFFER, target->framebuffer);
        gl->glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, target->storage);
        if (gl->glCheckFramebufferStatus(GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE)
            return tpc_fail(error, TPC_NO_RESOURCE, "OpenGL cannot draw a picture of %d x %d pixels", width, height);
    }
    gl->glViewport(0, 0, renderer->width = width, renderer->height = height);
    return true;
}

#define UNIFORM(name) gl->glGetUniformLocation(program, name)

static void set_uniforms(const Gl *gl, GLuint program, const Shot *shot, const Pass *pass, bool picking) {
    gl->glUseProgram(program);
    gl->glUniformMatrix4fv(UNIFORM("matrix"), 1, GL_FALSE, &shot->matrix.m[0][0]);
    gl->glUniform2f(UNIFORM("surface"), (float)shot->width, (float)shot->height);
    gl->glUniform2f(UNIFORM("drift"), shot->drift_length, shot->drift_velocity);
    gl->glUniform2f(UNIFORM("apart"), shot->apart ? APART_RADIALLY : 0, shot->apart ? APART_ALONG_BEAM : 0);
    gl->glUniform1i(UNIFORM("folded"), shot->folded);
    gl->glUniform1uiv(UNIFORM("inks"), INK_COUNT, THEMES[shot->theme].ink);
    gl->glUniform1uiv(UNIFORM("ramp"), RAMP_STOPS, THEMES[shot->theme].ramp);
    gl->glUniform1i(UNIFORM("owner_ticks"), UNIT_OWNER_TICKS);
    gl->glUniform1i(UNIFORM("owner_looks"), UNIT_OWNER_LOOKS);
    gl->glUniform1i(UNIFORM("picking"), picking);
    gl->glUniform1i(UNIFORM("filtered"), pass->filtered);
    gl->glUniform2ui(UNIFORM("sectors"), (GLuint)pass->sectors, (GLuint)(pass->sectors >> 32));
    gl->glUniform1i(UNIFORM("paint"), (GLint)pass->paint);
    GLuint cluster_inks[CLUSTER_LOOKS];
    for (int look = 0; look < CLUSTER_LOOKS; look++)
        cluster_inks[look] = (pass->paint == PAINT_REMOVAL ? removal_symbol(look) : flag_symbol(look))->ink;
    gl->glUniform1uiv(UNIFORM("cluster_inks"), CLUSTER_LOOKS, cluster_inks);
    gl->glUniform1i(UNIFORM("timing"), (GLint)pass->timing);
    gl->glUniform1i(UNIFORM("pass_ticks"), pass->ticks);
    gl->glUniform2i(UNIFORM("slab"), pass->slab[0], pass->slab[1]);
    gl->glUniform1f(UNIFORM("size"), pass->size);
    gl->glUniform1f(UNIFORM("mark_scale"), pass->mark_scale);
    gl->glUniform1f(UNIFORM("opacity"), pass->opacity);
}

/* Successive buckets go into one call. */
static void draw_pass(const Renderer *renderer, const Shot *shot, const Pass *pass, const Mesh *mesh, bool picking) {
    const Gl *gl = &renderer->gl;
    const bool points = pass->slot % 2;
    set_uniforms(gl, renderer->programs[points ? PROGRAM_POINTS : PROGRAM_LINES], shot, pass, picking);
    gl->glBindVertexArray(renderer->mesh_arrays[pass->slot]);
    size_t first = 0, end = 0;
    for (int bucket = 0; bucket <= BUCKETS; bucket++) {
        const size_t count = bucket < BUCKETS ? mesh->spans[bucket].count : 0;
        if (bucket == BUCKETS || (count && !pass_draws(pass, mesh, bucket))) {
            if (end > first) gl->glDrawArrays(points ? GL_POINTS : GL_LINE_STRIP, (GLint)first, (GLsizei)(end - first));
            first = end + count;
        }
        end += count;
    }
}

static void draw_shot(const Renderer *renderer, const Shot *shot, Geometry geometry, bool picking) {
    const Colour colour = picking ? 0 : THEMES[shot->theme].background;
    renderer->gl.glClearColor((float)(colour >> 24) / 255, (float)(colour >> 16 & 255) / 255,
                              (float)(colour >> 8 & 255) / 255, (float)(colour & 255) / 255);
    renderer->gl.glClear(GL_COLOR_BUFFER_BIT);
    for (const Pass *pass = shot->passes; pass < shot->passes + shot->pass_count; pass++)
        if (!picking || pass->pickable) draw_pass(renderer, shot, pass, geometry_mesh(geometry, pass->slot), picking);
}

static void draw_canvas(Renderer *renderer, const Canvas *canvas) {
    const Gl *gl = &renderer->gl;
    const GLuint program = renderer->programs[PROGRAM_CANVAS];
    if (renderer->atlas_scale != canvas->scale) {
        gl->glActiveTexture(GL_TEXTURE0 + UNIT_ATLAS);
        gl->glBindTexture(GL_TEXTURE_2D, renderer->atlas);
        gl->glTexImage2D(GL_TEXTURE_2D, 0, GL_R8, canvas->atlas_size, canvas->atlas_size, 0, GL_RED, GL_UNSIGNED_BYTE,
                         canvas->atlas);
        gl->glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
        renderer->atlas_scale = canvas->scale;
    }
    gl->glUseProgram(program);
    gl->glUniform2f(UNIFORM("surface"), (float)renderer->width, (float)renderer->height);
    gl->glUniform1i(UNIFORM("atlas"), UNIT_ATLAS);
    gl->glBindVertexArray(renderer->canvas_array);
    gl->glBindBuffer(GL_ARRAY_BUFFER, renderer->canvas_buffer);
    gl->glBufferData(GL_ARRAY_BUFFER, canvas->quad_count * (GLsizeiptr)sizeof(Quad), canvas->quads, GL_STREAM_DRAW);
    gl->glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, canvas->quad_count);
}

static void copy_target(const Renderer *renderer, GLuint from, GLuint to) {
    const Gl *gl = &renderer->gl;
    const int width = renderer->width, height = renderer->height;
    gl->glBindFramebuffer(GL_READ_FRAMEBUFFER, from);
    gl->glBindFramebuffer(GL_DRAW_FRAMEBUFFER, to);
    gl->glBlitFramebuffer(0, 0, width, height, 0, 0, width, height, GL_COLOR_BUFFER_BIT, GL_NEAREST);
}

bool renderer_draw(Renderer *renderer, const Shot *shot, Geometry geometry, const Canvas *canvas, TpcError *error) {
    const Gl *gl = &renderer->gl;
    if ((shot->width != renderer->width || shot->height != renderer->height) &&
        !resize_targets(renderer, shot->width, shot->height, error))
        return false;
    if (!shots_equal(shot, &renderer->shown)) {
        gl->glBindFramebuffer(GL_FRAMEBUFFER, renderer->scene.framebuffer);
        draw_shot(renderer, shot, geometry, false);
        memcpy(&renderer->shown, shot, sizeof *shot);
    }
    copy_target(renderer, renderer->scene.framebuffer, renderer->picture.framebuffer);
    draw_canvas(renderer, canvas);
    gl->glFinish();
    const GLenum status = gl->glGetError();
    if (status == GL_OUT_OF_MEMORY)
        return tpc_fail(error, TPC_NO_RESOURCE, "OpenGL is out of memory; lower --scene-memory");
    return status == GL_NO_ERROR || tpc_fail(error, TPC_NO_RESOURCE, "OpenGL reports error 0x%x", status);
}

void renderer_present(const Renderer *renderer) { copy_target(renderer, renderer->picture.framebuffer, 0); }

bool renderer_save(const Renderer *renderer, const char *comment, const char *path, TpcError *error) {
    const Image image = {renderer->width, renderer->height,
                         malloc(3 * (size_t)renderer->width * (size_t)renderer->height)};
    if (!image.pixels) return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to save %s", path);
    renderer->gl.glBindFramebuffer(GL_FRAMEBUFFER, renderer->picture.framebuffer);
    renderer->gl.glReadPixels(0, 0, image.width, image.height, GL_RGB, GL_UNSIGNED_BYTE, image.pixels);
    const bool ok = image_write_png(&image, comment, path, error);
    free(image.pixels);
    return ok;
}

/* Draws owners' numbers into that patch of the picture, which the next frame paints over. */
uint32_t renderer_pick(Renderer *renderer, Geometry geometry, int x, int y, int reach) {
    const Gl *gl = &renderer->gl;
    uint32_t pixels[(2 * MAX_PICK_REACH + 1) * (2 * MAX_PICK_REACH + 1)] = {0}, owner = TPC_NONE;
    if (reach > MAX_PICK_REACH) reach = MAX_PICK_REACH;
    const int side = 2 * reach + 1, left = x - reach, bottom = renderer->height - 1 - y - reach;
    gl->glBindFramebuffer(GL_FRAMEBUFFER, renderer->picture.framebuffer);
    gl->glDisable(GL_BLEND);
    gl->glEnable(GL_SCISSOR_TEST);
    gl->glScissor(left, bottom, side, side);
    draw_shot(renderer, &renderer->shown, geometry, true);
    gl->glReadPixels(left, bottom, side, side, GL_RGBA, GL_UNSIGNED_INT_8_8_8_8_REV, pixels);
    gl->glDisable(GL_SCISSOR_TEST);
    gl->glEnable(GL_BLEND);
    for (int i = 0, nearest = reach * reach + 1; i < side * side; i++) {
        const int right = i % side - reach, up = i / side - reach;
        const bool inside = x + right >= 0 && x + right < renderer->width && y - up >= 0 && y - up < renderer->height;
        if (inside && pixels[i] && right * right + up * up < nearest)
            nearest = right * right + up * up, owner = pixels[i] - 1;
    }
    return owner;
}
