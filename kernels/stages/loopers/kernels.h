/* The kernels that join legs. */
#ifndef TPC_LOOPERS_KERNELS_H
#define TPC_LOOPERS_KERNELS_H

#include "track/order/kernels.h"
#include "track/pairing/kernels.h"
#include "track/sets/time_key.h"

/* Leg i has the turn 2 i before its inner end, and 2 i + 1 beyond its outer end. */
enum { INNER_TURN, OUTER_TURN, TURNS_PER_LEG };

/* What keeps a leg from having a turn. */
enum { TURN_UNSOUND, TURN_TOO_FAR_OUT, TURN_TOO_FAR_IN, TURN_TOO_FAR_ON, TURN_TOO_LOSSY };

/* Where a leg, if continued, is nearest to or farthest from the beam line. The state holds in a frame whose x axis is
 * the heading there, away from the leg, so its y is the distance from the beam line and its snp is 0. */
typedef struct {
    float azimuth;              /* of the heading */
    float y, tgl, qpt, cov[15]; /* the covariance is of all five parameters */
    float loss_shift[5];        /* of the parameters, if the particle lost energy on its way from the leg */
    float unseen;               /* the arc from the leg's end (cm) */
    int32_t time, end_time;     /* the ticks at which a cluster from here, and from the leg's end, arrives */
    int32_t group;              /* by kind, side and azimuth; NONE if the leg has no such turn */
    int32_t bar;                /* then why not, and the value that failed */
    float barred_value;
} Turn;

typedef struct {
    TrackView legs;
    const TrackFit *fits;
    Turn *turns;
} DescribeTurns;

typedef struct {
    const Turn *turns;
    SortPairs out;
} KeyTurns;

/* As little of a turn as rules out nearly every partner. The variances have all that the rough comparison allows for.
 */
typedef struct __attribute__((aligned(16))) {
    float tgl, qpt, tgl_variance, qpt_variance;
} TurnOutline;

typedef struct {
    const Turn *turns;
    SortedKeys sorted;
    TurnOutline *outlines; /* in that order */
} OutlineTurns;

typedef struct {
    const Turn *turns;
    const TurnOutline *outlines;
    SortedKeys sorted;
    Shortlists out;
} FindNextLegs;

/* Until name_legs, a pair's `first` and `second` are turns. */
typedef struct {
    const Turn *turns;
    TpcMergePair *pairs;
} JudgeLegs;

typedef struct {
    TpcMergePair *pairs;
} NameLegs;

typedef struct {
    Paths meetings; /* per turn: the one that it meets is its next or its previous */
    const Turn *turns;
    const TrackFit *fits;
    int32_t *next, *previous, *inward; /* per leg */
} OrderLegs;

#define LOOPERS_KERNELS(X)                                                                                             \
    X(describe_turns, LANES, DescribeTurns)                                                                            \
    X(key_turns, ITEM, KeyTurns)                                                                                       \
    X(outline_turns, ITEM, OutlineTurns)                                                                               \
    X(find_next_legs, TEAM, FindNextLegs)                                                                              \
    X(judge_legs, LANES, JudgeLegs)                                                                                    \
    X(name_legs, ITEM, NameLegs)                                                                                       \
    X(order_legs, ITEM, OrderLegs)

#endif
