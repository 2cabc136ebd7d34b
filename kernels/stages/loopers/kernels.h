/* The kernels that join the legs of loopers. */
#ifndef TPC_LOOPERS_KERNELS_H
#define TPC_LOOPERS_KERNELS_H

#include "track/order/kernels.h"
#include "track/pairing/kernels.h"
#include "track/time_key.h"

/* Where a leg, if continued, is farthest from or nearest to the beam line. */
typedef struct {
    float centre_x, centre_y, radius; /* the radius is signed like the curvature */
    float climb;                      /* |tan(lambda)| */
    float vagueness;                  /* relative error of the radius */
    float distance;                   /* along the circle, from the leg's end */
    int32_t time, leg_time;           /* here, and at the middle of the leg */
    int32_t group;                    /* only turns of one group can meet; NONE if the leg has no such turn */
} Turn;

/* A leg has its early turn, the one at higher z, at 2 * leg, and its late one after it. */
typedef struct {
    TrackView legs;
    const TrackFit *fits;
    Turn *turns;
} DescribeTurns;

typedef struct {
    const Turn *turns;
    SortPairs out;
} KeyTurns;

typedef struct {
    const Turn *turns;
    SortedKeys early;
    Shortlists out;
} FindNextLegs;

typedef struct {
    const Turn *turns;
    TpcMergePair *pairs;
} JudgeLegs;

#define LOOPERS_KERNELS(X)                                                                                             \
    X(describe_turns, LANES, DescribeTurns)                                                                            \
    X(key_turns, ITEM, KeyTurns)                                                                                       \
    X(find_next_legs, ITEM, FindNextLegs)                                                                              \
    X(judge_legs, ITEM, JudgeLegs)

#endif
