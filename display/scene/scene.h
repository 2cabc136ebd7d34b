/* The scene: the geometry of every layer, and a table that says which tracks and particles show. It is plain data.
 *
 * A filter changes only the table, and the camera, the time window and the layer switches change nothing here. */
#ifndef DISPLAY_SCENE_H
#define DISPLAY_SCENE_H

#include "display/scene/view.h"

/* About what all layers together take for each cluster. */
enum { SCENE_BYTES_PER_CLUSTER = 100, LOOK_VISIBLE = 128 };

typedef struct {
    uint8_t ink;   /* an Ink, plus LOOK_VISIBLE */
    uint8_t shade; /* position on the ramp; 0 to use the ink */
} Look;

typedef struct {
    Source source;
    Timeline timeline;
    Coverage coverage;
    bool covered; /* the layers are built */
    Drawing layers[LAYER_COUNT];

    uint32_t owner_count; /* the tables have one more entry, for what has no owner */
    int32_t *owner_ticks; /* the collision time that gives each owner its own z */
    Look *looks;
    bool filtered, owners_uploaded;
    Filter filter;
    uint32_t shown_tracks;
    float shown_share; /* of all hits, roughly */
} Scene;

/* The scene points to the index, and must not move. It has no layers until scene_follow. */
bool scene_open(Scene *scene, const HistoryIndex *index, TpcError *error);
void scene_close(Scene *scene);

/* True if the view shows times or detail that the layers lack. */
bool scene_lags(const Scene *scene, const View *view);
/* Applies the view's filter, and builds the layers anew if they lag, in about so many bytes. */
bool scene_follow(Scene *scene, const View *view, uint64_t bytes, TpcError *error);

bool owner_passes(const Scene *scene, const Filter *filter, uint32_t owner);

#endif
