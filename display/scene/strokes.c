/* The strokes that layers and the selection are drawn with. What has one owner is thinned as a whole. */
#include <math.h>
#include <stdlib.h>

#include "display/scene/layers.h"

Source source_of(const HistoryIndex *index, const Timeline *timeline) {
    Source source = {.index = index, .timeline = timeline};
    for (int sector = 0; sector < TPC_SECTORS; sector++) {
        source.cosine[sector] = cosf(tpc_sector_alpha(sector));
        source.sine[sector] = sinf(tpc_sector_alpha(sector));
    }
    return source;
}

uint32_t particle_owner(const HistoryIndex *index, uint32_t particle) {
    return particle == TPC_NONE ? TPC_NONE : (uint32_t)index->tracks->count + particle;
}

Vertex sector_vertex(const Source *source, int sector, const float local[3], double time) {
    const float cosine = source->cosine[sector], sine = source->sine[sector];
    const float global[3] = {local[0] * cosine - local[1] * sine, local[0] * sine + local[1] * cosine, local[2]};
    return vertex_at(source->index->detector, sector, global, time);
}

double cluster_collision_time(const Source *source, uint32_t cluster) {
    const HistoryIndex *index = source->index;
    if (index->detector->distortion && cluster_owner(index, cluster) != TPC_NONE)
        return index->tracks->time0[cluster_owner(index, cluster)];
    if (!index->detector->continuous) return 0;
    return cluster_time(&index->event->tpc.clusters[cluster]) - source->timeline->drift / 2;
}

static Vertex vertex_in(const Source *source, const TpcDetector *detector, uint32_t cluster) {
    const int plane = cluster_plane(source->index, cluster);
    const double time = cluster_collision_time(source, cluster);
    float local[3];
    tpc_cluster_position(detector, plane, &source->index->event->tpc.clusters[cluster], time, local);
    return sector_vertex(source, plane / TPC_ROWS, local, time);
}

Vertex cluster_vertex(const Source *source, uint32_t cluster) {
    return vertex_in(source, source->index->detector, cluster);
}

static Vertex styled_cluster(const Source *source, uint32_t cluster, Style style) {
    return vertex_styled(cluster_vertex(source, cluster), style.owner, style.ink, style.mark);
}

static int level_of(Style style, uint32_t cluster) {
    return detail_level(style.owner != TPC_NONE ? style.owner : cluster);
}

/* A quick test, to pass over most of a long frame: could a line through these clusters be part of the mesh?
 * If so it asks the cache for all of them at once, as they lie far apart and waiting for each would take most of the
 * time. */
static bool concerns(const Source *source, const Mesh *mesh, Numbers clusters, Style style) {
    if (!clusters.count || level_of(style, clusters.items[0]) < mesh->coverage.thinning) return false;
    const int64_t ticks = source->index->event->tpc.clusters[clusters.items[0]].time_flags & 0xffffff;
    const int64_t slack = (int64_t)(1.2 * source->timeline->drift * TICKS_PER_BIN);
    if (ticks + slack < mesh->coverage.first_tick || ticks - slack > mesh->coverage.last_tick) return false;
    for (uint32_t i = 1; i < clusters.count; i++)
        __builtin_prefetch(&source->index->event->tpc.clusters[clusters.items[i]]);
    return true;
}

void draw_polyline(const Source *source, Mesh *lines, Numbers clusters, Style style) {
    if (!concerns(source, lines, clusters, style)) return;
    for (uint32_t i = 0; i < clusters.count; i++) mesh_line_to(lines, styled_cluster(source, clusters.items[i], style));
    mesh_end_line(lines, level_of(style, clusters.items[0]));
}

void draw_track(const Source *source, Mesh *lines, const TpcTracks *tracks, uint32_t track, Style style) {
    const Numbers hits = hits_of(tracks, track);
    if (!concerns(source, lines, hits, style)) return;
    const uint8_t *states = tracks->hit_state + tracks->hit_offset[track];
    const int level = level_of(style, hits.items[0]);
    for (uint32_t i = 0; i < hits.count; i++) {
        if (states[i] & TPC_HIT_NEW_LEG) mesh_end_line(lines, level);
        if (states[i] & TPC_HIT_ON_TRACK) mesh_line_to(lines, styled_cluster(source, hits.items[i], style));
    }
    mesh_end_line(lines, level);
}

void draw_fates(const Source *source, Drawing *drawing, uint32_t track, Ink kept_ink) {
    const TpcTracks *tracks = source->index->tracks;
    const Numbers hits = hits_of(tracks, track);
    if (!concerns(source, &drawing->points, hits, (Style){.owner = track})) return;
    const uint8_t *states = tracks->hit_state + tracks->hit_offset[track];
    for (uint32_t i = 0; i < hits.count; i++) {
        const int fate = hit_fate(states[i]);
        const Style style = {track, fate == TPC_ORIGIN_KEPT ? kept_ink : FATE_SYMBOLS[fate].ink,
                             FATE_SYMBOLS[fate].mark};
        mesh_add_point(&drawing->points, styled_cluster(source, hits.items[i], style), detail_level(track));
        const bool replaced = (states[i] & TPC_HIT_ORIGIN_MASK) >> TPC_HIT_ORIGIN_SHIFT == TPC_ORIGIN_REPLACED;
        if (replaced && i + 1 < hits.count && hit_fate(states[i + 1]) == TPC_ORIGIN_DROPPED)
            draw_polyline(source, &drawing->lines, (Numbers){hits.items + i, 2},
                          (Style){track, FATE_SYMBOLS[TPC_ORIGIN_REPLACED].ink, MARK_DOT});
    }
}

void draw_shifts(const Source *source, Drawing *drawing, uint32_t track, Ink measured, Ink shift) {
    enum { ROW_STRIDE = 6 };
    const TpcTracks *tracks = source->index->tracks;
    const Numbers hits = hits_of(tracks, track);
    if (!concerns(source, &drawing->lines, hits, (Style){.owner = track})) return;
    const uint8_t *states = tracks->hit_state + tracks->hit_offset[track];
    for (uint32_t i = 0; i < hits.count; i++) {
        if (!(states[i] & TPC_HIT_ON_TRACK) || cluster_plane(source->index, hits.items[i]) % TPC_ROWS % ROW_STRIDE)
            continue;
        const Vertex from = vertex_in(source, &source->index->undistorted, hits.items[i]);
        mesh_add_point(&drawing->points, vertex_styled(from, track, measured, MARK_RING), detail_level(track));
        mesh_line_to(&drawing->lines, vertex_styled(from, track, shift, MARK_DOT));
        mesh_line_to(&drawing->lines, styled_cluster(source, hits.items[i], (Style){track, shift, MARK_DOT}));
        mesh_end_line(&drawing->lines, detail_level(track));
    }
}

typedef struct {
    float start[3], direction[2]; /* global */
    float curvature, slope;
} Helix;

static Helix helix_of(const HistoryIndex *index, uint32_t track) {
    const TpcTracks *tracks = index->tracks;
    const float *param = &tracks->param[5 * (size_t)track], x = tracks->x[track], alpha = tracks->alpha[track];
    const float phi = alpha + asinf(fmaxf(-1, fminf(1, param[2])));
    const float curvature = -0.000299792458F * index->detector->bz * param[4];
    return (Helix){{x * cosf(alpha) - param[0] * sinf(alpha), x * sinf(alpha) + param[0] * cosf(alpha), param[1]},
                   {cosf(phi), sinf(phi)},
                   copysignf(fmaxf(fabsf(curvature), 1e-7F), curvature),
                   param[3]};
}

/* The transverse path to the point of the helix that is nearest to a vertex, within a turn. */
static float path_to(const Helix *helix, const Vertex *vertex) {
    const float dx = (float)vertex->x / STEPS_PER_CM - helix->start[0],
                dy = (float)vertex->y / STEPS_PER_CM - helix->start[1];
    const float ahead = dx * helix->direction[0] + dy * helix->direction[1];
    const float left = dy * helix->direction[0] - dx * helix->direction[1];
    const float angle = atan2f(ahead * fabsf(helix->curvature), 1 - left * helix->curvature);
    return (angle < -(float)M_PI_2 ? angle + 2 * (float)M_PI : angle) / fabsf(helix->curvature);
}

static void helix_point(const Helix *helix, float path, float point[3]) {
    const float angle = path * helix->curvature, half = sinf(angle / 2);
    const float ahead = sinf(angle) / helix->curvature, left = 2 * half * half / helix->curvature;
    point[0] = helix->start[0] + ahead * helix->direction[0] - left * helix->direction[1];
    point[1] = helix->start[1] + ahead * helix->direction[1] + left * helix->direction[0];
    point[2] = helix->start[2] + path * helix->slope;
}

/* The helix is sampled beside hits, whose sectors it takes, and so often that it sags by under a millimetre. */
void draw_helix(const Source *source, Mesh *lines, uint32_t track, Style style) {
    const TpcTracks *tracks = source->index->tracks;
    const Numbers hits = hits_of(tracks, track);
    if (!concerns(source, lines, hits, style)) return;
    const uint8_t *states = tracks->hit_state + tracks->hit_offset[track];
    const Helix helix = helix_of(source->index, track);
    const float step = fminf(20, sqrtf(0.4F / fabsf(helix.curvature)));
    float drawn = INFINITY;
    Vertex waiting = {.sector = SEPARATOR};
    for (uint32_t i = 0; i < hits.count && !(states[i] & TPC_HIT_NEW_LEG); i++) {
        if (!(states[i] & TPC_HIT_ON_TRACK)) continue;
        const Vertex hit = cluster_vertex(source, hits.items[i]);
        const float path = path_to(&helix, &hit);
        float point[3];
        helix_point(&helix, path, point);
        const Vertex before = waiting;
        waiting = vertex_styled(vertex_at(source->index->detector, hit.sector, point, tracks->time0[track]),
                                style.owner, style.ink, style.mark);
        if (before.sector == hit.sector && fabsf(path - drawn) < step) continue;
        if (before.sector != hit.sector && before.sector != SEPARATOR) mesh_line_to(lines, before);
        mesh_line_to(lines, waiting);
        drawn = path;
    }
    if (waiting.sector != SEPARATOR) mesh_line_to(lines, waiting);
    mesh_end_line(lines, detail_level(style.owner));
}

/* A cluster of a particle, and its place along the path. */
typedef struct {
    Vertex vertex;
    int64_t order;
} Stop;

static int by_order(const void *left, const void *right) {
    const Stop *a = left, *b = right;
    if (a->order != b->order) return a->order < b->order ? -1 : 1;
    return (a->vertex.ticks > b->vertex.ticks) - (a->vertex.ticks < b->vertex.ticks);
}

/* Truth does not give the order of a particle's clusters. Rows do, unless it loops; then z does. */
static void order_stops(const Source *source, uint32_t particle, Stop *stops) {
    const Numbers clusters = particle_clusters(source->index, particle);
    const bool loops = particle_loops(source->index, particle);
    int32_t last_tick = INT32_MIN;
    for (uint32_t i = 0; i < clusters.count; i++)
        if (stops[i].vertex.ticks > last_tick) last_tick = stops[i].vertex.ticks;
    for (uint32_t i = 0; i < clusters.count; i++)
        stops[i].order = loops ? (int64_t)side_of(stops[i].vertex.sector) * ((int64_t)last_tick - stops[i].vertex.ticks)
                               : cluster_plane(source->index, clusters.items[i]) % TPC_ROWS;
    qsort(stops, clusters.count, sizeof *stops, by_order);
}

static float steps_between(const Vertex *a, const Vertex *b) {
    return hypotf((float)(a->x - b->x), (float)(a->y - b->y));
}

/* The mean of the next few stops that lie close together in one sector. Returns how many they are. */
static uint32_t mean_stop(const Stop *stops, uint32_t count, Vertex *mean) {
    enum { MOST = 4, REACH = 4 * STEPS_PER_CM };
    int64_t x = 0, y = 0, ticks = 0, taken = 0;
    *mean = stops->vertex;
    for (; taken < count && taken < MOST; taken++) {
        const Vertex *next = &stops[taken].vertex;
        if (next->sector != mean->sector || steps_between(next, mean) > REACH) break;
        x += next->x, y += next->y, ticks += next->ticks;
    }
    mean->x = (int16_t)(x / taken), mean->y = (int16_t)(y / taken), mean->ticks = (int32_t)(ticks / taken);
    return (uint32_t)taken;
}

void draw_particle(const Source *source, Mesh *lines, uint32_t particle, Style style) {
    const float longest_step = 12 * STEPS_PER_CM;
    const Numbers clusters = particle_clusters(source->index, particle);
    if (!concerns(source, lines, clusters, style)) return;
    Stop *stops = calloc(clusters.count, sizeof *stops);
    lines->failed |= !stops;
    if (!stops) return;
    for (uint32_t i = 0; i < clusters.count; i++) stops[i].vertex = styled_cluster(source, clusters.items[i], style);
    order_stops(source, particle, stops);
    for (uint32_t i = 0; i < clusters.count;) {
        if (i && steps_between(&stops[i].vertex, &stops[i - 1].vertex) > longest_step)
            mesh_end_line(lines, detail_level(style.owner));
        Vertex mean;
        i += mean_stop(stops + i, clusters.count - i, &mean);
        mesh_line_to(lines, mean);
    }
    mesh_end_line(lines, detail_level(style.owner));
    free(stops);
}
