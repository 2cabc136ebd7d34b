/* The public face of the library: checks what callers hand in, and runs the chain on a device. */
#include "backend/lifecycle.h"
#include "chain.h"
#include "input.h"
#include "settings_table.h"
#include "stages/trd/trd.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_THREADS = 1024, MOST_PADS = 256 }; /* a hit has 14 bits for its pad * 64 */

struct TpcTracker {
    TpcTrackerOptions options;
    Device *device;
    TpcResult result;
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
    const Backend *found = tpc_find_backend(backend);
    return found && found->device_name(device, name, size);
}

bool tpc_driver_name(TpcBackend backend, char *name, size_t size) {
    const Backend *found = tpc_find_backend(backend);
    return found && found->driver_name && found->driver_name(name, size);
}

/* The first kind of GPU that the machine has, or else the CPU. */
static TpcBackend choose_backend(void) {
    char name[8];
    if (tpc_device_name(TPC_BACKEND_CUDA, 0, name, sizeof name)) return TPC_BACKEND_CUDA;
    if (tpc_device_name(TPC_BACKEND_HIP, 0, name, sizeof name)) return TPC_BACKEND_HIP;
    return TPC_BACKEND_CPU;
}

static bool decide_backend(TpcTrackerOptions *options, TpcError *error) {
    TpcRtcOptions *rtc = &options->rtc;
    rtc->enabled = rtc->enabled || rtc->fast_math || rtc->source || rtc->cache;
    if (rtc->enabled && options->backend == TPC_BACKEND_CPU)
        return tpc_fail(error, TPC_BAD_INPUT, "run-time compilation and fast math are for GPUs, not the cpu backend");
    if (options->backend == TPC_BACKEND_AUTO) options->backend = choose_backend();
    if (rtc->enabled && options->backend == TPC_BACKEND_CPU)
        return tpc_fail(error, TPC_NO_RESOURCE, "run-time compilation and fast math need a GPU, and none is found");
    if (options->backend == TPC_BACKEND_CPU) options->device = 0;
    return tpc_find_backend(options->backend) ||
           tpc_fail(error, TPC_NO_RESOURCE, "this build has no %s backend", tpc_backend_name(options->backend));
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
                  {"TPCTRACK_CPU", "baseline", TPC_DEBUG_BASELINE_CPU}};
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
    return decide_backend(options, error);
}

TpcTracker *tpc_tracker_create(const TpcTrackerOptions *options, TpcError *error) {
    TpcTracker *tracker = calloc(1, sizeof *tracker);
    if (!tracker) {
        tpc_fail(error, TPC_NO_RESOURCE, "out of memory for the tracker");
        return NULL;
    }
    if (options) tracker->options = *options;
    if (decide_options(&tracker->options, error))
        tracker->device = device_create(tpc_find_backend(tracker->options.backend), &tracker->options, error);
    if (tracker->device) return tracker;
    free(tracker);
    return NULL;
}

void tpc_tracker_destroy(TpcTracker *tracker) {
    if (tracker) device_destroy(tracker->device);
    free(tracker);
}

TpcTrackerOptions tpc_tracker_options(const TpcTracker *tracker) { return tracker->options; }

void *tpc_host_alloc(TpcTracker *tracker, size_t bytes, TpcError *error) {
    void *memory = device_allocate_host(tracker->device, bytes);
    if (!memory) tpc_fail(error, TPC_NO_RESOURCE, "out of host memory: %.1f MB are not available", (double)bytes / 1e6);
    return memory;
}

void tpc_host_free(TpcTracker *tracker, void *memory) {
    if (memory) device_free_host(tracker->device, memory);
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
#define CHECK_ARRAY(name, type, width)                                                                                 \
    if (count && !tracks->name) missing = #name;
    const char *missing = NULL;
    uint64_t count = tracks->count;
    CHECK_ARRAY(hit_offset, uint64_t, 1)
    TPC_TRACK_ARRAYS(CHECK_ARRAY)
    count = tracks->hit_count;
    TPC_HIT_ARRAYS(CHECK_ARRAY)
#undef CHECK_ARRAY
    return !missing || tpc_fail(error, TPC_BAD_INPUT, "the tracks to refit lack the array %s", missing);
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

typedef enum { JOB_CLUSTERS, JOB_TRACK, JOB_REFIT } Job;

/* `stored` are the tracks of a refit. */
static const TpcResult *run(TpcTracker *tracker, Job job, const TpcDetector *detector, const TpcSettings *settings,
                            const TpcEvent *event, unsigned want, const TpcTracks *stored, TpcError *error) {
    TpcResult *result = &tracker->result;
    do {
        *result = (TpcResult){0};
        device_begin_run(tracker->device, settings, event);
        if (job == JOB_CLUSTERS)
            chain_find_clusters(tracker->device, detector, settings, event, want, result);
        else if (job == JOB_REFIT)
            chain_refit(tracker->device, detector, settings, event, stored, result);
        else
            chain_track(tracker->device, detector, settings, event, want, result);
        if (device_end_run(tracker->device, result, error)) return result;
    } while (device_make_room(tracker->device));
    return NULL;
}

const TpcResult *tpc_track(TpcTracker *tracker, const TpcDetector *detector, const TpcSettings *settings,
                           const TpcEvent *event, unsigned want, TpcError *error) {
    if (!check_detector(detector, error) || !check_input(event, error)) return NULL;
    if (settings->trd && !trd_check(&event->trd, error)) return NULL;
    return run(tracker, JOB_TRACK, detector, settings, event, want, NULL, error);
}

const TpcResult *tpc_find_clusters(TpcTracker *tracker, const TpcDetector *detector, const TpcSettings *settings,
                                   const TpcEvent *event, unsigned want, TpcError *error) {
    if (!check_detector(detector, error) || !check_input(event, error)) return NULL;
    return run(tracker, JOB_CLUSTERS, detector, settings, event, want, NULL, error);
}

/* Points `tracks` at a copy of its arrays, which lies in the returned block; NULL if memory is short. */
static void *detach(TpcTracks *tracks) {
#define ADD_SIZE(name, type, width) size += count * (width) * sizeof(type) + sizeof(uint64_t);
#define MOVE_ARRAY(name, type, width)                                                                                  \
    size = count * (width) * sizeof(type);                                                                             \
    if (tracks->name) tracks->name = memcpy(next, tracks->name, size);                                                 \
    next += (size + sizeof *next - 1) / sizeof *next;
#define EACH_ARRAY(X)                                                                                                  \
    count = tracks->count + 1;                                                                                         \
    X(hit_offset, uint64_t, 1)                                                                                         \
    count = tracks->count;                                                                                             \
    TPC_TRACK_ARRAYS(X)                                                                                                \
    count = tracks->hit_count;                                                                                         \
    TPC_HIT_ARRAYS(X)
    size_t size = 0, count;
    EACH_ARRAY(ADD_SIZE)
    uint64_t *block = malloc(size), *next = block;
    if (!block) return NULL;
    EACH_ARRAY(MOVE_ARRAY)
    (void)next;
    return block;
}

const TpcResult *tpc_refit(TpcTracker *tracker, const TpcDetector *detector, const TpcSettings *settings,
                           const TpcEvent *event, const TpcTracks *tracks, TpcError *error) {
    if (!check_detector(detector, error) || !check_input(event, error) || !check_tracks(tracks, error)) return NULL;
    uint64_t no_hits = 0;
    TpcTracks stored = *tracks;
    if (!stored.hit_offset) stored.hit_offset = &no_hits;
    /* The tracker's own last result would be overwritten by the run that reads it. */
    void *copy = NULL;
    if (stored.hit_offset == tracker->result.tracks.hit_offset) {
        copy = detach(&stored);
        if (!copy) {
            tpc_fail(error, TPC_NO_RESOURCE, "out of memory for a copy of the tracks to refit");
            return NULL;
        }
    }
    const TpcResult *result = run(tracker, JOB_REFIT, detector, settings, event, 0, &stored, error);
    free(copy);
    return result;
}
