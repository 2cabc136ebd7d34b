#include "standalone/run_loop/two_trackers.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "tpctrack_host.h"

typedef struct {
    Setup setup;
    const Event *event;
    int runs;
    double delay_ms;
    TpcError error;
} Lane;

static void *repeat(void *argument) {
    Lane *lane = argument;
    const Setup *setup = &lane->setup;
    usleep((useconds_t)(1000 * lane->delay_ms));
    for (int run = 0; run < lane->runs; run++)
        if (!tpc_track(setup->tracker, &setup->data.detector, setup->settings, &lane->event->tpc, 0, &lane->error))
            break;
    return NULL;
}

static bool run_both(Lane lanes[2], int runs, TpcError *error) {
    lanes[0].runs = runs;
    lanes[1].runs = runs;
    pthread_t second;
    const int fault = pthread_create(&second, NULL, repeat, &lanes[1]);
    if (fault) return tpc_fail(error, TPC_NO_RESOURCE, "cannot start a thread: %s", strerror(fault));
    repeat(&lanes[0]);
    pthread_join(second, NULL);
    const TpcError *failure = &lanes[!lanes[0].error.status].error;
    return !failure->status || tpc_fail(error, failure->status, "%s", failure->message);
}

bool two_trackers_time(const Setup *setup, const Event *event, int runs, double *period_ms, TpcError *error) {
    Lane lanes[2] = {{.setup = *setup, .event = event}, {.setup = *setup, .event = event}};
    const TpcTrackerOptions options = tpc_tracker_options(setup->tracker);
    lanes[1].setup.tracker = tpc_tracker_create(&options, error);
    /* A tracker's first run finds out what memory it needs, and its second takes that. */
    bool ok = lanes[1].setup.tracker && run_both(lanes, 2, error);
    /* The second lane starts half a run late. In step, both would upload at once and then compute at once. */
    const TpcResult *alone =
        ok ? tpc_track(setup->tracker, &setup->data.detector, setup->settings, &event->tpc, 0, error) : NULL;
    ok = alone;
    if (ok) lanes[1].delay_ms = alone->wall_ms / 2;
    const double start = tpc_clock_ms();
    ok = ok && run_both(lanes, runs, error);
    *period_ms = (tpc_clock_ms() - start) / (2 * runs);
    tpc_tracker_destroy(lanes[1].setup.tracker);
    return ok;
}
