/* The public face of the library: checks what callers hand in, and runs the chain on a device. */
#include "api/tracker.h"

#include "api/checks.h"
#include "api/environment.h"
#include "api/recycled.h"
#include "backend/choice.h"
#include "backend/lifecycle.h"
#include "context/settings_table.h"
#include "run/chain.h"
#include "tpctrack_host.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_THREADS = 1024 };

struct TpcTracker {
    TpcTrackerOptions options;
    Device *device;
    TpcResult result;
    SampleSizes most_samples; /* for a run that samples tracks, with its result */
    TrackSamples samples;
    TpcSettings *defaults;
    ScaledDetector scaled;
    TpcError passed_over; /* why `auto` did not take a GPU that is there */
};

const char *tpc_version(void) { return TPC_VERSION; }

const char *tpc_backend_name(TpcBackend backend) {
    static const char *const names[] = {"auto", "cpu", "cuda", "hip"};
    return (unsigned)backend <= TPC_BACKEND_HIP ? names[backend] : "unknown";
}

const Backend *tpc_find_backend(TpcBackend backend) {
    switch (backend) {
    case TPC_BACKEND_CPU: return tpc_cpu_backend();
#ifdef TPC_WITH_CUDA
    case TPC_BACKEND_CUDA: return tpc_cuda_backend();
#endif
#ifdef TPC_WITH_HIP
    case TPC_BACKEND_HIP: return tpc_hip_backend();
#endif
    default: return NULL;
    }
}

bool tpc_backend_built(TpcBackend backend) { return backend == TPC_BACKEND_AUTO || tpc_find_backend(backend); }

bool tpc_device_name(TpcBackend backend, int device, char *name, size_t size) {
    USE_DEFAULT_ENVIRONMENT;
    const Backend *found = tpc_find_backend(backend);
    return found && found->device_name(device, name, size);
}

bool tpc_driver_name(TpcBackend backend, char *name, size_t size) {
    const Backend *found = tpc_find_backend(backend);
    return found && found->driver_name && found->driver_name(name, size);
}

bool tpc_backend_barred(TpcBackend backend, TpcError *why) {
    USE_DEFAULT_ENVIRONMENT;
    const Backend *found = tpc_find_backend(backend);
    return found && found->is_barred && found->is_barred(why);
}

/* What the user's environment asks for. */
static unsigned debug_from_environment(void) {
    static const struct {
        const char *variable, *word;
        unsigned bit;
    } WISHES[] = {{"TPCTRACK_DEBUG", "garbage", TPC_DEBUG_GARBAGE},
                  {"TPCTRACK_DEBUG", "separate", TPC_DEBUG_SEPARATE},
                  {"TPCTRACK_DEBUG", "wait", TPC_DEBUG_WAIT},
                  {"TPCTRACK_DEBUG", "memory", TPC_DEBUG_LIST_BUFFERS},
                  {"TPCTRACK_DEBUG", "parts", TPC_DEBUG_SMALLEST_PARTS},
                  {"TPCTRACK_CPU", "baseline", TPC_DEBUG_BASELINE_CPU},
                  {"TPCTRACK_CPU", "avx2", TPC_DEBUG_NO_AVX512}};
    unsigned bits = 0;
    for (size_t i = 0; i < sizeof WISHES / sizeof *WISHES; i++) {
        const char *words = getenv(WISHES[i].variable);
        if (words && strstr(words, WISHES[i].word)) bits |= WISHES[i].bit;
    }
    return bits;
}

static bool decide_options(TpcTrackerOptions *options, TpcError *error) {
    if (options->threads < 0 || options->threads > MOST_THREADS)
        return tpc_fail(error, TPC_BAD_INPUT, "the number of threads must be from 1 to %d, or 0 for all cores, not %d",
                        MOST_THREADS, options->threads);
    if ((unsigned)options->backend > TPC_BACKEND_HIP)
        return tpc_fail(error, TPC_BAD_INPUT, "there is no backend %d", (int)options->backend);
    if (options->device < 0) return tpc_fail(error, TPC_BAD_INPUT, "there is no device %d", options->device);
    if (options->threads == 0) options->threads = tpc_cpu_cores();
    options->debug |= debug_from_environment();
    return true;
}

TpcTracker *tpc_tracker_create(const TpcTrackerOptions *options, TpcError *error) {
    USE_DEFAULT_ENVIRONMENT;
    TpcTracker *tracker = calloc(1, sizeof *tracker);
    if (tracker) tracker->defaults = tpc_settings_create();
    if (tracker && options) tracker->options = *options;
    if (!tracker || !tracker->defaults)
        tpc_fail(error, TPC_NO_RESOURCE, "out of memory for the tracker");
    else if (decide_options(&tracker->options, error))
        tracker->device = open_chosen_device(tpc_find_backend, &tracker->options, &tracker->passed_over, error);
    if (tracker && tracker->device) return tracker;
    tpc_tracker_destroy(tracker);
    return NULL;
}

void tpc_tracker_destroy(TpcTracker *tracker) {
    if (!tracker) return;
    USE_DEFAULT_ENVIRONMENT;
    device_destroy(tracker->device);
    tpc_settings_destroy(tracker->defaults);
    scaled_detector_free(&tracker->scaled);
    free(tracker);
}

const char *tpc_tracker_note(const TpcTracker *tracker) {
    return tracker && tracker->passed_over.status ? tracker->passed_over.message : NULL;
}

static bool is_given(const void *argument, const char *name, TpcError *error) {
    if (!argument) tpc_fail(error, TPC_BAD_INPUT, "the argument '%s' is NULL", name);
    return argument;
}

TpcTrackerOptions tpc_tracker_options(const TpcTracker *tracker) {
    return tracker ? tracker->options : (TpcTrackerOptions){0};
}

void *tpc_host_alloc(TpcTracker *tracker, size_t bytes, TpcError *error) {
    if (!is_given(tracker, "tracker", error)) return NULL;
    void *memory = device_allocate_host(tracker->device, bytes);
    if (!memory) tpc_fail(error, TPC_NO_RESOURCE, "out of host memory: %.1f MB are not available", (double)bytes / 1e6);
    return memory;
}

void tpc_host_free(TpcTracker *tracker, void *memory) {
    if (tracker && memory) device_free_host(tracker->device, memory);
}

typedef enum { TASK_CLUSTERS, TASK_TRACK, TASK_REFIT, TASK_SAMPLE } Task;

/* `stored` are the tracks of a refit. */
static const TpcResult *run_chain(TpcTracker *tracker, Task task, const TpcDetector *detector,
                                  const TpcSettings *settings, const TpcEvent *event, unsigned want,
                                  const TpcTracks *stored, TpcError *error) {
    if (!scale_detector(&tracker->scaled, detector, settings, error)) return NULL;
    const Request request = {&tracker->scaled.detector, settings, event, want, tracker->options.debug};
    do {
        Job job;
        begin_job(&job, tracker->device, &request, &tracker->result);
        switch (task) {
        case TASK_CLUSTERS: make_all_clusters(&job); break;
        case TASK_TRACK: track_event(&job); break;
        case TASK_REFIT: refit_event(&job, stored); break;
        case TASK_SAMPLE: tracker->samples = sample_event(&job, tracker->most_samples); break;
        }
        if (end_job(&job, error)) return &tracker->result;
    } while (device_make_room(tracker->device));
    return NULL;
}

static const TpcResult *run(TpcTracker *tracker, Task task, const TpcDetector *detector, const TpcSettings *settings,
                            const TpcEvent *event, unsigned want, const TpcTracks *tracks, TpcError *error) {
    USE_DEFAULT_ENVIRONMENT;
    if (!is_given(tracker, "tracker", error) || !is_given(detector, "detector", error) ||
        !is_given(event, "event", error) || !check_event(event, error) ||
        !check_detector(detector, event->input, error))
        return NULL;
    if (!settings) settings = tracker->defaults;
    if (task == TASK_TRACK && settings->trd && !check_trd_for_matching(&event->trd, error)) return NULL;
    if (task == TASK_REFIT && !(is_given(tracks, "tracks", error) && tpc_check_tracks(tracks, error))) return NULL;
    RunInput input;
    const bool secured = run_input_secure(&input, tracker->device, event, tracks, error);
    uint64_t no_hits = 0;
    if (!input.tracks.hit_offset) input.tracks.hit_offset = &no_hits;
    const TpcResult *result =
        secured ? run_chain(tracker, task, detector, settings, &input.event, want, &input.tracks, error) : NULL;
    run_input_free(&input);
    return result;
}

const TpcResult *tpc_track(TpcTracker *tracker, const TpcDetector *detector, const TpcSettings *settings,
                           const TpcEvent *event, unsigned want, TpcError *error) {
    return run(tracker, TASK_TRACK, detector, settings, event, want, NULL, error);
}

const TpcResult *tpc_find_clusters(TpcTracker *tracker, const TpcDetector *detector, const TpcSettings *settings,
                                   const TpcEvent *event, unsigned want, TpcError *error) {
    return run(tracker, TASK_CLUSTERS, detector, settings, event, want, NULL, error);
}

const TpcResult *tpc_refit(TpcTracker *tracker, const TpcDetector *detector, const TpcSettings *settings,
                           const TpcEvent *event, const TpcTracks *tracks, TpcError *error) {
    return run(tracker, TASK_REFIT, detector, settings, event, 0, tracks, error);
}

const Device *tracker_device(const TpcTracker *tracker) { return tracker->device; }

bool tracker_sample(TpcTracker *tracker, const TpcDetector *detector, const TpcSettings *settings,
                    const TpcEvent *event, SampleSizes most, TrackSamples *samples, TpcError *error) {
    tracker->most_samples = most;
    if (!run(tracker, TASK_SAMPLE, detector, settings, event, 0, NULL, error)) return false;
    *samples = tracker->samples;
    return true;
}
