/* Host copies of what the stages decided on, so that their rules can be put to any track again afterwards. */
#ifndef TPC_HISTORY_DECISIONS_H
#define TPC_HISTORY_DECISIONS_H

#include "stages/products.h"

struct TpcDecisions {
    Context context; /* it points to `geometry`, and has no distortion */
    Geometry geometry;
    const Track *sector_tracks, *legs; /* a leg is a collected track after the last fit */
    const TrackFit *end_fits, *leg_fits;
    const Turn *farthest_turns;               /* per end of a leg; see hearing.h */
    const int32_t *beam_turns;                /* see stages/loopers/beam_turns.h */
    const EndPair *merged_ends, *joined_ends; /* of the history's pairs: those of sector tracks, then those of legs */
    uint32_t merged_pairs;                    /* the number of the former */
    const TpcSeedReach *reaches;              /* per cluster that starts a seed */
    const Removal *removals;
};

TpcDecisions *begin_decisions(Run *run, const TpcSeedReach *reaches);
void record_decisions(Run *run, TpcHistory *history, Step step, const Products *made);

/* A cause with nothing but its stage and its words. */
TpcCause cause_in(const char *stage, const char *what);
/* Adds the cut that failed. `setting` is NULL for one that is built in. */
TpcCause cause_cut(TpcCause cause, const char *setting, const char *quantity, float value, float limit);
#define CUT_BY(ctx, cause, setting, quantity, value)                                                                   \
    cause_cut(cause, #setting, quantity, (float)(value), (float)SETTING(ctx, setting))
/* Of a pair that was judged with these settings, and is unreachable or cut. */
TpcCause cause_of_judgement(const Context *ctx, const TpcMergePair *pair);
TpcCause cause_of_outbidding(const char *stage, float cost, float rival_cost, uint32_t rival);

#endif
