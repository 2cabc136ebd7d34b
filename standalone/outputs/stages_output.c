/* run --dump-stages */
#include "qa/stages.h"
#include "standalone/outputs/run_output.h"

static bool add_event(void *state, const TrackedEvent *tracked, TpcError *error) {
    (void)state;
    const Event *event = tracked->event;
    return stages_write(stages_path(tracked->folder, event->index).text, &event->tpc, tracked->result, error);
}

const RunOutput stages_output = {.want = TPC_WANT_CLUSTERS | TPC_WANT_CLUSTER_OWNERS | TPC_WANT_HISTORY,
                                 .add_event = add_event};
