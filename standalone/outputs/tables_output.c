/* run --tables */
#include "qa/explain/tables.h"
#include "standalone/outputs/run_output.h"

static bool add_event(void *state, const TrackedEvent *tracked, TpcError *error) {
    (void)state;
    HistoryIndex index;
    if (!history_index_open_matches(&index, &tracked->setup->scaled.detector, tracked->event, tracked->result, error))
        return false;
    const bool ok = tables_write(&index, tracked->folder, error);
    history_index_close(&index);
    return ok;
}

const RunOutput tables_output = {.read = READ_TRUTH, .want = TABLES_WANT, .add_event = add_event};
