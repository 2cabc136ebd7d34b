/* The histogram of cluster times, and the list of collisions. */
#include "display/scene/timeline.h"

#include <math.h>
#include <stdlib.h>

/* In bins. The window reaches so far beyond the drift, for tracks whose time is guessed; and a true collision is a
 * found one if they are so close. */
enum { COLLISION_REACH = 24, SAME_COLLISION = 3 };

static double time_of(const HistoryIndex *index, uint32_t cluster) {
    return cluster_time(&index->event->tpc.clusters[cluster]) - index->detector->time_offset;
}

static int bin_of(const Timeline *timeline, double time) {
    const double bin = (time - timeline->first) / (timeline->last - timeline->first) * TIMELINE_BINS;
    return bin < 0 ? 0 : bin < TIMELINE_BINS ? (int)bin : TIMELINE_BINS - 1;
}

static void count_clusters(Timeline *timeline, const HistoryIndex *index) {
    const uint32_t count = event_clusters(index->event);
    timeline->first = count ? time_of(index, 0) : 0;
    timeline->last = timeline->first + timeline->drift;
    for (uint32_t cluster = 0; cluster < count; cluster++) {
        const double time = time_of(index, cluster);
        if (time < timeline->first) timeline->first = time;
        if (time > timeline->last) timeline->last = time;
    }
    for (uint32_t cluster = 0; cluster < count; cluster++)
        timeline->clusters[bin_of(timeline, time_of(index, cluster))]++;
}

static void take_true_collisions(Timeline *timeline, const HistoryIndex *index) {
    const Truth *truth = &index->event->truth;
    uint32_t *of_particle = timeline->collision_of + index->tracks->count;
    timeline->collision_count = truth->collision_count;
    for (uint32_t i = 0; i < truth->collision_count; i++) {
        const McCollision *collision = &truth->collisions[i];
        const uint64_t end = (uint64_t)collision->first + collision->count;
        for (uint32_t particle = collision->first; particle < end && particle < truth->particle_count; particle++) {
            of_particle[particle] = i;
            if (index->detector->continuous) timeline->collisions[i].time = truth->particles[particle].time0;
        }
    }
    for (uint32_t track = 0; track < index->tracks->count; track++)
        if (track_particle(index, track) != TPC_NONE)
            timeline->collision_of[track] = of_particle[track_particle(index, track)];
}

/* A particle goes with its track, or else with the collision that was found at its true time. */
static void take_found_collisions(Timeline *timeline, const HistoryIndex *index) {
    const TpcResult *result = index->result;
    const Truth *truth = &index->event->truth;
    uint32_t *of_particle = timeline->collision_of + index->tracks->count;
    timeline->collision_count = result->collision_count;
    for (uint32_t i = 0; i < result->collision_count; i++) timeline->collisions[i].time = result->collisions[i].time0;
    for (uint32_t track = 0; track < index->tracks->count; track++)
        if (index->tracks->collision[track] >= 0)
            timeline->collision_of[track] = (uint32_t)index->tracks->collision[track];
    for (uint32_t particle = 0; particle < index->particle_count; particle++) {
        const uint32_t track = index->match.particles[particle].best_track;
        if (track != TPC_NONE) of_particle[particle] = timeline->collision_of[track];
    }
    for (uint32_t i = 0; index->has_truth && truth->particles && i < truth->collision_count; i++) {
        const McCollision *collision = &truth->collisions[i];
        if (!collision->count) continue;
        const float time = index->detector->continuous ? truth->particles[collision->first].time0 : 0;
        const uint32_t nearest = timeline_nearest(timeline, time);
        if (fabsf(timeline->collisions[nearest].time - time) > SAME_COLLISION) continue;
        for (uint32_t k = 0; k < collision->count; k++)
            if (of_particle[collision->first + k] == TPC_NONE) of_particle[collision->first + k] = nearest;
    }
}

bool timeline_build(Timeline *timeline, const HistoryIndex *index) {
    const Truth *truth = &index->event->truth;
    const bool known = index->has_truth && truth->particles && truth->collision_count;
    const size_t owners = index->tracks->count + index->particle_count;
    *timeline = (Timeline){.drift = index->detector->drift_length / index->detector->drift_velocity};
    timeline->collision_of = calloc(owners + 1, sizeof *timeline->collision_of);
    timeline->collisions = calloc(1ULL + truth->collision_count + index->result->collision_count, sizeof(Collision));
    if (!timeline->collision_of || !timeline->collisions) return false;
    for (size_t i = 0; i < owners; i++) timeline->collision_of[i] = TPC_NONE;
    count_clusters(timeline, index);
    if (index->result->collision_count)
        take_found_collisions(timeline, index);
    else if (known)
        take_true_collisions(timeline, index);
    for (uint32_t track = 0; track < index->tracks->count; track++)
        if (timeline->collision_of[track] != TPC_NONE) timeline->collisions[timeline->collision_of[track]].tracks++;
    return true;
}

void timeline_free(Timeline *timeline) {
    free(timeline->collisions);
    free(timeline->collision_of);
    *timeline = (Timeline){0};
}

/* 1 if collision a comes after b, -1 if before. */
static int compare_collisions(const Timeline *timeline, uint32_t a, uint32_t b) {
    const float time_a = timeline->collisions[a].time, time_b = timeline->collisions[b].time;
    return time_a != time_b ? (time_a > time_b) - (time_a < time_b) : (a > b) - (a < b);
}

uint32_t timeline_step(const Timeline *timeline, uint32_t collision, int step) {
    uint32_t best = collision;
    for (uint32_t i = 0; i < timeline->collision_count; i++)
        if (compare_collisions(timeline, i, collision) == step &&
            (best == collision || compare_collisions(timeline, best, i) == step))
            best = i;
    return best;
}

uint32_t timeline_nearest(const Timeline *timeline, double time) {
    uint32_t best = 0;
    for (uint32_t i = 1; i < timeline->collision_count; i++)
        if (fabs(timeline->collisions[i].time - time) < fabs(timeline->collisions[best].time - time)) best = i;
    return best;
}

double timeline_highlight(const Timeline *timeline) {
    uint32_t best = 0;
    for (uint32_t i = 1; i < timeline->collision_count; i++)
        if (timeline->collisions[i].tracks > timeline->collisions[best].tracks) best = i;
    return timeline->collision_count ? timeline->collisions[best].time : timeline->first;
}

Coverage timeline_window(const Timeline *timeline, double time) {
    return (Coverage){ticks_of(time - COLLISION_REACH), ticks_of(time + timeline->drift + COLLISION_REACH), 0};
}

Coverage timeline_coverage(const Timeline *timeline, double time, int thinning, uint64_t clusters) {
    int first = bin_of(timeline, time - COLLISION_REACH),
        last = bin_of(timeline, time + timeline->drift + COLLISION_REACH);
    uint64_t held = 0;
    for (int bin = first; bin <= last; bin++) held += timeline->clusters[bin];
    while (held >> thinning <= clusters && (first > 0 || last < TIMELINE_BINS - 1)) {
        if (last < TIMELINE_BINS - 1) held += timeline->clusters[++last];
        if (first > 0) held += timeline->clusters[--first];
    }
    /* At the ends of the event it reaches as far as a window can. */
    const double width = (timeline->last - timeline->first) / TIMELINE_BINS, beyond = timeline->drift + COLLISION_REACH;
    return (Coverage){ticks_of(timeline->first + first * width - (first == 0 ? beyond : 0)) - 1,
                      ticks_of(timeline->first + (last + 1) * width + (last == TIMELINE_BINS - 1 ? beyond : 0)) + 1,
                      thinning};
}
