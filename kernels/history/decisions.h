/* Host copies of what the stages decided on, so that their rules can be put to any track again afterwards. */
#ifndef TPC_CAUSES_DECISIONS_H
#define TPC_CAUSES_DECISIONS_H

#include "context/stage.h"
#include "stages/loopers/kernels.h"
#include "track/sets/removal.h"

struct TpcDecisions {
    Context context; /* it points to `geometry`, and has no distortion */
    Geometry geometry;
    const Track *pieces, *legs; /* a leg is a collected track after the last fit */
    const TrackFit *piece_fits, *leg_fits;
    const Turn *turns; /* NULL if legs are not joined */
    const Removal *removals;
};

/* Those of the history, begun at the first call. NULL unless the history is wanted, and after a failure. */
TpcDecisions *decisions_of(Run *run, TpcHistory *history);

const void *host_copy(Run *run, const void *buffer, uint64_t bytes);
#define HOST_COPY(run, pointer, count) host_copy(run, pointer, (uint64_t)(count) * sizeof *(pointer))

/* A cause with nothing but its stage and its words. */
TpcCause cause_in(const char *stage, const char *what);
/* Adds the cut that failed. `setting` is NULL for one that is built in. */
TpcCause cause_cut(TpcCause cause, const char *setting, const char *quantity, float value, float limit);
#define CUT_BY(ctx, cause, setting, quantity, value)                                                                   \
    cause_cut(cause, #setting, quantity, (float)(value), (float)SETTING(ctx, setting))

#endif
