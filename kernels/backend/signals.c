/* See signals.h. */
#include "backend/signals.h"

#include <stdlib.h>

static bool add_event(Signals *signals) {
    void **events = realloc(signals->events, (signals->count + 1) * sizeof *events);
    if (!events) return false;
    signals->events = events;
    events[signals->count] = signals->backend->create_marker(signals->state, MARKER_EVENT);
    if (!events[signals->count]) return false;
    signals->count++;
    return true;
}

Fault signals_raise(Signals *signals, Queue queue, void **event) {
    if (signals->used == signals->count && !add_event(signals)) return "no more events can be made";
    *event = signals->events[signals->used++];
    return signals->backend->mark(signals->state, queue, *event);
}

void signals_destroy(Signals *signals) {
    for (size_t i = 0; i < signals->count; i++) signals->backend->destroy_marker(signals->events[i]);
    free(signals->events);
}
