/* What lies beyond the end of a track, if one goes straight on. */
#ifndef QA_EXPLAIN_LOOSE_ENDS_H
#define QA_EXPLAIN_LOOSE_ENDS_H

#include "qa/explain/history_index.h"

enum { ROWS_BEYOND_END = 10 };

/* The event's clusters, within each plane in the order of time. The caller frees them; NULL if memory is short. */
uint32_t *clusters_by_time(const HistoryIndex *index);

typedef struct {
    int row;
    uint32_t clusters[ROWS_BEYOND_END]; /* the nearest of each row that has one close by */
    int count;
} LooseEnd;

/* `end` is 0 for the first hit and 1 for the last. An end near a wall has nothing beyond it. */
LooseEnd look_beyond(const HistoryIndex *index, const uint32_t *by_time, uint32_t track, int end);

#endif
