#include "tests/support/trial.h"

#include <stdlib.h>

#include "tests/support/helpers.h"
#include "tests/support/soundness.h"
#include "tpctrack_host.h"

Trial trial;

enum { KEPT_RESULTS = 4 };
static struct {
    Device *devices[KEPT_RESULTS];
    TpcResult results[KEPT_RESULTS];
    int runs;
    TrialJob job;
    uint64_t digest;
    Event generated;
} state;

void trial_begin(const TpcEvent *event, TpcDetector detector) {
    tpc_settings_destroy(trial.settings);
    trial = (Trial){.event = event, .detector = detector, .settings = tpc_settings_create(), .want = WANT_ALL};
    trial_set("validate", 1);
}

Event *trial_begin_generated(SimOptions options) {
    TpcError error;
    event_free(&state.generated);
    ASSERT_OK(sim_event(&options, 0, &state.generated, &error));
    trial_begin(&state.generated.tpc, sim_detector(&options));
    return &state.generated;
}

void trial_set(const char *name, double value) {
    TpcError error;
    char text[32];
    snprintf(text, sizeof text, "%.12g", value);
    ASSERT_OK(tpc_settings_set(trial.settings, name, text, &error));
}

static uint64_t digest_of(const TpcResult *result) {
    const TpcHistory *history = &result->history;
    const uint64_t clusters = trial.event->plane_start[TPC_PLANES];
    uint64_t hash = tpc_tracks_hash(&result->tracks);
#define ADD_TRACKS(tracks)                                                                                             \
    if ((tracks).count) hash = 31 * hash + tpc_tracks_hash(&(tracks))
#define ADD_ARRAY(array, count)                                                                                        \
    if (array) hash = tpc_hash_bytes(hash, array, (count) * sizeof *(array))
    ADD_TRACKS(history->seeds);
    ADD_TRACKS(history->sector_tracks);
    ADD_TRACKS(history->collected);
    if (result->compressed.size) hash = tpc_hash_bytes(hash, result->compressed.bytes, result->compressed.size);
    if (clusters == 0 || result->tracks.count == 0) return hash;
    ADD_ARRAY(result->cluster_track, clusters);
    ADD_ARRAY(result->cluster_class, clusters);
    ADD_ARRAY(result->cluster_fate, clusters);
    ADD_ARRAY(history->link, clusters);
    ADD_ARRAY(history->track_of, history->collected.count);
    ADD_ARRAY(history->hit_residual, 4 * result->tracks.hit_count);
    if (history->pair_count) ADD_ARRAY(history->pairs, history->pair_count);
    if (history->candidate_count) ADD_ARRAY(history->candidates, history->candidate_count);
    return hash;
}

/* Gives the device that holds the result, or NULL on failure. */
static Device *run_on(const Backend *backend, TpcTrackerOptions options, TrialJob job, TpcResult *result,
                      TpcError *error) {
    options.debug |= TPC_DEBUG_GARBAGE;
    Device *device = device_create(backend, &options, error);
    if (!device) return NULL;
    Job run;
    begin_job(&run, device, &(Request){&trial.detector, trial.settings, trial.event, trial.want, options.debug},
              result);
    job(&run);
    if (end_job(&run, error)) return device;
    device_destroy(device);
    return NULL;
}

static void assert_agrees(const Backend *backend, unsigned debug, const char *name) {
    TpcError error;
    TpcResult result;
    Device *device = run_on(backend, (TpcTrackerOptions){.threads = 1, .debug = debug}, state.job, &result, &error);
    ASSERT_OK(device);
    ck_assert_msg(digest_of(&result) == state.digest, "run %d gives other bytes on %s", state.runs, name);
    device_destroy(device);
}

static void assert_gpu_agrees(const Backend *backend) {
    if (!backend->is_host) assert_agrees(backend, TPC_DEBUG_SMALLEST_PARTS, "a GPU, or on the mock");
}

const TpcResult *trial_run(TrialJob job) {
    TpcError error;
    const int place = state.runs++ % KEPT_RESULTS;
    TpcResult *result = &state.results[place];
    if (state.devices[place]) device_destroy(state.devices[place]);
    state.devices[place] = run_on(tpc_cpu_backend(), (TpcTrackerOptions){.threads = 1}, job, result, &error);
    ASSERT_OK(state.devices[place]);
    assert_sound(result, trial.event);
    state.job = job, state.digest = digest_of(result);
    for_each_backend(assert_gpu_agrees);
    assert_agrees(tpc_cpu_backend(), TPC_DEBUG_BASELINE_CPU, "the baseline CPU");
    assert_agrees(tpc_cpu_backend(), TPC_DEBUG_NO_AVX512, "the CPU without AVX-512");
    return result;
}

static void refit(Job *job) { refit_event(job, trial.stored); }

const TpcResult *trial_track(void) { return trial_run(track_event); }

const TpcResult *trial_refit(const TpcTracks *stored) {
    trial.stored = stored;
    return trial_run(refit);
}

uint64_t trial_hash_on(const Backend *backend, int threads, TpcError *error) {
    TpcResult result;
    Device *device = run_on(backend, (TpcTrackerOptions){.threads = threads}, track_event, &result, error);
    if (!device) return 0;
    const uint64_t hash = tpc_tracks_hash(&result.tracks);
    device_destroy(device);
    return hash;
}
