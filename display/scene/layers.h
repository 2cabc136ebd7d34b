/* The layers. To add one, give it a number here, an entry in the table of layers.c and a function that fills its
 * meshes; its key, legend entry, help line and name for --layers follow from the entry. */
#ifndef DISPLAY_LAYERS_H
#define DISPLAY_LAYERS_H

#include "display/scene/timeline.h"

/* In the order of the legend. */
typedef enum {
    LAYER_SECTORS,
    LAYER_ROWS,
    LAYER_CLUSTERS,
    LAYER_LINKS,
    LAYER_SEEDS,
    LAYER_SECTOR_TRACKS,
    LAYER_TRACKS,
    LAYER_HELICES,
    LAYER_REBUILT,
    LAYER_LEGS,
    LAYER_TRUTH,
    LAYER_TRD,
    LAYER_SHIFTS,
    LAYER_COUNT
} LayerNumber;

/* Where a vertex takes its colour from. */
typedef enum { PAINT_INK, PAINT_FLAGS, PAINT_SHADE, PAINT_COLLISION, PAINT_REMOVAL, PAINT_OWNER } Paint;

/* What a layer is built from. */
typedef struct {
    const HistoryIndex *index;
    const Timeline *timeline;
    float cosine[TPC_SECTORS], sine[TPC_SECTORS];
} Source;

typedef struct {
    const char *name, *title;
    char key;
    void (*build)(const Source *source, Drawing *drawing);
    bool fixed;        /* part of the detector: built for time 0, and touched by no time window or track filter */
    bool beneath;      /* drawn before the layers that lack this */
    Paint paint;       /* PAINT_OWNER: the user's choice of track colours */
    float width, size; /* of its lines and points, in points */
    float step;        /* cm between the vertices of its lines, roughly */
    float opacity;
    const Symbol *symbols; /* the legend; one without a name is only the layer's swatch */
    int symbol_count;
} Layer;

extern const Layer LAYERS[LAYER_COUNT];

Source source_of(const HistoryIndex *index, const Timeline *timeline);

/* Filters and picking go by a vertex's owner. Tracks are the first owners; the particles follow. */
uint32_t particle_owner(const HistoryIndex *index, uint32_t particle);
/* A cluster without a track goes with its particle, so that a lost particle's clusters can be shown and picked. */
uint32_t owner_of_cluster(const HistoryIndex *index, uint32_t cluster);
/* A vertex at a position in a sector's frame, for a collision at `time`. */
Vertex sector_vertex(const Source *source, int sector, const float local[3], double time);
/* The one at which a cluster's distortion is corrected: that of its track, or else half a drift before it arrived. */
double cluster_collision_time(const Source *source, uint32_t cluster);
Vertex cluster_vertex(const Source *source, uint32_t cluster);

/* How a line or a mark looks, and whose it is. */
typedef struct {
    uint32_t owner;
    Ink ink;
    Mark mark;
} Style;

/* Joins clusters in the given order. */
void draw_polyline(const Source *source, Mesh *lines, Numbers clusters, Style style);
/* Joins the hits that are on a track. */
void draw_track(const Source *source, Mesh *lines, const TpcTracks *tracks, uint32_t track, Style style);
/* Marks each hit by its fate, and ties a replaced hit to the one it displaced. */
void draw_fates(const Source *source, Drawing *drawing, uint32_t track, Ink kept_ink);
/* Ties some of its hits to where they were measured. */
void draw_shifts(const Source *source, Drawing *drawing, uint32_t track, Ink measured, Ink shift);
/* The helix of the inner parameters in the nominal field, along the first leg. */
void draw_helix(const Source *source, Mesh *lines, uint32_t track, Style style);
/* A smoothed line through a particle's clusters. */
void draw_particle(const Source *source, Mesh *lines, uint32_t particle, Style style);

#endif
