/* run --qa */
#include <fnmatch.h>

#include "qa/qa.h"
#include "standalone/outputs/run_output.h"

static void *create(const Setup *setup, TpcError *error) {
    (void)setup;
    return qa_create(error);
}

static void trace_step(void *trace, const char *name, int event, double start_ms) {
    trace_work(trace, name, event, start_ms);
}

static bool add_event(void *state, const TrackedEvent *tracked, TpcError *error) {
    qa_observe(state, (QaObserver){trace_step, tracked->trace});
    const int threads = tpc_tracker_options(tracked->setup->tracker).threads;
    return qa_add_event(state, &tracked->setup->scaled.detector, tracked->event, tracked->result, threads,
                        tracked->folder, error);
}

static bool add_part(void *state, const char *part, TpcError *error) { return qa_add_folder(state, part, error); }

/* A track file tells nothing of the stages, of the collisions, of the hits' residuals, or of which clusters lie beside
 * a track or are useless. */
static void excuse_given_tracks(QaSums *sums) {
    static const char *const UNKNOWN[] = {"stages.*",
                                          "strict.collision?_*",
                                          "strict.*_collision",
                                          "tracks.cluster_res_*",
                                          "tracks.cluster_pull_*",
                                          "tracks.clusters_unattached",
                                          "tracks.clusters_useless"};
    for (QaFigure *figure = sums->figures; figure; figure = figure->next)
        for (size_t i = 0; i < sizeof UNKNOWN / sizeof *UNKNOWN; i++)
            if (fnmatch(UNKNOWN[i], qa_figure_key(figure).text, 0) == 0)
                figure->aim = QA_NOT_JUDGED("given tracks do not tell it");
}

static bool finish(void *state, const json_t *record, const char *folder, TpcError *error) {
    if (json_object_get(record, "given")) excuse_given_tracks(qa_sums(state));
    return qa_write(state, record, folder, error);
}

static String saved_sums(const char *folder) { return path_join(folder, "qa-sparse-sums.npz"); }

static bool save(void *state, const char *folder, TpcError *error) {
    return qa_sums_write_sparse(qa_sums(state), saved_sums(folder).text, error);
}

static bool add_saved(void *state, const char *folder, TpcError *error) {
    return qa_sums_add_sparse(qa_sums(state), saved_sums(folder).text, error);
}

static void print(const void *state) { qa_print(state, stdout); }

static void destroy(void *state) { qa_destroy(state); }

const RunOutput qa_output = {.read = READ_TRUTH,
                             .want = TPC_WANT_CLUSTERS | TPC_WANT_CLUSTER_OWNERS | TPC_WANT_STAGES | TPC_WANT_RESIDUALS,
                             .create = create,
                             .add_event = add_event,
                             .add_part = add_part,
                             .finish = finish,
                             .save = save,
                             .add_saved = add_saved,
                             .print = print,
                             .destroy = destroy};
