/* tpctrack explain: the history of one track or particle, as text or JSON. */
#include "qa/explain/explain.h"

#include <limits.h>

#include "standalone/commands/setup.h"

enum { UNSET = -1 };

typedef struct {
    SetupOptions setup;
    int event, track, particle, find, limit;
    const char *given;
    bool json;
} ExplainOptions;

static const Option OPTIONS[] = {
    {"track", "N", OPTION_INTEGER, offsetof(ExplainOptions, track), "explain this track", 0, INT_MAX},
    {"particle", "N", OPTION_INTEGER, offsetof(ExplainOptions, particle), "explain this particle and all its tracks", 0,
     INT_MAX},
    {"find", "lost|split|mismerged", OPTION_CHOICE, offsetof(ExplainOptions, find),
     "list such particles by falling pT, each with the cause", 0, 0},
    {"limit", "N", OPTION_INTEGER, offsetof(ExplainOptions, limit), "the most particles to list (10)", 0, INT_MAX},
    {"event", "N", OPTION_INTEGER, offsetof(ExplainOptions, event), "the event (the first)", 0, INT_MAX},
    {"given", "TRACKS.npz", OPTION_PATH, offsetof(ExplainOptions, given),
     "take these tracks as they are, without a history; or a folder of tracks.N.npz", 0, 0},
    {"json", NULL, OPTION_SWITCH, offsetof(ExplainOptions, json), "print JSON instead of text", 0, 0},
    {0}};

static bool explain_result(const Setup *setup, const Event *event, const TpcResult *result,
                           const ExplainOptions *options, TpcError *error) {
    HistoryIndex index;
    if (!history_index_open(&index, &setup->data.detector, event, result, error)) return false;
    const Subject subject = {(uint32_t)options->track, (uint32_t)options->particle}; /* UNSET becomes TPC_NONE */
    const bool ok = options->find == UNSET
                        ? (options->json ? explain_subject_json : explain_subject)(stdout, &index, subject, error)
                        : (options->json ? explain_suspects_json : explain_suspects)(
                              stdout, &index, FAULT_LOST << options->find, options->limit, error);
    history_index_close(&index);
    return ok;
}

static bool explain_event(const Setup *setup, Event *event, const ExplainOptions *options, TpcError *error) {
    TpcResult *given = options->given ? setup_take_given(setup, event, options->given, error) : NULL;
    const TpcResult *result =
        options->given
            ? given
            : setup_track(setup, event, TPC_WANT_CLUSTER_OWNERS | TPC_WANT_HISTORY | TPC_WANT_CLUSTERS, error);
    if (result) print_notes(event, result);
    const bool ok = result && explain_result(setup, event, result, options, error);
    given_tracks_free(given);
    return ok;
}

/* Among several, a track file names its event. */
static int chosen_event(const ExplainOptions *options, const DataSet *data) {
    if (options->event != UNSET) return options->event;
    const bool named = options->given && !path_is_folder(options->given) && data->event_count > 1;
    const int number = named ? path_number(options->given, NULL) : UNSET;
    return number < 0 ? data->events[0] : number;
}

static int explain(const void *parsed, Words operands, TpcError *error) {
    const ExplainOptions *options = parsed;
    if ((options->track != UNSET) + (options->particle != UNSET) + (options->find != UNSET) != 1) {
        tpc_fail(error, TPC_BAD_INPUT, "explain needs exactly one of --track, --particle and --find");
        return error->status;
    }
    Setup setup;
    if (!setup_open(&setup, operands.items[0], &options->setup, error)) return error->status;
    Event event = {0};
    const bool ok = setup_read(&setup, chosen_event(options, &setup.data), READ_TRUTH | READ_TRD, &event, error) &&
                    explain_event(&setup, &event, options, error);
    event_free(&event);
    setup_close(&setup);
    return ok ? TPC_OK : (int)error->status;
}

const Command explain_command = {
    .name = "explain",
    .operands = "DATASET",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "print the history of one track or particle",
    .description = "Tracks one event, then prints the sector tracks behind a track, every merge that was considered "
                   "for them with the cut that decided, and each hit with its residuals.",
    .groups = {{"Subject", OPTIONS, 0}, {"Tracking", setup_options, offsetof(ExplainOptions, setup)}},
    .options_size = sizeof(ExplainOptions),
    .defaults = &(const ExplainOptions){.event = UNSET, .track = UNSET, .particle = UNSET, .find = UNSET, .limit = 10},
    .run = explain};
