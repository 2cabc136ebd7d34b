/* The kernels that join legs. */
#ifndef TPC_LOOPERS_KERNELS_H
#define TPC_LOOPERS_KERNELS_H

#include "track/order/kernels.h"
#include "track/pairing/kernels.h"
#include "track/sets/time_key.h"

/* A new cut needs a name here, a line in cuts.h and its words in history/cut_words.c. */
typedef enum {
    /* What keeps an end from having a turn. */
    CUT_TURN_UNSOUND = NO_CUT + 1,
    CUT_TURN_FAR_OUT,
    CUT_TURN_FAR_IN,
    CUT_TURN_FAR_ON,
    CUT_TURN_LOSS,
    /* What keeps two turns apart. */
    CUT_TURNS_UNLIKE,
    /* What keeps the search from looking at a turn. */
    CUT_TURN_HEADINGS,
    CUT_TURN_HEIGHTS,
    CUT_TURN_BEYOND_ELECTRODE,
    CUT_TURN_OUTLINES,
    LOOPER_CUTS
} LooperCut;

/* Where a leg, if continued, is nearest to or farthest from the beam line. The state holds in a frame whose x axis is
 * the heading there, away from the leg, so its y is the distance from the beam line and its snp is 0. A turn has the
 * number of its end. */
typedef struct __attribute__((aligned(16))) {
    float azimuth;              /* of the heading */
    float y, tgl, qpt, cov[15]; /* the covariance is of all five parameters */
    float loss_shift[5];        /* of the parameters, if the particle lost energy on its way from the leg */
    float unseen;               /* the arc from the leg's end (cm) */
    int32_t time, end_time;     /* the ticks at which a cluster from here, and from the leg's end, arrives */
    int32_t group;              /* by kind, side and azimuth; NONE if the leg has no such turn */
    Cut bar;                    /* then why not */
} Turn;

typedef struct {
    TrackView legs;
    const TrackFit *fits;
    Turn *turns;
} DescribeTurns;

/* Turns near the beam line are counted in cells of 2^9 ticks, or 4 cm of drift. Each side has them for any tick. */
enum { BEAM_CELL_SHIFT = 9, BEAM_CELLS = 2 * ((HIT_TIME + 1) >> BEAM_CELL_SHIFT) };

typedef struct {
    const Turn *turns;
    SortPairs out;
    int32_t *beam_turns; /* per cell; starts with zeros */
} KeyTurns;

/* As little of a turn as rules out nearly every partner. The variances include all that is tolerated. */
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

typedef struct {
    const Turn *turns;
    const int32_t *beam_turns;
    const EndPair *ends;
    TpcMergePair *pairs;
} JudgeLegs;

typedef struct {
    const int32_t *met; /* per end: the one that it meets, or NONE */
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
    X(order_legs, ITEM, OrderLegs)

#endif
