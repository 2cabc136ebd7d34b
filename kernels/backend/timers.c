/* See timers.h. */
#include "backend/timers.h"

#include <stdlib.h>
#include <string.h>

static bool grow(Timers *timers) {
    const size_t capacity = timers->capacity + 256;
    Lap *laps = realloc(timers->laps, capacity * sizeof *laps);
    if (!laps) return false;
    timers->laps = laps;
    TpcKernelTime *totals = realloc(timers->totals, capacity * sizeof *totals);
    if (!totals) return false;
    timers->totals = totals;
    for (; timers->capacity < capacity; timers->capacity++) {
        laps[timers->capacity].marker = timers->backend->create_marker(timers->state);
        if (!laps[timers->capacity].marker) return false;
    }
    return true;
}

void timers_reset(Timers *timers) {
    timers->count = 0;
    memset(timers->last, 0, sizeof timers->last);
}

void *timers_last(const Timers *timers, Queue queue) { return timers->last[queue]; }

Fault timers_mark(Timers *timers, Queue queue, const char *stage, const char *name) {
    if (timers->count == timers->capacity && !grow(timers)) return "no more timers can be made";
    Lap *lap = &timers->laps[timers->count++];
    lap->stage = stage;
    lap->name = name;
    lap->previous = timers->last[queue];
    timers->last[queue] = lap->marker;
    return timers->backend->mark(timers->state, queue, lap->marker);
}

int timers_sum(Timers *timers) {
    int count = 0;
    for (size_t i = 0; i < timers->count; i++) {
        const Lap *lap = &timers->laps[i];
        if (!lap->name) continue;
        TpcKernelTime *total = timers->totals, *end = total + count;
        while (total < end && (strcmp(total->name, lap->name) != 0 || strcmp(total->stage, lap->stage) != 0)) total++;
        if (total == end) timers->totals[count++] = (TpcKernelTime){.name = lap->name, .stage = lap->stage};
        total->launches++;
        total->ms += timers->backend->elapsed_ms(lap->previous, lap->marker);
    }
    return count;
}

void timers_destroy(Timers *timers) {
    for (size_t i = 0; i < timers->capacity; i++) timers->backend->destroy_marker(timers->laps[i].marker);
    free(timers->laps);
    free(timers->totals);
}
