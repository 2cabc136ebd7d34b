/* Geometry as plain data.
 *
 * In continuous read-out a cluster's z depends on the collision time that one assumes, so a vertex holds a time in
 * place of z and the shader does the rest: moving through the frame uploads nothing. A mesh is points, or line strips
 * with a separating vertex after each. It is kept in buckets, by slice of time and by level of detail, so that drawing
 * a time window or a thinned event means leaving out buckets. */
#ifndef DISPLAY_MESH_H
#define DISPLAY_MESH_H

#include "display/theme.h"

/* 16 bits of these steps reach beyond the TRD. */
enum { STEPS_PER_CM = 80, TICKS_PER_BIN = 64, SEPARATOR = 255 };

typedef struct {
    int16_t x, y;   /* global, in steps */
    int32_t ticks;  /* collision time plus drift time */
    uint32_t owner; /* the track or particle that filters and picking go by, or TPC_NONE */
    uint8_t sector; /* or SEPARATOR */
    uint8_t style;  /* an Ink, and a Mark in the upper four bits */
    uint8_t shade;  /* position on the ramp; 0 to use the ink */
    uint8_t inks;   /* of a cluster: its cluster_look, and its Ink by collision in the upper four bits */
} Vertex;

/* Thinning by 2 to the n leaves the levels from n up. */
enum { TIME_SLICES = 64, DETAIL_LEVELS = 8, BUCKETS = TIME_SLICES * DETAIL_LEVELS };

typedef struct {
    size_t count;
    int32_t first_tick, last_tick;
} Span;

/* The part of an event that a scene holds: what reaches into these times, from this level up. */
typedef struct {
    int32_t first_tick, last_tick;
    int thinning;
} Coverage;

#define FULL_COVERAGE ((Coverage){INT32_MIN, INT32_MAX, 0})

typedef struct {
    Coverage coverage;
    Span spans[BUCKETS]; /* slice * DETAIL_LEVELS + level */
    Vertex *vertices[BUCKETS];
    size_t capacity[BUCKETS];
    Vertex *strip; /* the one being built */
    size_t strip_count, strip_capacity;
    bool failed;   /* memory ran out */
    bool uploaded; /* the renderer has it, and the vertices are freed */
} Mesh;

typedef struct {
    Mesh lines, points;
} Drawing;

int32_t ticks_of(double time);
/* 1 on side A, -1 on side C. */
float side_of(int sector);
/* A vertex at a global position, for a collision at `time`. */
Vertex vertex_at(const TpcDetector *detector, int sector, const float position[3], double time);
/* The inverse, as the shader does it. */
void vertex_position(const TpcDetector *detector, const Vertex *vertex, double time, float position[3]);
Vertex vertex_styled(Vertex vertex, uint32_t owner, Ink ink, Mark mark);

/* Half of all keys are of level 0, a quarter of level 1, and so on. */
int detail_level(uint32_t key);

void mesh_add_point(Mesh *mesh, Vertex vertex, int level);
void mesh_line_to(Mesh *mesh, Vertex vertex);
void mesh_end_line(Mesh *mesh, int level);
size_t mesh_size(const Mesh *mesh);
/* Frees the vertices and keeps the spans. */
void mesh_release(Mesh *mesh);
/* Frees both meshes and leaves them empty. */
void drawing_reset(Drawing *drawing, Coverage coverage);

#endif
