/* run --entropy */
#include "qa/entropy.h"
#include "standalone/outputs/run_output.h"

static void *create(const Setup *setup, TpcError *error) {
    if (!setup || tpc_settings_get(setup->settings, tpc_setting_find("compress")) != 0) return entropy_create(error);
    tpc_fail(error, TPC_BAD_INPUT, "--entropy is that of the compressed clusters: add --set compress=1");
    return NULL;
}

/* Tracks that were given or refitted come without a block. */
static bool add_event(void *state, const TrackedEvent *tracked, TpcError *error) {
    const TpcResult *result = tracked->result;
    return result->compressed.size
               ? entropy_add_block(state, result->compressed.bytes, result->cluster_count, error)
               : tpc_fail(error, TPC_BAD_INPUT, "--entropy needs a run that tracks and compresses the clusters");
}

static String file_in(const char *folder) { return path_join(folder, "entropy.npz"); }

static bool add_part(void *state, const char *part, TpcError *error) {
    return entropy_add_file(state, file_in(part).text, error);
}

static bool save(void *state, const char *folder, TpcError *error) {
    return entropy_write(state, file_in(folder).text, error);
}

static bool finish(void *state, const json_t *record, const char *folder, TpcError *error) {
    (void)record;
    return save(state, folder, error);
}

static void print(const void *state) { entropy_print(state, stdout); }

static void destroy(void *state) { entropy_destroy(state); }

const RunOutput entropy_output = {.create = create,
                                  .add_event = add_event,
                                  .add_part = add_part,
                                  .finish = finish,
                                  .save = save,
                                  .add_saved = add_part,
                                  .print = print,
                                  .destroy = destroy};
