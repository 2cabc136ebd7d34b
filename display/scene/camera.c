/* Camera arithmetic. */
#include "display/scene/camera.h"

#include <cglm/cglm.h>
#include <string.h>

static const float EYE_DISTANCE = 4.5F; /* in units of the stage's half size */

bool box_contains(Box box, float x, float y) {
    return x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;
}

static void rotation(const Camera *camera, mat4 turn) {
    glm_mat4_identity(turn);
    glm_rotate_x(turn, glm_rad(camera->pitch), turn);
    glm_rotate_y(turn, glm_rad(camera->yaw), turn);
    glm_rotate_z(turn, glm_rad(camera->roll), turn);
}

static void from_screen_axes(const Camera *camera, vec3 on_screen, vec3 in_detector) {
    mat4 turn;
    rotation(camera, turn);
    glm_mat4_transpose(turn);
    glm_mat4_mulv3(turn, on_screen, 0, in_detector);
}

float camera_pixels_per_cm(const Camera *camera, const Frame *frame) {
    return camera->zoom * fminf(frame->stage.width / camera->reach[0], frame->stage.height / camera->reach[1]) / 2;
}

Matrix camera_matrix(const Camera *camera, const Frame *frame) {
    const Box stage = frame->stage;
    const float scale = camera_pixels_per_cm(camera, frame);
    const float eye = EYE_DISTANCE * fminf(stage.width, stage.height) / 2 / scale;
    mat4 view, lens = GLM_MAT4_ZERO_INIT, product;
    rotation(camera, view);
    glm_translate(view, (vec3){-camera->target[0], -camera->target[1], -camera->target[2]});

    /* There is no depth test, so the depth only serves to clip what is almost at the eye. */
    const float shift[2] = {(2 * stage.x + stage.width) / frame->width - 1,
                            1 - (2 * stage.y + stage.height) / frame->height};
    const float convergence = camera->perspective ? -1 / eye : 0;
    lens[0][0] = 2 * scale / frame->width;
    lens[1][1] = 2 * scale / frame->height;
    glm_vec4_copy((vec4){shift[0] * convergence, shift[1] * convergence, 0, convergence}, lens[2]);
    glm_vec4_copy((vec4){shift[0], shift[1], -0.02F, 1}, lens[3]);
    glm_mat4_mul(lens, view, product);
    Matrix matrix;
    memcpy(matrix.m, product, sizeof matrix.m);
    return matrix;
}

bool camera_project(const Camera *camera, const Frame *frame, const float point[3], float pixel[2]) {
    const Matrix matrix = camera_matrix(camera, frame);
    mat4 aligned;
    vec4 clip;
    memcpy(aligned, matrix.m, sizeof aligned);
    glm_mat4_mulv(aligned, (vec4){point[0], point[1], point[2], 1}, clip);
    if (clip[3] <= -clip[2]) return false;
    pixel[0] = (1 + clip[0] / clip[3]) * frame->width / 2;
    pixel[1] = (1 - clip[1] / clip[3]) * frame->height / 2;
    return true;
}

void camera_orbit(Camera *camera, const Frame *frame, float right, float down) {
    const float degrees_per_pixel = 180 / frame->height;
    camera->yaw = remainderf(camera->yaw + right * degrees_per_pixel, 360);
    camera->pitch = glm_clamp(camera->pitch + down * degrees_per_pixel, -90, 90);
}

void camera_pan(Camera *camera, const Frame *frame, float right, float down) {
    const float scale = camera_pixels_per_cm(camera, frame);
    vec3 step;
    from_screen_axes(camera, (vec3){-right / scale, down / scale, 0}, step);
    glm_vec3_add(camera->target, step, camera->target);
}

void camera_zoom(Camera *camera, const Frame *frame, float factor, float x, float y) {
    const float right = x - frame->stage.x - frame->stage.width / 2;
    const float down = y - frame->stage.y - frame->stage.height / 2;
    camera_pan(camera, frame, -right, -down);
    camera->zoom = glm_clamp(camera->zoom * factor, MIN_ZOOM, MAX_ZOOM);
    camera_pan(camera, frame, right, down);
}

void camera_include(const Camera *camera, Bounds *bounds, const float point[3]) {
    mat4 turn;
    vec3 turned;
    rotation(camera, turn);
    glm_mat4_mulv3(turn, (vec3){point[0], point[1], point[2]}, 0, turned);
    glm_vec3_minv(turned, bounds->used ? bounds->low : turned, bounds->low);
    glm_vec3_maxv(turned, bounds->used ? bounds->high : turned, bounds->high);
    bounds->used = true;
}

void camera_aim(Camera *camera, const Bounds *bounds) {
    if (!bounds->used) return;
    vec3 middle, half;
    for (int axis = 0; axis < 3; axis++) {
        middle[axis] = (bounds->low[axis] + bounds->high[axis]) / 2;
        half[axis] = (bounds->high[axis] - bounds->low[axis]) / 2;
    }
    from_screen_axes(camera, middle, camera->target);
    const float margin = 6 + (camera->perspective ? half[2] / 3 : 0); /* the near end looks larger */
    for (int axis = 0; axis < 2; axis++) camera->reach[axis] = 1.15F * half[axis] + margin;
    camera->zoom = 1;
}
