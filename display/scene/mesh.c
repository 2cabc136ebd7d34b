/* Vertices and their buckets. */
#include "display/scene/mesh.h"

#include <stdlib.h>
#include <string.h>

float side_of(int sector) { return sector < TPC_SECTORS / 2 ? 1 : -1; }

/* A NaN becomes the limit. This runs for every vertex, so it calls no libm. */
static int32_t rounded_within(double value, int32_t limit) {
    if (!(value < limit)) return limit;
    return value > -limit ? (int32_t)(value + limit + 0.5) - limit : -limit;
}

int32_t ticks_of(double time) { return rounded_within(time * TICKS_PER_BIN, 1 << 29); }

Vertex vertex_at(const TpcDetector *detector, int sector, const float position[3], double time) {
    const double drift_time = (detector->drift_length - side_of(sector) * position[2]) / detector->drift_velocity;
    return (Vertex){.x = (int16_t)rounded_within(position[0] * STEPS_PER_CM, INT16_MAX),
                    .y = (int16_t)rounded_within(position[1] * STEPS_PER_CM, INT16_MAX),
                    .ticks = ticks_of(time + drift_time),
                    .owner = TPC_NONE,
                    .sector = (uint8_t)sector};
}

void vertex_position(const TpcDetector *detector, const Vertex *vertex, double time, float position[3]) {
    const float drift = (float)((double)vertex->ticks / TICKS_PER_BIN - time) * detector->drift_velocity;
    position[0] = (float)vertex->x / STEPS_PER_CM;
    position[1] = (float)vertex->y / STEPS_PER_CM;
    position[2] = side_of(vertex->sector) * (detector->drift_length - drift);
}

Vertex vertex_styled(Vertex vertex, uint32_t owner, Ink ink, Mark mark) {
    vertex.owner = owner;
    vertex.style = (uint8_t)(ink | mark << 4);
    return vertex;
}

int detail_level(uint32_t key) {
    const uint32_t hash = (uint32_t)((key + 1ULL) * 0x9e3779b97f4a7c15ULL >> 32);
    return __builtin_clz(hash | 1U << (32 - DETAIL_LEVELS));
}

static bool reserve(Mesh *mesh, Vertex **array, size_t *capacity, size_t needed) {
    if (needed <= *capacity) return true;
    const size_t larger = needed + needed / 2 + 64;
    Vertex *moved = mesh->failed ? NULL : realloc(*array, larger * sizeof *moved);
    mesh->failed = !moved;
    if (!moved) return false;
    *array = moved;
    *capacity = larger;
    return true;
}

static void add_to_bucket(Mesh *mesh, const Vertex *vertices, size_t count, int level) {
    const Coverage coverage = mesh->coverage;
    int32_t first = INT32_MAX, last = INT32_MIN;
    for (size_t i = 0; i < count; i++) {
        if (vertices[i].ticks < first) first = vertices[i].ticks;
        if (vertices[i].ticks > last) last = vertices[i].ticks;
    }
    if (last < coverage.first_tick || first > coverage.last_tick || level < coverage.thinning) return;
    const int64_t elapsed = first > coverage.first_tick ? (int64_t)first - coverage.first_tick : 0;
    const int64_t slice = elapsed * TIME_SLICES / ((int64_t)coverage.last_tick - coverage.first_tick + 1);
    const int64_t bucket = slice * DETAIL_LEVELS + level;
    Span *span = &mesh->spans[bucket];
    if (!reserve(mesh, &mesh->vertices[bucket], &mesh->capacity[bucket], span->count + count)) return;
    memcpy(mesh->vertices[bucket] + span->count, vertices, count * sizeof *vertices);
    if (!span->count || first < span->first_tick) span->first_tick = first;
    if (!span->count || last > span->last_tick) span->last_tick = last;
    span->count += count;
}

void mesh_add_point(Mesh *mesh, Vertex vertex, int level) { add_to_bucket(mesh, &vertex, 1, level); }

void mesh_line_to(Mesh *mesh, Vertex vertex) {
    if (reserve(mesh, &mesh->strip, &mesh->strip_capacity, mesh->strip_count + 1))
        mesh->strip[mesh->strip_count++] = vertex;
}

void mesh_end_line(Mesh *mesh, int level) {
    if (mesh->strip_count >= 2) {
        Vertex separator = mesh->strip[mesh->strip_count - 1];
        separator.sector = SEPARATOR;
        mesh_line_to(mesh, separator);
        add_to_bucket(mesh, mesh->strip, mesh->strip_count, level);
    }
    mesh->strip_count = 0;
}

size_t mesh_size(const Mesh *mesh) {
    size_t size = 0;
    for (int bucket = 0; bucket < BUCKETS; bucket++) size += mesh->spans[bucket].count;
    return size;
}

void mesh_release(Mesh *mesh) {
    for (int bucket = 0; bucket < BUCKETS; bucket++) {
        free(mesh->vertices[bucket]);
        mesh->vertices[bucket] = NULL;
    }
    free(mesh->strip);
    mesh->strip = NULL;
}

void drawing_reset(Drawing *drawing, Coverage coverage) {
    mesh_release(&drawing->lines);
    mesh_release(&drawing->points);
    drawing->lines = drawing->points = (Mesh){.coverage = coverage};
}
