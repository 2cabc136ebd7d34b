/* The kernels that find collisions and give tracks their times. Times are in bins here, unless they are called ticks.
 */
#ifndef TPC_COLLISIONS_KERNELS_H
#define TPC_COLLISIONS_KERNELS_H

#include "track/order/kernels.h"
#include "track/sets/records.h"
#include "track/sets/time_key.h"

/* Of the vertices along the beam. */
INLINE float spread_in_bins(const Context *ctx) {
    return SETTING(ctx, vertex_spread) * ctx->ticks_per_cm / TICKS_PER_BIN;
}

/* What a leg says of its collision's time. Times count from the tick `origin`. */
typedef struct __attribute__((aligned(16))) {
    int32_t origin, side; /* the side of its inner end: 0 for A, 1 for C */
    /* The time that puts its closest approach to the beam line at z = 0, and the chance that this means nothing. */
    float pointing, pointing_variance, aimless;
    /* The times that keep it in the drift volume. */
    float earliest, latest;
    /* If it ends for no visible reason, it may have left through the end plate. Then the time is up to `last_step`
     * before the latest, with these odds against any other. */
    float last_step, exit_odds;
    /* The time at which it crosses the electrode there, or the trigger's. The variance is UNKNOWN_VARIANCE if there is
     * none. */
    float measured, measured_variance;
    /* The time for which diffusion gives its clusters their widths, their mean drift for that, and the
     * drift that each of their other parts amounts to. */
    float by_widths, widths_variance, drift, traits[WIDTH_TRAITS];
} TimeClues;
#define UNKNOWN_VARIANCE 1e8f

/* Corrects the clue from the widths for this detector: their drift is really
 * slope * drift + offset + by_trait . traits, and the variance is by_variance * its own + least_variance. */
typedef struct {
    float slope, offset, by_trait[WIDTH_TRAITS];
    float by_variance, least_variance;
} WidthScale;

/* A collision, as the tracks of each side see it. */
typedef struct {
    int32_t tick;
    float variance;
    float pointing[2], pointing_variance[2]; /* after `tick` */
    float size[2];                           /* the number of sharply pointing legs */
} Collision;

/* Legs that point sharply but belong to no collision that was found are counted in stray cells of 2^12 ticks. */
enum { STRAY_SHIFT = 12 };

typedef struct {
    const Collision *at;  /* in order of time */
    TpcCollision *listed; /* the same for the caller */
    int32_t count;
    /* Per bin and side, how many legs are to be expected from other collisions. The cells begin at `first_tick`. */
    const float *strays;
    int32_t first_tick, stray_cells;
    WidthScale widths;
} CollisionSet;

typedef struct {
    TrackSource source;
    QuickFit kind;
    const int32_t *order;
    Track *tracks; /* the source's */
    TrackFit *fits;
    TimeClues *clues;
} OutlineLegs;

/* ---- peaks: where the pointing times of one side pile up ---- */

/* The legs that point sharply are sorted by side and pointing time, and indexed by cells of half a bin. */
enum { CELL_SHIFT = 5, CELLS_PER_BIN = TICKS_PER_BIN >> CELL_SHIFT, POINTING_KEY_BITS = KEY_TIME_BITS + 2 };

typedef struct {
    TrackView legs;
    const TimeClues *clues;
    SortPairs out;
    int32_t *span; /* the highest key's tick, and minus the lowest one's, both plus SPAN_BIAS; starts with zeros */
} KeyByPointing;
enum { SPAN_BIAS = 1 << 27, LEGS_PER_TEAM = 256 };

typedef struct {
    SortedKeys sorted;
    int32_t first_tick, cells; /* of each side */
    int32_t *before;           /* per side, for each cell and one more: the place of its first leg */
} PointingIndex;

typedef struct {
    int32_t side, tick; /* of the pointing time */
    int32_t first, end; /* its legs, in the sorted order */
    float size, variance;
} Peak;

typedef struct {
    PointingIndex index;
    int32_t *peaks_before; /* per cell of both sides; the first kernel marks the peaks in it */
    Peak *peaks;
} FindPeaks;

/* A peak's profile is the log-likelihood of each collision time around its pointing time, in steps of a bin. */
enum { PROFILE_BINS = 128, PROFILE_MIDDLE = PROFILE_BINS / 2 };

typedef struct {
    const Peak *peaks;
    const int32_t *order;
    const TimeClues *clues;
    float *profiles;
} ProfilePeaks;

/* Takes an even sample of the legs that point sharply, and counts them in each stray cell. */
typedef struct {
    PointingIndex index;
    const TimeClues *clues;
    int32_t count;
    TimeClues *sample; /* a side of NONE stands for no leg */
} SampleClues;

typedef struct {
    PointingIndex index;
    float *counts;
} CountStrayCells;

/* ---- times ---- */

typedef struct {
    CollisionSet collisions;
    Flights flights;
    int32_t follows_flights; /* if not, each leg stands alone */
    const TimeClues *clues;
    Track *legs;
    TrackFit *fits;
    LegTimes times;
    int32_t *moved; /* per leg: by how many ticks */
} ChooseTimes;

typedef struct {
    TrackSource source;
    const int32_t *order, *moved;
    TrackFit *fits;
} FitMovedLegs;

#define COLLISIONS_KERNELS(X)                                                                                          \
    X(outline_legs, LANES, OutlineLegs)                                                                                \
    X(key_by_pointing, TEAM, KeyByPointing)                                                                            \
    X(index_pointing, ITEM, PointingIndex)                                                                             \
    X(mark_peaks, ITEM, FindPeaks)                                                                                     \
    X(describe_peaks, ITEM, FindPeaks)                                                                                 \
    X(profile_peaks, LANES, ProfilePeaks)                                                                              \
    X(sample_clues, ITEM, SampleClues)                                                                                 \
    X(count_stray_cells, ITEM, CountStrayCells)                                                                        \
    X(choose_times, LANES, ChooseTimes)                                                                                \
    X(fit_moved_legs, LANES, FitMovedLegs)

#endif
