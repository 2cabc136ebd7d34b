/* See timers.h. */
#include "backend/timers.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tpctrack_host.h"

static bool grow(Timers *timers) {
    const size_t capacity = timers->capacity + 256;
    Lap *laps = realloc(timers->laps, capacity * sizeof *laps);
    if (!laps) return false;
    timers->laps = laps;
    TpcKernelTime *totals = realloc(timers->totals, capacity * sizeof *totals);
    if (!totals) return false;
    timers->totals = totals;
    TpcStep *steps = realloc(timers->steps, capacity * sizeof *steps);
    if (!steps) return false;
    timers->steps = steps;
    for (; timers->capacity < capacity; timers->capacity++) {
        laps[timers->capacity].marker = timers->backend->create_marker(timers->state, MARKER_TIMER);
        if (!laps[timers->capacity].marker) return false;
    }
    return true;
}

double timers_cpu_ms(const Timers *timers) {
    struct timespec used = {0};
    if (timers->on_calling_thread) clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec * 1e3 + (double)used.tv_nsec / 1e6;
}

void timers_reset(Timers *timers) {
    timers->count = 0;
    memset(timers->last, 0, sizeof timers->last);
}

Fault timers_mark(Timers *timers, Queue queue, const char *stage, const char *name) {
    if (timers->count == timers->capacity && !grow(timers)) return "no more timers can be made";
    if (timers->count == 0) timers->origin_ms = tpc_clock_ms();
    Lap *lap = &timers->laps[timers->count++];
    lap->queue = queue;
    lap->stage = stage;
    lap->name = name;
    lap->cpu_ms = timers_cpu_ms(timers);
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
        if (i > 0) total->cpu_ms += lap->cpu_ms - lap[-1].cpu_ms;
    }
    return count;
}

int timers_list_steps(Timers *timers) {
    int count = 0;
    double reached_ms[QUEUE_COUNT] = {0};
    for (const Lap *lap = timers->laps; lap < timers->laps + timers->count; lap++) {
        const double end_ms = timers->origin_ms + timers->backend->elapsed_ms(timers->laps[0].marker, lap->marker);
        if (lap->name)
            timers->steps[count++] =
                (TpcStep){lap->name, lap->stage, lap->queue != QUEUE_MAIN, reached_ms[lap->queue], end_ms};
        reached_ms[lap->queue] = end_ms;
    }
    return count;
}

void timers_destroy(Timers *timers) {
    for (size_t i = 0; i < timers->capacity; i++) timers->backend->destroy_marker(timers->laps[i].marker);
    free(timers->laps);
    free(timers->totals);
    free(timers->steps);
}
