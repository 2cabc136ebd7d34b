/* The public face of the library: checks what callers hand in, and runs the chain on a device. */
#include "api/tracker.h"

#include "api/environment.h"
#include "api/recycled.h"
#include "backend/choice.h"
#include "backend/lifecycle.h"
#include "context/settings_table.h"
#include "run/chain.h"
#include "run/input.h"
#include "stages/trd/trd.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_THREADS = 1024, MOST_PADS = 256 }; /* a hit has 14 bits for its pad * 64 */

struct TpcTracker {
    TpcTrackerOptions options;
    Device *device;
    TpcResult result;
    int32_t most_samples; /* for a run that samples tracks, with its result */
    TrackSamples samples;
    TpcSettings *defaults;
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
    } WISHES[] = {
        {"TPCTRACK_DEBUG", "garbage", TPC_DEBUG_GARBAGE},     {"TPCTRACK_DEBUG", "separate", TPC_DEBUG_SEPARATE},
        {"TPCTRACK_DEBUG", "wait", TPC_DEBUG_WAIT},           {"TPCTRACK_DEBUG", "memory", TPC_DEBUG_LIST_BUFFERS},
        {"TPCTRACK_CPU", "baseline", TPC_DEBUG_BASELINE_CPU}, {"TPCTRACK_CPU", "avx2", TPC_DEBUG_NO_AVX512}};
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

static bool within(float value, float low, float high) { return value >= low && value <= high; }

static bool check_detector(const TpcDetector *detector, TpcError *error) {
    const struct {
        const char *name;
        float value, low, high;
    } limits[] = {{"field in kG", detector->bz, -100, 100},
                  {"drift velocity in cm per time bin", detector->drift_velocity, 0.01F, 10},
                  {"time offset in time bins", detector->time_offset, -1e5F, 1e5F},
                  {"drift length in cm", detector->drift_length, 10, 1000}};
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        if (!within(limits[i].value, limits[i].low, limits[i].high))
            return tpc_fail(error, TPC_BAD_INPUT, "the %s is %g; it must be from %g to %g", limits[i].name,
                            limits[i].value, limits[i].low, limits[i].high);
    for (int i = 0; i < TPC_ROWS; i++) {
        const TpcRow *row = &detector->rows[i];
        if (!within(row->x, i ? detector->rows[i - 1].x + 0.01F : 1, 1000))
            return tpc_fail(error, TPC_BAD_INPUT, "pad row %d lies at x = %g cm; rows must go outward, up to 1000 cm",
                            i, row->x);
        if (!within(row->pad_width, 0.01F, 10) || !within(row->pad_height, 0.01F, 10) || row->pads < 1 ||
            row->pads > MOST_PADS)
            return tpc_fail(error, TPC_BAD_INPUT, "pad row %d cannot have %d pads of %g by %g cm", i, row->pads,
                            row->pad_width, row->pad_height);
    }
    return true;
}

static bool check_arrays(const TpcTracks *tracks, TpcError *error) {
    TPC_EACH_TRACK_ARRAY (array) {
        const uint64_t rows = array->per == TPC_PER_HIT ? tracks->hit_count : tracks->count;
        if (rows && array->presence != TPC_WITH_TRD && !tpc_array_values(tracks, array))
            return tpc_fail(error, TPC_BAD_INPUT, "the tracks to refit lack the array %s", array->name);
    }
    return true;
}

static bool check_tracks(const TpcTracks *tracks, TpcError *error) {
    if (tracks->count >= INT32_MAX || tracks->hit_count >= INT32_MAX)
        return tpc_fail(error, TPC_BAD_INPUT, "too many tracks or hits to refit: the limit is %d", INT32_MAX - 1);
    if (!check_arrays(tracks, error)) return false;
    const uint64_t *offset = tracks->hit_offset;
    if (offset ? offset[0] != 0 || offset[tracks->count] != tracks->hit_count : tracks->hit_count != 0)
        return tpc_fail(error, TPC_BAD_INPUT, "the tracks' hit offsets do not run from 0 to the number of hits");
    for (uint64_t i = 0; offset && i < tracks->count; i++)
        if (offset[i + 1] < offset[i])
            return tpc_fail(error, TPC_BAD_INPUT, "the hits of track %" PRIu64 " end before they start", i);
    return true;
}

typedef enum { JOB_CLUSTERS, JOB_TRACK, JOB_REFIT, JOB_SAMPLE } Job;

/* `stored` are the tracks of a refit. */
static const TpcResult *run_chain(TpcTracker *tracker, Job job, const TpcDetector *detector,
                                  const TpcSettings *settings, const TpcEvent *event, unsigned want,
                                  const TpcTracks *stored, TpcError *error) {
    TpcResult *result = &tracker->result;
    do {
        *result = (TpcResult){0};
        device_begin_run(tracker->device, settings, event);
        if (job == JOB_CLUSTERS)
            chain_find_clusters(tracker->device, detector, settings, event, want, result);
        else if (job == JOB_REFIT)
            chain_refit(tracker->device, detector, settings, event, stored, result);
        else if (job == JOB_SAMPLE)
            tracker->samples = chain_sample(tracker->device, detector, settings, event, tracker->most_samples, result);
        else
            chain_track(tracker->device, detector, settings, event, want, result);
        if (device_end_run(tracker->device, result, error)) return result;
    } while (device_make_room(tracker->device));
    return NULL;
}

static const TpcResult *run(TpcTracker *tracker, Job job, const TpcDetector *detector, const TpcSettings *settings,
                            const TpcEvent *event, unsigned want, const TpcTracks *tracks, TpcError *error) {
    USE_DEFAULT_ENVIRONMENT;
    if (!is_given(tracker, "tracker", error) || !is_given(detector, "detector", error) ||
        !is_given(event, "event", error) || !check_detector(detector, error) || !check_input(event, error))
        return NULL;
    if (!settings) settings = tracker->defaults;
    if (job == JOB_TRACK && settings->trd && !trd_check(&event->trd, error)) return NULL;
    if (job == JOB_REFIT && !(is_given(tracks, "tracks", error) && check_tracks(tracks, error))) return NULL;
    RunInput input;
    const bool secured = run_input_secure(&input, tracker->device, event, tracks, error);
    uint64_t no_hits = 0;
    if (!input.tracks.hit_offset) input.tracks.hit_offset = &no_hits;
    const TpcResult *result =
        secured ? run_chain(tracker, job, detector, settings, &input.event, want, &input.tracks, error) : NULL;
    run_input_free(&input);
    return result;
}

const TpcResult *tpc_track(TpcTracker *tracker, const TpcDetector *detector, const TpcSettings *settings,
                           const TpcEvent *event, unsigned want, TpcError *error) {
    return run(tracker, JOB_TRACK, detector, settings, event, want, NULL, error);
}

const TpcResult *tpc_find_clusters(TpcTracker *tracker, const TpcDetector *detector, const TpcSettings *settings,
                                   const TpcEvent *event, unsigned want, TpcError *error) {
    return run(tracker, JOB_CLUSTERS, detector, settings, event, want, NULL, error);
}

const TpcResult *tpc_refit(TpcTracker *tracker, const TpcDetector *detector, const TpcSettings *settings,
                           const TpcEvent *event, const TpcTracks *tracks, TpcError *error) {
    return run(tracker, JOB_REFIT, detector, settings, event, 0, tracks, error);
}

bool tracker_sample(TpcTracker *tracker, const TpcDetector *detector, const TpcSettings *settings,
                    const TpcEvent *event, int32_t most, TrackSamples *samples, TpcError *error) {
    tracker->most_samples = most;
    if (!run(tracker, JOB_SAMPLE, detector, settings, event, 0, NULL, error)) return false;
    *samples = tracker->samples;
    return true;
}
