/* See loose_ends.h. It works in pads' centimetres and in drift, within the sector of the end. */
#include "qa/explain/loose_ends.h"

#include <math.h>
#include <stdlib.h>

/* The direction is taken over so many hits. */
enum { LEVER_HITS = 5 };
/* A cluster counts within this distance (cm) of the line, plus the second for each row since the last one found. */
static const float WINDOW = 0.35F, WINDOW_PER_ROW = 0.1F;

static double time_of(const HistoryIndex *index, uint32_t cluster) {
    return cluster_time(&index->event->tpc.clusters[cluster]);
}

static int by_time_then_number(const void *left, const void *right, void *index) {
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const double later = time_of(index, a) - time_of(index, b);
    return later != 0 ? (later > 0) - (later < 0) : (a > b) - (a < b);
}

uint32_t *clusters_by_time(const HistoryIndex *index) {
    const uint32_t count = event_clusters(index->event), *start = index->event->tpc.plane_start;
    uint32_t *order = calloc((size_t)count + 1, sizeof *order);
    for (uint32_t i = 0; order && i < count; i++) order[i] = i;
    for (int plane = 0; order && plane < TPC_PLANES; plane++)
        qsort_r(order + start[plane], start[plane + 1] - start[plane], sizeof *order, by_time_then_number,
                (void *)index);
    return order;
}

typedef struct {
    float x, y, drift; /* cm */
} Place;

static Place place_of(const HistoryIndex *index, int plane, const TpcCluster *cluster) {
    float position[3];
    tpc_cluster_position(&index->undistorted, plane, cluster, 0, position);
    return (Place){position[0], position[1], (float)cluster_time(cluster) * index->detector->drift_velocity};
}

static Place place_of_cluster(const HistoryIndex *index, uint32_t cluster) {
    return place_of(index, cluster_plane(index, cluster), &index->event->tpc.clusters[cluster]);
}

static uint32_t nearest_cluster(const HistoryIndex *index, const uint32_t *by_time, int plane, Place aim,
                                float window) {
    const float velocity = index->detector->drift_velocity;
    const uint32_t end = index->event->tpc.plane_start[plane + 1];
    uint32_t low = index->event->tpc.plane_start[plane], nearest = TPC_NONE;
    for (uint32_t high = end; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (time_of(index, by_time[middle]) * velocity < aim.drift - window)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < end && time_of(index, by_time[low]) * velocity < aim.drift + window; low++) {
        const Place place = place_of_cluster(index, by_time[low]);
        const float distance = hypotf(place.y - aim.y, place.drift - aim.drift);
        if (distance >= window) continue;
        window = distance;
        nearest = by_time[low];
    }
    return nearest;
}

/* The last hits on the track towards an end, that end first, as far as they are of one sector. Gives their number. */
static int last_hits(const HistoryIndex *index, uint32_t track, int end, uint32_t last[LEVER_HITS]) {
    const Numbers hits = hits_of(index->tracks, track);
    const uint8_t *states = index->tracks->hit_state + index->tracks->hit_offset[track];
    int count = 0;
    for (uint32_t i = 0; i < hits.count && count < LEVER_HITS; i++) {
        const uint32_t at = end ? hits.count - 1 - i : i;
        if (!(states[at] & TPC_HIT_ON_TRACK)) continue;
        if (count && cluster_plane(index, hits.items[at]) / TPC_ROWS != cluster_plane(index, last[0]) / TPC_ROWS) break;
        last[count++] = hits.items[at];
    }
    return count;
}

LooseEnd look_beyond(const HistoryIndex *index, const uint32_t *by_time, uint32_t track, int end) {
    uint32_t last[LEVER_HITS];
    if (last_hits(index, track, end, last) < LEVER_HITS) return (LooseEnd){0};
    const int plane = cluster_plane(index, last[0]), lever = plane - cluster_plane(index, last[LEVER_HITS - 1]);
    const int step = lever > 0 ? 1 : -1, farthest = plane % TPC_ROWS + step * ROWS_BEYOND_END;
    LooseEnd beyond = {.row = plane % TPC_ROWS};
    if (!lever || farthest < 0 || farthest >= TPC_ROWS) return beyond;
    const Place base = place_of_cluster(index, last[LEVER_HITS - 1]);
    Place tip = place_of_cluster(index, last[0]);
    for (int k = 1, found_at = 0; k <= ROWS_BEYOND_END; k++) {
        const float x = place_of(index, plane + step * k, &(TpcCluster){0}).x, on = (x - tip.x) / (tip.x - base.x);
        const Place aim = {x, tip.y + on * (tip.y - base.y), tip.drift + on * (tip.drift - base.drift)};
        const uint32_t cluster =
            nearest_cluster(index, by_time, plane + step * k, aim, WINDOW + WINDOW_PER_ROW * (float)(k - found_at));
        if (cluster == TPC_NONE) continue;
        beyond.clusters[beyond.count++] = cluster;
        tip = place_of_cluster(index, cluster);
        found_at = k;
    }
    return beyond;
}
