#include "standalone/run_loop/prefetch.h"

static void *read_event(void *argument) {
    HeadStart *head = argument;
    setup_limit_threads(&head->setup);
    setup_read(&head->setup, head->index, head->parts, &head->event, &head->error);
    return NULL;
}

void head_start_begin(HeadStart *head, const Setup *setup, int threads, int index, unsigned parts) {
    TpcError unused;
    *head = (HeadStart){.setup = *setup, .index = index, .parts = parts};
    head->setup.tracker =
        tpc_tracker_create(&(TpcTrackerOptions){.backend = TPC_BACKEND_CPU, .threads = threads}, &unused);
    head->running = head->setup.tracker && pthread_create(&head->thread, NULL, read_event, head) == 0;
}

bool head_start_take(HeadStart *head, int index, Event *event, TpcError *error) {
    if (!head->running || head->index != index) return false;
    pthread_join(head->thread, NULL);
    head->running = false;
    *event = head->event;
    *error = head->error;
    return true;
}

void head_start_end(HeadStart *head) {
    Event unused;
    TpcError error;
    if (head_start_take(head, head->index, &unused, &error)) event_free(&unused);
    tpc_tracker_destroy(head->setup.tracker);
}
