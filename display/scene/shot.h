/* One picture of the scene, as passes over its meshes: all that the renderer is told. Lengths are in pixels. */
#ifndef DISPLAY_SHOT_H
#define DISPLAY_SHOT_H

#include "display/scene/focus.h"
#include "display/scene/scene.h"

/* Every mesh has a slot: its drawing's number times two, plus one for points. */
enum { MESH_SLOTS = 2 * (LAYER_COUNT + FOCUS_PARTS) };

typedef enum {
    TIMING_WHOLE,  /* placed by the pass's time */
    TIMING_WINDOW, /* likewise, and cut off where it leaves the drift volume */
    TIMING_OWN     /* placed by its owner's time */
} Timing;

typedef struct {
    uint64_t sectors;
    int slot;
    Paint paint;
    Timing timing;
    int32_t ticks;
    Coverage buckets; /* those to draw */
    int32_t slab[2];  /* the first and last tick that shows */
    float size, opacity;
    float mark_scale; /* how much larger than a dot the other marks are */
    bool filtered, pickable;
} Pass;

typedef struct {
    Matrix matrix;
    int width, height, theme;
    bool apart, folded;
    float drift_length, drift_velocity;
    int pass_count;
    Pass passes[MESH_SLOTS];
} Shot;

/* What a shot is taken of. */
typedef struct {
    Scene *scene;
    Focus *focus;
} Geometry;

Mesh *geometry_mesh(Geometry geometry, int slot);
bool pass_draws(const Pass *pass, const Mesh *mesh, int bucket);

/* `frame` is in points. `diagnosis` is that of the focus. */
void shot_compose(Shot *shot, Geometry geometry, const View *view, const Diagnosis *diagnosis, const Frame *frame,
                  float scale, int thinning);
bool shots_equal(const Shot *a, const Shot *b);
size_t shot_vertices(const Shot *shot, Geometry geometry);
/* The collision time at which the focus is drawn. */
double shot_focus_time(const Scene *scene, const View *view, const Diagnosis *diagnosis);

#endif
