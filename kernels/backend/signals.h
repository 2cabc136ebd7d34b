/* The events by which one queue waits for another. They are kept from run to run, and know no time. */
#ifndef TPC_BACKEND_SIGNALS_H
#define TPC_BACKEND_SIGNALS_H

#include "backend/backend.h"

/* Set the first two members and zero the rest. */
typedef struct {
    const Backend *backend;
    void *state;
    void **events;
    size_t used, count;
} Signals;

/* Puts an event into a queue. It stands for that point until `used` is set to 0. */
Fault signals_raise(Signals *signals, Queue queue, void **event);
void signals_destroy(Signals *signals);

#endif
