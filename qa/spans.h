/* How QA shares its loops over clusters, hits and tracks among threads.
 *
 * What spans add together is whole numbers, and what has an order goes to a place of its own, so no result depends on
 * the number of threads. */
#ifndef QA_SPANS_H
#define QA_SPANS_H

#include "tpctrack.h"

typedef struct {
    uint64_t first, end;
} QaSpan;

/* False if memory is short. */
typedef bool QaWork(void *context, QaSpan span);

/* Cuts the numbers below `count` into a few spans for each thread, and returns when `work` has done all, with whether
 * all succeeded. Inside a parallel region, the threads of that region take them as they fall idle. */
bool qa_in_spans(int threads, uint64_t count, QaWork *work, void *context);

/* A tile is the same share of each row of one sector. Clusters mostly come in order of time, so a tile meets few
 * particles and tracks, and its labels fit a core's cache. Any other order only costs time. */
typedef struct {
    const uint32_t *plane_start;
    uint32_t per_sector, count;
} QaTiles;

QaTiles qa_tiles(const TpcEvent *event);

static inline int qa_tile_plane(const QaTiles *tiles, uint64_t tile, int row) {
    return (int)(tile / tiles->per_sector) * TPC_ROWS + row;
}

QaSpan qa_tile_clusters(const QaTiles *tiles, uint64_t tile, int row);
/* The tile that has a cluster, or the one before it. */
uint32_t qa_tile_near(const QaTiles *tiles, uint32_t cluster);

/* A span that goes through tiles counts for particles or tracks in slots of its own, at their number modulo this
 * power of two. It adds a slot to the shared counts only when another needs it, which spares most atomic operations. */
uint32_t qa_slot_count(uint64_t objects);

int qa_search_plane(const uint32_t *plane_start, uint32_t cluster);

/* The plane of a cluster. It is found at once if it is `near` or beside it, as that of a track's last hit often is. */
static inline int qa_plane_of(const TpcEvent *event, uint32_t cluster, int near) {
    const uint32_t *start = event->plane_start;
    const int plane = near + (cluster >= start[near + 1]) - (cluster < start[near]);
    return start[plane] <= cluster && cluster < start[plane + 1] ? plane : qa_search_plane(start, cluster);
}

#endif
