/* tpctrack explain: the history of one track or particle, as text or JSON. */
#include "qa/explain/explain.h"

#include <limits.h>
#include <stdlib.h>

#include "standalone/commands/setup.h"

enum { UNSET = -1 };

typedef struct {
    SetupOptions setup;
    int event, track, particle, find, limit, sector;
    const char *given, *against, *pt;
    bool primaries, json;
} ExplainOptions;

static const Option OPTIONS[] = {
    {"track", "N", OPTION_INTEGER, offsetof(ExplainOptions, track), "explain this track", 0, INT_MAX},
    {"particle", "N", OPTION_INTEGER, offsetof(ExplainOptions, particle), "explain this particle and all its tracks", 0,
     INT_MAX},
    {"find", LIST_NAMES, OPTION_CHOICE, offsetof(ExplainOptions, find),
     "list such particles with their causes; suspects, which need no truth; or what differs from --against", 0, 0},
    {"against", "FOLDER", OPTION_PATH, offsetof(ExplainOptions, against),
     "an earlier run of the same data, written with --tracks", 0, 0},
    {"limit", "N", OPTION_INTEGER, offsetof(ExplainOptions, limit), "the most to list (10)", 0, INT_MAX},
    {"pt", "MIN:MAX", OPTION_TEXT, offsetof(ExplainOptions, pt),
     "find only this pT in GeV/c; either end may be left out", 0, 0},
    {"primaries", NULL, OPTION_SWITCH, offsetof(ExplainOptions, primaries),
     "find only primaries, or tracks that pass within 3 cm of the beam line", 0, 0},
    {"sector", "N", OPTION_INTEGER, offsetof(ExplainOptions, sector), "find only what has a cluster in this sector", 0,
     TPC_SECTORS - 1},
    {"event", "N", OPTION_INTEGER, offsetof(ExplainOptions, event), "the event (the first)", 0, INT_MAX},
    {"given", "TRACKS.npz", OPTION_PATH, offsetof(ExplainOptions, given),
     "take these tracks as they are, without a history; or a folder of tracks.N.npz", 0, 0},
    {"json", NULL, OPTION_SWITCH, offsetof(ExplainOptions, json), "print JSON instead of text", 0, 0},
    {0}};

static bool read_filter(const ExplainOptions *options, ListFilter *filter, TpcError *error) {
    *filter = (ListFilter){0, INFINITY, options->sector == UNSET ? ANY_SECTOR : options->sector, options->primaries};
    if (!options->pt) return true;
    char *end = NULL;
    filter->min_pt = strtof(options->pt, &end);
    if (*end == ':' && *++end) filter->max_pt = strtof(end, &end);
    return (*options->pt && !*end && filter->min_pt >= 0 && filter->min_pt <= filter->max_pt) ||
           tpc_fail(error, TPC_BAD_INPUT, "--pt: '%.60s' is not a range such as 0.5:2, 0.5: or :2", options->pt);
}

static bool check_options(const ExplainOptions *options, TpcError *error) {
    if ((options->track != UNSET) + (options->particle != UNSET) + (options->find != UNSET) != 1)
        return tpc_fail(error, TPC_BAD_INPUT, "explain needs exactly one of --track, --particle and --find");
    if (options->find == UNSET && (options->pt || options->primaries || options->sector != UNSET))
        return tpc_fail(error, TPC_BAD_INPUT, "--pt, --primaries and --sector need --find");
    if (options->find != UNSET && (options->find >= LIST_CHANGED) != (options->against != NULL))
        return tpc_fail(error, TPC_BAD_INPUT, "--against and --find changed, worse or better need each other");
    return read_filter(options, &(ListFilter){0}, error);
}

static bool print_subject(const HistoryIndex *index, const Changes *changes, const ExplainOptions *options,
                          TpcError *error) {
    const Subject subject = {(uint32_t)options->track, (uint32_t)options->particle}; /* UNSET becomes TPC_NONE */
    Diagnosis diagnosis;
    if (!diagnosis_with_change(&diagnosis, index, changes, subject, error)) return false;
    if (!options->json) explain_diagnosis(stdout, index, &diagnosis);
    const bool ok = !options->json || explain_diagnosis_json(stdout, index, &diagnosis, error);
    diagnosis_free(&diagnosis);
    return ok;
}

static bool print_list(const HistoryIndex *index, const Changes *changes, const ExplainOptions *options,
                       TpcError *error) {
    ListFilter filter;
    Listing listing;
    if (!read_filter(options, &filter, error) ||
        !listing_open(&listing, index, changes, (ListKind)options->find, filter, error))
        return false;
    const bool ok =
        (options->json ? explain_listing_json : explain_listing)(stdout, &listing, (uint32_t)options->limit, error);
    listing_close(&listing);
    return ok;
}

static bool explain_result(const Setup *setup, const Event *event, const TpcResult *result,
                           const ExplainOptions *options, TpcError *error) {
    HistoryIndex index;
    if (!history_index_open(&index, &setup->scaled.detector, event, result, error)) return false;
    Changes changes = {0};
    const bool ok = (!options->against || changes_since_run(&changes, options->against, &index, error)) &&
                    (options->find == UNSET ? print_subject : print_list)(&index, &changes, options, error);
    changes_free(&changes);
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
    if (!check_options(options, error)) return error->status;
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
    .defaults =
        &(const ExplainOptions){
            .event = UNSET, .track = UNSET, .particle = UNSET, .find = UNSET, .limit = 10, .sector = UNSET},
    .run = explain};
