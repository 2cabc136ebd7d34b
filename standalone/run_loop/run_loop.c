#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/input.h"
#include "io/npz/track_file.h"
#include "io/text/record.h"
#include "standalone/commands/run.h"
#include "standalone/outputs/times.h"
#include "standalone/run_loop/agreement.h"
#include "standalone/run_loop/checkpoint.h"
#include "standalone/run_loop/pipeline.h"
#include "tpctrack_host.h"

typedef struct {
    const RunPlan *plan;
    const RunOptions *options;
    int warmup;
    bool overlap;
    TpcSettings *compressing; /* with --via-compressed: those of the pass that makes the block */
    json_t *record;
    Outputs outputs;
    Checkpoint checkpoint;          /* of a shard */
    int *events, event_count, done; /* those that this process has to track */
} Loop;

/* ---- one event ---- */

/* A cold run may as well record what the outputs need, and spare a second one. */
static unsigned timed_want(const Loop *loop) {
    return run_is_cold(loop->options) && !loop->options->given ? outputs_needs(&loop->options->outputs).want : 0;
}

static bool check_run(const Loop *loop, Job *job, const TpcResult *result, const char *run, TpcError *error) {
    return result && agreement_add_run(job, result, run, !loop->options->setup.rtc.fast_math, error);
}

static bool time_runs(const Loop *loop, const Setup *lane, const TpcTracks *stored, Job *job, TpcError *error) {
    for (int run = -loop->warmup; run < loop->options->runs; run++) {
        const double start = tpc_clock_ms();
        job->result =
            stored ? tpc_refit(lane->tracker, &lane->data.detector, lane->settings, &job->event.tpc, stored, error)
                   : setup_track(lane, &job->event, timed_want(loop), error);
        trace_run(loop->plan->trace, run < 0 ? "warm-up" : "run", job->index, start, job->result);
        if (!check_run(loop, job, job->result, run < 0 ? "warm-up run" : "timed run", error)) return false;
        if (run >= 0 && !record_fits(record_add_run(job->entry, job->result), error)) return false;
    }
    return true;
}

static bool refit_event(const Loop *loop, const Setup *lane, Job *job, TpcError *error) {
    TpcTracks stored;
    if (!setup_find_clusters(lane, &job->event, error) ||
        !track_file_read(loop->options->refit, &job->event, &stored, error))
        return false;
    const bool ok = time_runs(loop, lane, &stored, job, error);
    track_file_free(&stored);
    return ok;
}

static bool take_given(const Loop *loop, const Setup *lane, Job *job, TpcError *error) {
    job->result = job->given = setup_take_given(lane, &job->event, loop->options->given, error);
    return job->result &&
           record_fits(record_add_tracks(job->entry, &job->result->tracks) && record_add_run(job->entry, job->result),
                       error);
}

typedef struct {
    const Loop *loop;
    Job *job;
} RepeatedJob;

static bool check_repeated_run(void *context, const TpcResult *result, TpcError *error) {
    const RepeatedJob *repeated = context;
    return check_run(repeated->loop, repeated->job, result, "run on two trackers", error);
}

static bool time_pipeline(const Loop *loop, const Setup *lane, Job *job, TpcError *error) {
    const Repetition repetition = {lane, &job->event, loop->options->runs, &(RepeatedJob){loop, job},
                                   check_repeated_run};
    double period_ms;
    return pipeline_repeat(&repetition, &period_ms, error) &&
           record_fits(json_object_set_new(job->entry, "pipeline_ms", json_real(period_ms)) == 0, error);
}

static bool compress_event(const Loop *loop, const Setup *lane, Event *event, TpcError *error) {
    Setup online = *lane;
    online.settings = loop->compressing;
    const TpcResult *result = setup_track(&online, event, 0, error);
    if (!result) return false;
    print_reading_notes(event);
    print_notes(event, result);
    return event_replace_by_block(event, &result->compressed, error);
}

static bool track_event(void *context, const Setup *lane, Job *job, TpcError *error) {
    const Loop *loop = context;
    if (loop->options->via_compressed && !compress_event(loop, lane, &job->event, error)) return false;
    job->entry = record_event(&job->event);
    if (!record_fits(job->entry, error)) return false;
    if (loop->options->given) return take_given(loop, lane, job, error);
    if (loop->options->refit) return refit_event(loop, lane, job, error);
    if (loop->options->frame_time == FRAME_TIME_PIPELINE && !time_pipeline(loop, lane, job, error)) return false;
    if (!time_runs(loop, lane, NULL, job, error)) return false;
    const unsigned want = outputs_needs(&loop->options->outputs).want;
    if (!event_wants(&job->event, want & ~timed_want(loop))) return true;
    const double start = tpc_clock_ms();
    job->result = setup_track(lane, &job->event, want, error);
    trace_run(loop->plan->trace, "run for the outputs", job->index, start, job->result);
    return check_run(loop, job, job->result, "run for the outputs", error);
}

static void show_progress(const Loop *loop) {
    if (!isatty(STDERR_FILENO)) return;
    fputs("\r\033[K", stderr);
    if (loop->done < loop->event_count) fprintf(stderr, "tracking event %d of %d\r", loop->done + 1, loop->event_count);
}

static bool handle_failure(const Loop *loop, const Job *job, TpcError *error) {
    const bool bad_input = job->error.status == TPC_BAD_INPUT;
    const bool lacks_memory = !bad_input && strstr(job->error.message, "memory");
    if (!bad_input || !loop->options->continue_on_error)
        return tpc_fail(error, job->error.status, "event %d: %s%s", job->index, job->error.message,
                        lacks_memory && loop->overlap ? " (--pipeline off needs half the memory)" : "");
    fprintf(stderr, "tpctrack: event %d is left out: %s\n", job->index, job->error.message);
    json_t *failure = json_pack("{si so}", "index", job->index, "cause", json_text(job->error.message));
    return record_fits(json_array_append_new(json_object_get(loop->record, "failed"), failure) == 0, error);
}

static void note_failed_refits(const Job *job, const char *file) {
    const TpcTracks *tracks = &job->result->tracks;
    uint64_t failed = 0;
    for (uint64_t i = 0; i < tracks->count; i++) failed += (tracks->flags[i] & TPC_TRACK_REFIT_FAILED) != 0;
    if (failed)
        fprintf(stderr, "note: event %d: %" PRIu64 " of %" PRIu64 " tracks could not be refitted, and stay as stored\n",
                job->index, failed, tracks->count);
    if (2 * failed > tracks->count) fprintf(stderr, "note: %s may belong to another event or detector\n", file);
}

static bool store_event(Loop *loop, const Job *job, TpcError *error) {
    const RunPlan *plan = loop->plan;
    const TrackedEvent tracked = {plan->setup, &job->event,
                                  job->result, plan->staging ? plan->staging->path.text : NULL,
                                  plan->trace, run_stored_tracks(loop->options) != NULL};
    print_reading_notes(&job->event);
    if (loop->options->refit)
        note_failed_refits(job, loop->options->refit);
    else
        print_notes(&job->event, job->result);
    if (plan->shard) return checkpoint_save(&loop->checkpoint, &loop->options->outputs, tracked, job->entry, error);
    return record_fits(json_array_append(json_object_get(loop->record, "events"), job->entry) == 0, error) &&
           outputs_add_event(&loop->outputs, &tracked, error);
}

static bool deliver_event(void *context, const Job *job, TpcError *error) {
    Loop *loop = context;
    const bool ok = job->error.status ? handle_failure(loop, job, error) : store_event(loop, job, error);
    loop->done = ok ? loop->done + 1 : loop->event_count;
    show_progress(loop);
    return ok;
}

/* ---- all events ---- */

static Shard share_of(const RunPlan *plan) { return plan->shard ? *plan->shard : (Shard){.count = 1}; }

/* Overlap raises the rate but blurs each event's times, so it is left off where those are what is asked for. */
static bool choose_overlap(const Loop *loop) {
    const RunOptions *options = loop->options;
    const Shard share = share_of(loop->plan);
    if (loop->plan->count <= share.count) return false;
    if (options->pipeline != PIPELINE_AUTO) return options->pipeline == PIPELINE_ON;
    return tpc_tracker_options(loop->plan->setup->tracker).backend != TPC_BACKEND_CPU && run_is_cold(options) &&
           !options->setup.memory_limit && !options->frame_time;
}

static int planned_event(const RunPlan *plan, int place) {
    const DataSet *data = &plan->setup->data;
    return data->events[dataset_place(data, plan->first) + place];
}

static bool record_sources(const Loop *loop) {
    const DataSet *data = &loop->plan->setup->data;
    const char *given = loop->options->given;
    if (given && json_object_set_new(loop->record, "given", json_text(given)) != 0) return false;
    char folder[PATH_MAX];
    if (!loop->options->outputs.on[OUTPUT_tables] || data->kind == DATASET_CSV || !realpath(data->folder.text, folder))
        return true;
    return json_object_set_new(loop->record, RECORD_CALIBRATION_FOLDER, json_text(folder)) == 0;
}

static bool begin_record(Loop *loop, TpcError *error) {
    const RunPlan *plan = loop->plan;
    loop->record = record_create(&plan->setup->data, plan->setup->settings, plan->setup->tracker);
    json_t *more = json_pack("{si si si si sb sb sb sb so s[]}", "first", plan->first, "count",
                             planned_event(plan, plan->count - 1) + 1 - plan->first, "runs", loop->options->runs,
                             "warmup", loop->warmup, "pipeline", loop->overlap, "timed_with_history",
                             (timed_want(loop) & ~(unsigned)TPC_WANT_CLUSTERS) != 0, "refit",
                             loop->options->refit != NULL, "wide_labels", plan->setup->options.wide_labels, "outputs",
                             outputs_names(&loop->options->outputs), "failed");
    if (!record_fits(json_object_update_new(loop->record, more) == 0 && record_sources(loop), error)) return false;
    const int frame_time = loop->options->frame_time;
    if (frame_time &&
        !record_fits(json_object_set_new(loop->record, "frame_time", json_string(frame_time_name(frame_time))) == 0,
                     error))
        return false;
    if (!plan->shard) return true;
    json_t *shard = json_pack("{si si}", "index", plan->shard->index, "count", plan->shard->count);
    return record_fits(json_object_set_new(loop->record, "shard", shard) == 0, error);
}

static bool list_events(Loop *loop, TpcError *error) {
    const RunPlan *plan = loop->plan;
    const Shard share = share_of(plan);
    loop->events = allocate_array((uint64_t)plan->count, sizeof *loop->events, "the list of events", error);
    for (int i = share.index; loop->events && i < plan->count; i += share.count)
        loop->events[loop->event_count++] = planned_event(plan, i);
    return loop->events;
}

static void skip_finished_events(Loop *loop) {
    const int count = loop->event_count;
    loop->event_count = 0;
    for (int i = 0; i < count; i++)
        if (!checkpoint_has(&loop->checkpoint, loop->events[i])) loop->events[loop->event_count++] = loop->events[i];
    if (loop->event_count < count)
        fprintf(stderr, "note: resuming, with %d of %d events already finished\n", count - loop->event_count, count);
}

static double to_milliseconds(double seconds) { return round(seconds * 1e3) / 1e3; }

static bool track_events(Loop *loop, TpcError *error) {
    const RunPlan *plan = loop->plan;
    const Pipeline pipeline = {.setup = plan->setup,
                               .early = plan->early,
                               .trace = plan->trace,
                               .events = loop->events,
                               .count = loop->event_count,
                               .parts = run_parts(loop->options),
                               .overlap = loop->overlap,
                               .preload = loop->options->preload,
                               .context = loop,
                               .track = track_event,
                               .deliver = deliver_event};
    const double start_up = (tpc_clock_ms() - plan->start_ms) / 1e3;
    PipelineTimes times;
    show_progress(loop);
    if (!pipeline_run(&pipeline, &times, error)) return false;
    const double rate = times.events_per_second * (loop->warmup + loop->options->runs);
    json_t *more = json_pack("{sf s{sf sf sf}}", "events_per_second", to_milliseconds(rate), "seconds", "start",
                             to_milliseconds(start_up), "read", to_milliseconds(times.read_seconds), "total",
                             to_milliseconds((tpc_clock_ms() - plan->start_ms) / 1e3));
    return record_fits(json_object_update_new(loop->record, more) == 0, error);
}

static bool has_failed(const json_t *record, int event) {
    const json_t *failed = json_object_get(record, "failed");
    for (size_t i = 0; i < json_array_size(failed); i++)
        if (json_number_at(json_array_get(failed, i), "index") == event) return true;
    return false;
}

static bool gather_shard(const Loop *loop, TpcError *error) {
    const RunPlan *plan = loop->plan;
    for (int i = plan->shard->index; i < plan->count; i += plan->shard->count) {
        const int event = planned_event(plan, i);
        if (!has_failed(loop->record, event) && !checkpoint_load(&loop->checkpoint, &loop->outputs, event, error))
            return false;
    }
    return true;
}

static bool run_alone(Loop *loop, TpcError *error) {
    const RunOptions *options = loop->options;
    if (!outputs_create(&loop->outputs, &options->outputs, loop->plan->setup, error)) return false;
    loop->outputs.gives_up_singly = true;
    loop->outputs.input = run_stored_tracks(options) ? run_stored_tracks(options) : loop->plan->setup->data.path.text;
    return named_files_open(&loop->outputs.named, options->times_csv, options->histograms, error) &&
           track_events(loop, error) && outputs_publish(&loop->outputs, loop->record, loop->plan->staging, error);
}

static bool run_shard(Loop *loop, TpcError *error) {
    const RunPlan *plan = loop->plan;
    loop->checkpoint = (Checkpoint){.staging = plan->staging,
                                    .data = &plan->setup->data,
                                    .automatic = plan->shard->automatic,
                                    .record = loop->record};
    if (!checkpoint_begin(&loop->checkpoint, loop->events, loop->event_count, error)) return false;
    if (checkpoint_complete(&loop->checkpoint)) {
        printf("Shard %d/%d is already finished, in %s\n", plan->shard->index, plan->shard->count,
               plan->staging->target.text);
    } else {
        skip_finished_events(loop);
        if (!track_events(loop, error) || !outputs_create(&loop->outputs, &loop->options->outputs, NULL, error) ||
            !gather_shard(loop, error) || !outputs_publish(&loop->outputs, loop->record, plan->staging, error))
            return false;
    }
    checkpoint_remove(&loop->checkpoint);
    return true;
}

/* The block is made once, so the timed runs do not make another. */
static bool prepare_compression(Loop *loop, TpcError *error) {
    if (!loop->options->via_compressed) return true;
    loop->compressing = setup_settings(&loop->options->setup, error);
    return loop->compressing && tpc_settings_set(loop->compressing, "compress", "1", error) &&
           tpc_settings_set(loop->plan->setup->settings, "compress", "0", error);
}

bool run_loop(const RunPlan *plan, TpcError *error) {
    const RunOptions *options = plan->options;
    Loop loop = {
        .plan = plan, .options = options, .warmup = options->warmup == UNSET ? options->runs > 1 : options->warmup};
    loop.overlap = choose_overlap(&loop);
    const bool ok = prepare_compression(&loop, error) && begin_record(&loop, error) && list_events(&loop, error) &&
                    (plan->shard ? run_shard : run_alone)(&loop, error);
    outputs_destroy(&loop.outputs);
    json_decref(loop.record);
    tpc_settings_destroy(loop.compressing);
    free(loop.events);
    return ok;
}
