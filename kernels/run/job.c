/* See job.h. */
#include "run/job.h"

#include "backend/lifecycle.h"
#include "detector/shift_grid.h"
#include "history/debug_rows.h"
#include "run/chain.h"
#include "run/result.h"
#include "run/schedule.h"
#include "stages/refit/refit.h"
#include "stages/sample/sample.h"

#include <inttypes.h>
#include <string.h>

void begin_job(Job *job, Device *device, const Request *request, TpcResult *result) {
    *result = (TpcResult){0};
    *job =
        (Job){.request = *request, .recorder = {.want = request->want, .history = &result->history}, .result = result};
    const TpcDistortion *map = request->detector->distortion;
    if (map) require_shift_grid(map, device_threads(device));
    device_begin_run(device, request->settings, input_bytes(request->event));
    STAGE(&(Run){.device = device}, "prepare");
    run_begin(&job->run, device, request->detector, request->settings);
    add_note(&job->run,
             (TpcNote){.what = "splines of the distortion map with absurd values, which other rows replace if they can",
                       .count = map ? (uint64_t)map->wild_splines : 0});
    if (wants(job, TPC_WANT_DEBUG_ROWS)) begin_debug_rows(&job->run);
    begin_parts(job);
}

bool end_job(Job *job, TpcError *error) {
    const Run *run = &job->run;
    if (wants(job, TPC_WANT_DEBUG_ROWS)) end_debug_rows(&job->run, job->result);
    job->result->note_count = run->note_count;
    memcpy(job->result->notes, run->notes, sizeof run->notes);
    return device_end_run(run->device, job->result, error);
}

void make_all_clusters(Job *job) {
    while (next_part(job, &job->made.part)) make_clusters(&job->run, &job->input, job->made.part, &job->made.clusters);
    write_clusters(job);
    write_peaks(job);
}

void make_all_hits(Job *job) {
    while (next_part(job, &job->made.part)) make_hits(job);
}

static void check_stored_hits(Device *device, const TpcTracks *tracks, uint32_t clusters) {
    uint64_t hit = 0;
    while (hit < tracks->hit_count && tracks->hit_cluster[hit] < clusters) hit++;
    if (hit == tracks->hit_count) return;
    TpcError error;
    tpc_fail(&error, TPC_BAD_INPUT,
             "hit %" PRIu64 " names cluster %" PRIu32 ", but the event has only %" PRIu32
             ": are these tracks from another event?",
             hit, tracks->hit_cluster[hit], clusters);
    device_fail(device, error.status, error.message);
}

void refit_event(Job *job, const TpcTracks *stored) {
    Run *run = &job->run;
    make_all_hits(job);
    check_stored_hits(run->device, stored, job->result->cluster_count);
    TpcTracks *tracks = &job->result->tracks;
    *tracks = (TpcTracks){.count = stored->count, .hit_count = stored->hit_count};
    const Bundle bundle = take_bundle(run, ARRAYS_BUT_TRD, tracks);
    TPC_EACH_TRACK_ARRAY (array)
        if (array->presence != TPC_WITH_TRD)
            device_upload(run->device, tpc_array_values(tracks, array), tpc_array_values(stored, array),
                          tpc_array_bytes(stored, array));
    refit_stored_tracks(run, &job->made.prepared.hits, tracks);
    send_bundle(run, &bundle, tracks);
}

TrackSamples sample_event(Job *job, SampleSizes most) {
    const Products *made = &job->made;
    find_merged_tracks(job);
    fit_flights(job);
    return sample_tracks(&job->run, &made->prepared.hits, &made->legs.tracks, made->fitted.fits, most);
}
