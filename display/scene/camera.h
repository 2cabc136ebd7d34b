/* The camera. The detector is rolled about the beam, then turned by yaw and pitch; with all three at zero one looks
 * along the beam from side A, with x to the right and y up. */
#ifndef DISPLAY_CAMERA_H
#define DISPLAY_CAMERA_H

#include <stdbool.h>

/* In pixels or in points, from the top left corner. */
typedef struct {
    float x, y, width, height;
} Box;

typedef struct {
    float target[3];        /* cm; it appears in the middle of the stage */
    float roll, yaw, pitch; /* degrees */
    float reach[2];         /* cm to the right of the target and above it that fit on the stage at zoom 1 */
    float zoom;
    bool perspective;
} Camera;

/* Where the picture goes: it fills the surface, and is centred on the stage, which no panel covers. */
typedef struct {
    float width, height;
    Box stage;
} Frame;

typedef struct {
    float m[4][4]; /* by columns */
} Matrix;

static const float MIN_ZOOM = 0.1F, MAX_ZOOM = 300;

bool box_contains(Box box, float x, float y);

float camera_pixels_per_cm(const Camera *camera, const Frame *frame);
Matrix camera_matrix(const Camera *camera, const Frame *frame);
/* The pixel of a point; false if it is behind the camera. */
bool camera_project(const Camera *camera, const Frame *frame, const float point[3], float pixel[2]);

/* Each follows a pointer that moves, or rests, so many pixels to the right and down. */
void camera_orbit(Camera *camera, const Frame *frame, float right, float down);
void camera_pan(Camera *camera, const Frame *frame, float right, float down);
void camera_zoom(Camera *camera, const Frame *frame, float factor, float x, float y);

/* A box that is aligned with the screen, to aim the camera at. */
typedef struct {
    float low[3], high[3];
    bool used;
} Bounds;

void camera_include(const Camera *camera, Bounds *bounds, const float point[3]);
void camera_aim(Camera *camera, const Bounds *bounds);

#endif
