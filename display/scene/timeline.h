/* When things happen in an event: how its clusters spread in time, and its collisions. */
#ifndef DISPLAY_TIMELINE_H
#define DISPLAY_TIMELINE_H

#include "display/scene/mesh.h"
#include "qa/explain/history_index.h"

enum { TIMELINE_BINS = 512 };

typedef struct {
    float time;
    uint32_t tracks;
} Collision;

typedef struct {
    double first, last; /* time bins of the first and last cluster, without T0 */
    double drift;       /* time bins that the full drift takes, which is the length of the window */
    uint32_t clusters[TIMELINE_BINS];
    Collision *collisions; /* those that were found; if there are none, those of the truth */
    uint32_t collision_count;
    uint32_t *collision_of; /* per track, then per particle; TPC_NONE if unknown */
} Timeline;

bool timeline_build(Timeline *timeline, const HistoryIndex *index);
void timeline_free(Timeline *timeline);

/* Collisions are numbered in any order. This gives the next (`step` 1) or previous one in time; at the end, itself. */
uint32_t timeline_step(const Timeline *timeline, uint32_t collision, int step);
uint32_t timeline_nearest(const Timeline *timeline, double time);
/* The time of the collision with most tracks. */
double timeline_highlight(const Timeline *timeline);
/* The times around the window at `time` that hold about so many clusters after thinning; at least the window. */
Coverage timeline_coverage(const Timeline *timeline, double time, int thinning, uint64_t clusters);
/* The times that the window at `time` shows. */
Coverage timeline_window(const Timeline *timeline, double time);

#endif
