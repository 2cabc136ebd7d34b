#include "standalone/run_loop/agreement.h"

#include <string.h>

#include "io/text/record.h"
#include "tpctrack_host.h"

bool agreement_add_run(Job *job, const TpcResult *result, const char *run, bool exact, TpcError *error) {
    const double start = tpc_clock_ms();
    const String earlier = string_format("%s", json_text_at(job->entry, "hash"));
    if (!record_fits(record_add_tracks(job->entry, &result->tracks), error)) return false;
    job->hashing_ms += tpc_clock_ms() - start;
    const char *hash = json_text_at(job->entry, "hash");
    return !exact || !*earlier.text || strcmp(hash, earlier.text) == 0 ||
           tpc_fail(error, TPC_NO_RESOURCE,
                    "the same input gave different tracks: the %s has the hash %s, and the run before it %s. A kernel "
                    "has a race, or the compiler or the hardware is at fault",
                    run, hash, earlier.text);
}
