#include "standalone/run_loop/prefetch.h"

static void *read_event(void *argument) {
    Prefetch *prefetch = argument;
    setup_limit_threads(&prefetch->setup);
    setup_read(&prefetch->setup, prefetch->index, prefetch->parts, &prefetch->event, &prefetch->error);
    return NULL;
}

void prefetch_begin(Prefetch *prefetch, const Setup *setup, int threads, int index, unsigned parts) {
    TpcError unused;
    *prefetch = (Prefetch){.setup = *setup, .index = index, .parts = parts};
    prefetch->setup.tracker =
        tpc_tracker_create(&(TpcTrackerOptions){.backend = TPC_BACKEND_CPU, .threads = threads}, &unused);
    prefetch->running = prefetch->setup.tracker && pthread_create(&prefetch->thread, NULL, read_event, prefetch) == 0;
}

bool prefetch_take(Prefetch *prefetch, int index, Event *event, TpcError *error) {
    if (!prefetch->running || prefetch->index != index) return false;
    pthread_join(prefetch->thread, NULL);
    prefetch->running = false;
    *event = prefetch->event;
    *error = prefetch->error;
    return true;
}

void prefetch_end(Prefetch *prefetch) {
    Event unused;
    TpcError error;
    if (prefetch_take(prefetch, prefetch->index, &unused, &error)) event_free(&unused);
    tpc_tracker_destroy(prefetch->setup.tracker);
}
