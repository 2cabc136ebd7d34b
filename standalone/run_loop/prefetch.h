/* Reads the first event while the GPU starts. Memory cannot be pinned before that, so this event's upload is slower;
 * but pinning takes longer than the upload loses, and pays only when the memory is used again. */
#ifndef STANDALONE_RUN_LOOP_PREFETCH_H
#define STANDALONE_RUN_LOOP_PREFETCH_H

#include <pthread.h>

#include "standalone/commands/setup.h"

/* All zero: there is none. */
typedef struct {
    Setup setup; /* with a CPU tracker of its own, for its host memory */
    int index;
    unsigned parts;
    bool running;
    pthread_t thread;
    Event event;
    TpcError error;
} Prefetch;

/* `setup` needs no tracker. If this cannot begin, prefetch_take says so, and the event is read in the usual way. */
void prefetch_begin(Prefetch *prefetch, const Setup *setup, int threads, int index, unsigned parts);
/* Waits, and hands over the event or the reason why it cannot be read. False if this event was not prefetched. */
bool prefetch_take(Prefetch *prefetch, int index, Event *event, TpcError *error);
/* Call it after the event was freed. */
void prefetch_end(Prefetch *prefetch);

#endif
