/* The records in which stages hand tracks to each other. */
#ifndef TPC_TRACK_RECORDS_H
#define TPC_TRACK_RECORDS_H

#include "track/sets/hit.h"

/* What a track has in one pad row. */
typedef struct __attribute__((aligned(8))) {
    int32_t hit; /* or NONE */
    int32_t info;
} RowHit;

/* RowHit.info. It names up to two more parts of the hit's crossing, and up to two runners-up, each by its distance from
 * `hit` in the sorted order. */
enum {
    ROW_HIT_SECTOR = 63,
    ROW_HIT_STEEP = 1 << 6,    /* at high inclination: it does not update the fit */
    ROW_HIT_MERGED = 1 << 7,   /* it looked to the search as if it held a second particle */
    ROW_HIT_REJECTED = 1 << 8, /* listed, but no longer on the track */
    ROW_HIT_LOST = 1 << 9,     /* a better track has it */
    ROW_HIT_VERDICT = 3 << 10, /* 0, or one of the three below */
    ROW_HIT_RUNNERS_UP = 0xff << 12,
    ROW_HIT_PARTS = -(1 << 20),
    ROW_HIT_OTHERS = 2 /* of each kind */
};
enum {
    VERDICT_DOUBTFUL = 1 << 10, /* of a search: it fits little better than a chance hit would */
    VERDICT_FITTED = 2 << 10,   /* it updated the last fit */
    VERDICT_OUTLIER = 3 << 10   /* the last fit rejected it */
};

/* These take an `info` in lanes or as a scalar. */
#define HAS_VERDICT(info, verdict) (((info)&ROW_HIT_VERDICT) == (verdict))
#define IS_ACCEPTED(info) ((((info)&ROW_HIT_REJECTED) == 0) & (((info)&ROW_HIT_VERDICT) != VERDICT_OUTLIER))

/* The hits of a track that a search has just found. The next kernel counts those that it keeps. */
enum { UNCOUNTED_HITS = INT32_MAX };

enum {
    TRACK_TIMED = 1,       /* its time0 was measured across the electrode, or is the trigger's */
    TRACK_RETRIED = 2,     /* the last fit was not content at its first attempt */
    TRACK_TIME_CHOSEN = 4, /* the stage collisions has set its time0 */
    /* The last fit broke, and left this state of the quick fit. The reference state goes with the inner one. */
    TRACK_QUICK_INNER = 8,
    TRACK_QUICK_OUTER = 16
};

/* A part of a particle's path on which the pad row only rises. It has one RowHit for each of its rows. */
typedef struct {
    int32_t row_hits; /* row r is at row_hits + r in the set's pool */
    int32_t first_row, last_row;
    int32_t hits;  /* rows with a hit; 0 for a track that was removed */
    int32_t time0; /* the collision's tick; a guess unless the flags say otherwise */
    int32_t flags;
    float score; /* log-likelihood ratio of its hits against chance */
} Track;

/* Tracks, with a pool for their rows. */
typedef struct {
    Track *at;
    RowHit *row_hits;
    int32_t count, capacity, rows_used, row_capacity;
} TrackSet;

/* A set that a kernel only reads. */
typedef struct {
    const Track *at;
    const RowHit *row_hits;
    int32_t count;
} TrackView;

/* The initialiser of a set's TrackView, on the host and in kernels. */
#define VIEW_OF(set)                                                                                                   \
    { (set).at, (set).row_hits, (set).count }

/* Tracks and the hits that they name: what every pass over tracks reads. */
typedef struct {
    HitIndex hits;
    TrackView tracks;
} TrackSource;

/* A set that a kernel adds tracks to, behind the `count` and `rows_used` that it has. */
typedef struct {
    TrackSet set;
    Counter *new_rows; /* that the kernel has asked for, whether or not they fitted */
} TrackWriter;

/* Aligned, since a GPU pays for each scattered store alike, whether of one word or of four. */
typedef struct __attribute__((aligned(16))) {
    float x, param[5], cov[15];
    int32_t sector;
} StoredState;

typedef struct {
    StoredState inner, outer; /* at the first and last fitted hit */
    StoredState reference;    /* the inner one moved to the reference x, where that works */
    float chi2;
    int32_t ndf;
    float mass; /* that the last fit assumed at the inner end */
} TrackFit;

/* A rough one of the quick fits is good for a track's time, but not for a search to go on from. */
typedef enum { USUAL_FIT, ROUGH_FIT } QuickFit;

/* A hit minus the smoothed track, and the standard deviations of that difference. */
typedef struct {
    float y, z, sigma_y, sigma_z;
} Residual;

/* In ADC counts per cm, of the total and of the peak charge. */
typedef struct {
    float total, peak;
    int32_t samples;
} Dedx;

/* The parts of a cluster's width^2 that do not come from its drift, and whose size primaries can teach. Its span
 * along the pads is not among them: theirs is so short that what they say of it is far off for a looper. */
enum { TRAIT_CHARGE, TRAIT_PADS, TRAIT_SPAN_Z, WIDTH_TRAITS };

/* Per leg: what goes with its time0. */
typedef struct {
    int32_t *collision; /* or NONE */
    float *error;       /* in bins: the r.m.s. of all possibilities */
    float *core_error;  /* for the covariance: unlikely other times count less */
} LegTimes;

/* What the TRD says of a leg. The rest counts only if it has a trigger. */
typedef struct {
    int32_t trigger, tracklets[TPC_TRD_LAYERS]; /* or NONE */
    int32_t time0;                              /* the trigger's tick, in continuous data */
    float chi2;
    StoredState outer; /* at the last tracklet */
} TrdMatch;

/* Tracks joined into paths: for each one the next and the previous one, or NONE. */
typedef struct {
    const int32_t *next, *previous;
} Paths;

/* Legs joined into the flights of particles. */
typedef struct {
    Paths paths;           /* in flight order */
    const int32_t *inward; /* per leg: 1 if the particle flew it towards the beam line */
} Flights;

#endif
