/* Runs the tracker as a test should: with the validators on, in memory full of nonsense, on every backend and with
 * both sets of CPU kernels. All must give the same bytes, and the result must be sound. */
#ifndef TESTS_SUPPORT_TRIAL_H
#define TESTS_SUPPORT_TRIAL_H

#include "run/chain.h"
#include "sim/toy/sim.h"
#include "tests/support/devices.h"

enum { WANT_ALL = TPC_WANT_CLUSTER_OWNERS | TPC_WANT_HISTORY };

typedef struct {
    const TpcEvent *event;
    TpcDetector detector;
    TpcSettings *settings;
    unsigned want;
    const TpcTracks *stored; /* of a refit */
} Trial;

extern Trial trial;

/* Starts afresh, with the default settings but for `validate`. */
void trial_begin(const TpcEvent *event, TpcDetector detector);
/* Likewise, on a generated event, which lasts until the next call. */
Event *trial_begin_generated(SimOptions options);
void trial_set(const char *name, double value);

/* A result of these three lasts through three more of them. */
typedef void (*TrialJob)(Job *job);
const TpcResult *trial_run(TrialJob job);
const TpcResult *trial_track(void);
const TpcResult *trial_refit(const TpcTracks *stored);

/* Tracks on one backend alone, and gives the hash of the tracks, or 0 on failure. */
uint64_t trial_hash_on(const Backend *backend, int threads, TpcError *error);

#endif
