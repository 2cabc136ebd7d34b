/* Times of collisions that another detector has measured: a CSV with the columns event and time0. */
#ifndef IO_TEXT_COLLISION_TIMES_H
#define IO_TEXT_COLLISION_TIMES_H

#include "tpctrack.h"

struct CsvNotes;

enum { FARTHEST_TIME0 = 1 << 19 /* twice the range of a cluster's time */ };

/* In order of event, then of time. All zero: none are given. */
typedef struct {
    int *event;
    float *time0;
    size_t count;
} CollisionTimes;

/* The rows may come in any order. After a failure there is nothing to free. */
bool collision_times_read(const char *path, CollisionTimes *times, struct CsvNotes *notes, TpcError *error);
void collision_times_free(CollisionTimes *times);

/* They point into `times`. */
TpcCollisionTimes collision_times_of(const CollisionTimes *times, int event);
uint64_t collision_times_hash(const CollisionTimes *times);

#endif
