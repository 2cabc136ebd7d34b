/* tpctrack run: from the options to a plan. */
#include "standalone/commands/run.h"

#include <stdlib.h>

#include "io/text/config.h"
#include "standalone/outputs/times.h"
#include "tpctrack_host.h"

static const char DEFAULT_FOLDER[] = "out";

#define AT(field) offsetof(RunOptions, field)
static const Option EVENT_OPTIONS[] = {
    {"first", "N", OPTION_INTEGER, AT(first), "the first event (default: 0)", 0, ANY_NUMBER},
    {"count", "N", OPTION_INTEGER, AT(count), "at most this many events (default: all)", 1, ANY_NUMBER},
    {"shard", "I/N|auto", OPTION_TEXT, AT(shard),
     "track every Nth of those events, from the Ith on, and resume after a kill; auto takes I, N and the GPU from "
     "Slurm or MPI and writes to DIR/shard.I",
     0, 0},
    {"continue-on-error", NULL, OPTION_SWITCH, AT(continue_on_error),
     "leave out events that cannot be read, and exit with 2 at the end", 0, 0},
    {"refit", "TRACKS.npz", OPTION_PATH, AT(refit), "only fit these tracks of one event again, from their hits", 0, 0},
    {"given", "TRACKS.npz", OPTION_PATH, AT(given),
     "find and fit nothing, and take these tracks of one event as they are; or a folder with a tracks.N.npz for each",
     0, 0},
    {"via-compressed", NULL, OPTION_SWITCH, AT(via_compressed),
     "first track and compress each event, untimed, then track it from that block alone, as O2's asynchronous pass "
     "does",
     0, 0},
    {0}};

static const Option TIMING_OPTIONS[] = {
    {"runs", "N", OPTION_INTEGER, AT(runs), "timed runs of each event (default: 1)", 1, 100000},
    {"warmup", "N", OPTION_INTEGER, AT(warmup),
     "untimed runs before them (default: 1 if there are several runs, else 0)", 0, 100000},
    {"pipeline", "auto|off|on", OPTION_CHOICE, AT(pipeline),
     "overlap the reading, transfers and kernels of successive events, on two trackers; auto does so on a GPU for "
     "single runs",
     0, 0},
    {"frame-time", FRAME_TIME_NAMES, OPTION_CHOICE, AT(frame_time),
     "print this time per event, scaled to a real time frame, and the devices that 50 kHz Pb-Pb would take; pipeline "
     "is the rate of two trackers on the same event",
     0, 0},
    {"kernels", NULL, OPTION_SWITCH, AT(kernels), "print every kernel with --qa too, and not only the stages", 0, 0},
    {"markdown", NULL, OPTION_SWITCH, AT(outputs.times.markdown), "print the table of times as Markdown", 0, 0},
    {"times-csv", "FILE", OPTION_PATH, AT(times_csv), "write the table of times as CSV", 0, 0},
    {"trace", "FILE.json", OPTION_PATH, AT(trace), "write a timeline of threads, kernels and transfers, for Perfetto",
     0, 0},
    {"preload", NULL, OPTION_SWITCH, AT(preload), "read all events into memory first", 0, 0},
    {"list-buffers", NULL, OPTION_SWITCH, AT(list_buffers), "list the tracker's buffers with their sizes, on stderr", 0,
     0},
    {0}};

static const Option FOLDER_OPTIONS[] = {
    {"output,o", "DIR", OPTION_PATH, AT(folder),
     "where files go; it always gets run.json (default: out, if another file is asked for)", 0, 0},
    {"histograms", "FILE", OPTION_PATH, AT(histograms), "--qa, with a copy of histograms.root under this name", 0, 0},
    {"print-settings", NULL, OPTION_SWITCH, AT(print_settings),
     "print the settings in force, as a config file; needs no data set", 0, 0},
    {0}};

static bool print_settings(const SetupOptions *options, TpcError *error) {
    TpcSettings *settings = setup_settings(options, error);
    if (!settings) return false;
    config_print(stdout, settings);
    tpc_settings_destroy(settings);
    return true;
}

static bool takes_one_track_file(const RunOptions *options) {
    return options->refit || (options->given && !path_is_folder(options->given));
}

static bool select_events(RunPlan *plan, TpcError *error) {
    const RunOptions *options = plan->options;
    const DataSet *data = &plan->setup->data;
    plan->first = options->first;
    if (plan->first == UNSET && takes_one_track_file(options) && data->event_count > 1) {
        plan->first = path_number(run_stored_tracks(options), NULL);
        if (plan->first < 0)
            return tpc_fail(error, TPC_BAD_INPUT, "say with --first N which event the tracks in %s belong to",
                            run_stored_tracks(options));
    }
    if (plan->first == UNSET) plan->first = data->events[0];
    if (!dataset_check_event(data, plan->first, error)) return false;
    const int wanted = takes_one_track_file(options) ? 1 : options->count;
    const int left = data->event_count - dataset_place(data, plan->first);
    plan->count = wanted == UNSET || wanted > left ? left : wanted;
    return true;
}

static bool track_and_trace(RunPlan plan, TpcError *error) {
    if (!plan.options->trace) return run_loop(&plan, error);
    Trace trace;
    plan.trace = &trace;
    return trace_open(&trace, plan.options->trace, plan.start_ms, error) &&
           trace_close(&trace, run_loop(&plan, error), error);
}

static bool track_and_show(RunPlan plan, Setup *setup, TpcError *error) {
    const RunOptions *options = plan.options;
    /* The display tracks by itself, so with no files to write it need not wait for all events. */
    const bool tracks_all = plan.staging || options->times_csv || options->trace || options->frame_time ||
                            !display_wanted(&options->display);
    if (tracks_all && run_is_cold(options) && !plan.shard)
        plan.early = pipeline_read_early(setup, options->setup.threads, plan.first, run_parts(options));
    SetupOptions tracking = options->setup;
    if (options->list_buffers) tracking.debug |= TPC_DEBUG_LIST_BUFFERS;
    if (tracking.device == UNSET)
        tracking.device = plan.shard ? shard_device(plan.shard, (TpcBackend)tracking.backend) : 0;
    const bool ok = setup_start_tracker(setup, &tracking, error) && (!tracks_all || track_and_trace(plan, error));
    pipeline_end_early_read(plan.early);
    return ok && show_event(setup, plan.first, options->given, &options->display, error);
}

static void note_idle_removal(const TpcSettings *settings) {
    if (tpc_settings_get(settings, tpc_setting_find("remove_clusters")) != 0 &&
        tpc_settings_get(settings, tpc_setting_find("compress")) == 0)
        fputs("note: remove_clusters removes nothing without --set compress=1\n", stderr);
}

static bool run_plan(RunPlan plan, const char *dataset, TpcError *error) {
    Setup setup;
    if (!setup_open_data(&setup, dataset, &plan.options->setup, error)) return false;
    if (!plan.options->via_compressed) note_idle_removal(setup.settings);
    plan.setup = &setup;
    const bool ok = select_events(&plan, error) && track_and_show(plan, &setup, error);
    setup_close(&setup);
    return ok;
}

static const char *output_folder(const RunOptions *options) {
    return options->folder ? options->folder : DEFAULT_FOLDER;
}

static bool run_into_folder(RunPlan plan, const char *dataset, TpcError *error) {
    String folder = string_format("%s", output_folder(plan.options));
    if (plan.shard && plan.shard->automatic)
        folder = path_join(folder.text, string_format("shard.%d", plan.shard->index).text);
    StagingFolder staging;
    if (!staging_folder_open(&staging, folder.text, error)) return false;
    plan.staging = &staging;
    const bool ok = run_plan(plan, dataset, error);
    staging_folder_close(&staging);
    return ok;
}

static bool check_refit(const RunOptions *options, TpcError *error) {
    if (!options->refit) return true;
    if (display_wanted(&options->display))
        return tpc_fail(error, TPC_BAD_INPUT, "--refit records no history for the display to show");
    if (options->shard || options->count > 1)
        return tpc_fail(error, TPC_BAD_INPUT,
                        "--refit takes the tracks of one event, so it goes with neither --shard nor --count");
    return !(outputs_needs(&options->outputs).want & ~(unsigned)TPC_WANT_CLUSTERS) ||
           tpc_fail(error, TPC_BAD_INPUT,
                    "--refit runs none of the stages that --qa, --tables, --debug-rows and --dump-stages look at; it "
                    "goes with "
                    "--tracks and --csv");
}

static bool check_given(const RunOptions *options, TpcError *error) {
    if (options->refit || options->via_compressed || options->shard)
        return tpc_fail(error, TPC_BAD_INPUT, "--given goes with none of --refit, --via-compressed and --shard");
    if (takes_one_track_file(options) && options->count > 1)
        return tpc_fail(error, TPC_BAD_INPUT,
                        "a track file is of one event; for more, give --given a folder of tracks.N.npz");
    if (!run_is_cold(options) || options->frame_time || options->times_csv)
        return tpc_fail(error, TPC_BAD_INPUT, "--given tracks nothing, so there is nothing to time");
    return !(options->outputs.on[OUTPUT_stages] || options->outputs.on[OUTPUT_debug]) ||
           tpc_fail(error, TPC_BAD_INPUT,
                    "--given runs none of the stages that --dump-stages and --debug-rows look at");
}

/* Tables and track files bear the names of results, so this run's would replace them or move them aside. */
static bool check_spared(const RunOptions *options, const char *input, TpcError *error) {
    const String folder = path_is_folder(input) ? string_format("%s", input) : path_parent(input);
    const bool is_result =
        path_is_folder(input) || path_number(input, "tracks") >= 0 || path_number(input, "clusters") >= 0;
    return !is_result || !path_is_same(folder.text, output_folder(options)) ||
           tpc_fail(error, TPC_BAD_INPUT,
                    "the results would go to the folder of %s, and displace what is there; name another with -o",
                    path_brief(input).text);
}

static bool check_via_compressed(const RunOptions *options, TpcError *error) {
    return !(options->refit || options->shard || display_wanted(&options->display)) ||
           tpc_fail(error, TPC_BAD_INPUT,
                    "--via-compressed does not go with --refit, --shard or the viewer; for those, write the blocks "
                    "with 'tpctrack convert --to compressed'");
}

static bool check_timing(const RunOptions *options, TpcError *error) {
    if (options->shard && (options->times_csv || options->histograms || options->trace))
        return tpc_fail(error, TPC_BAD_INPUT,
                        "--times-csv, --trace and --histograms name one file, so they do not go with --shard");
    return options->frame_time != FRAME_TIME_PIPELINE || !(options->refit || options->pipeline == PIPELINE_ON) ||
           tpc_fail(error, TPC_BAD_INPUT,
                    "--frame-time pipeline runs the whole chain on two trackers of its own, so it goes with neither "
                    "--refit nor --pipeline on");
}

static bool run_dataset(const RunOptions *options, const char *dataset, TpcError *error) {
    Shard shard;
    const RunPlan plan = {.options = options, .shard = options->shard ? &shard : NULL, .start_ms = tpc_clock_ms()};
    if (!check_refit(options, error) || (options->shard && !shard_parse(options->shard, &shard, error))) return false;
    if (options->setup.collision_times && run_stored_tracks(options))
        return tpc_fail(error, TPC_BAD_INPUT,
                        "--refit and --given keep the tracks' times, so neither goes with --collision-times");
    if (options->given && !check_given(options, error)) return false;
    if (options->via_compressed && !check_via_compressed(options, error)) return false;
    if (!check_timing(options, error) || !display_check(&options->display, error)) return false;
    if (options->shard && shard.automatic && !shard_join_array(&shard, output_folder(options), error)) return false;
    const bool writes = options->folder || options->shard || outputs_needs(&options->outputs).any;
    if (writes && options->given && !check_spared(options, options->given, error)) return false;
    if (writes && path_has_suffix(dataset, ".npz") && !check_spared(options, dataset, error)) return false;
    return writes ? run_into_folder(plan, dataset, error) : run_plan(plan, dataset, error);
}

static int run(const void *given, Words operands, TpcError *error) {
    RunOptions resolved = *(const RunOptions *)given;
    if (resolved.histograms) resolved.outputs.on[OUTPUT_qa] = true;
    resolved.outputs.times.stages_only = resolved.outputs.on[OUTPUT_qa] && !resolved.kernels;
    if (resolved.outputs.on[OUTPUT_samples]) resolved.outputs.on[OUTPUT_tables] = true;
    const RunOptions *options = &resolved;
    if (options->print_settings && !print_settings(&options->setup, error)) return (int)error->status;
    if (operands.count) return run_dataset(options, operands.items[0], error) ? 0 : (int)error->status;
    if (options->print_settings) return 0;
    tpc_fail(error, TPC_BAD_INPUT, "an argument is missing: tpctrack run DATASET");
    return TPC_BAD_INPUT;
}

const Command run_command = {
    .name = "run",
    .operands = "DATASET",
    .max_operands = 1,
    .summary = "track a data set, with a time for every kernel",
    .description = "Tracks a folder of O2 dumps, one event file, or a table of clusters, and prints the time of every "
                   "stage and kernel. Files appear in the output folder only when the whole run has succeeded.",
    .groups = {{"Output", FOLDER_OPTIONS, 0},
               {NULL, output_options, AT(outputs)},
               {"Events", EVENT_OPTIONS, 0},
               {"Tracking", setup_options, AT(setup)},
               {"Timing", TIMING_OPTIONS, 0},
               {"Display", display_options, AT(display)}},
    .options_size = sizeof(RunOptions),
    .defaults = &(const RunOptions){.setup.device = UNSET, .first = UNSET, .count = UNSET, .runs = 1, .warmup = UNSET},
    .run = run};
