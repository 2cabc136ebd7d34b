/* The searches for partners note nothing about those that they pass over. So the stages' own functions and kernels are
 * run again here, on the host, for two ends alone and with any settings. */
#ifndef TPC_HISTORY_HEARING_H
#define TPC_HISTORY_HEARING_H

#include "history/decisions.h"

enum { MOST_OBJECTIONS = 4 };

typedef struct {
    TpcCause objections[MOST_OBJECTIONS]; /* the first cut that fails, of each step that can be taken */
    int count;
    bool is_candidate;    /* only the comparison in full may have failed */
    int32_t seeker;       /* then the end whose search finds the other */
    float mismatch, cost; /* and the values by which the shortlist and the bids go */
} Hearing;

/* The outer end of a sector track, and the inner end of another. */
Hearing hear_merger(const TpcDecisions *decisions, const Context *ctx, EndPair ends);
/* Like ends of two legs. */
Hearing hear_loopers(const TpcDecisions *decisions, const Context *ctx, EndPair ends);

/* Where each end of the legs turns, as far as any settings would let it. NULL after a failure. */
const Turn *describe_farthest_turns(Run *run, const TpcDecisions *decisions, int32_t legs);
/* False for two of these turns that no search brings together. */
bool might_meet(const TpcDecisions *decisions, const Context *ctx, EndPair ends);

/* The objection to parts of a looper that are a whole turn apart in z, and so have nothing to meet at. It has no stage
 * if they are nearer. */
TpcCause missing_leg(const Context *ctx, const StoredState *state, float height);

/* Tracks that bend more than this (c/GeV) can come back; ends closer than this (cm) in z may be of the same turn. */
static const float LOOPING_QPT = 2, SAME_TURN_HEIGHT = 3;

#endif
