/* The records that kernels pass from stage to stage. A tick is 1/64 of a time bin, the clusters' own unit. */
#ifndef TPC_RECORDS_H
#define TPC_RECORDS_H

#include "math/prelude.h"

enum { NONE = -1, SECTORS_PER_SIDE = TPC_SECTORS / 2, TICKS_PER_BIN = 64, STEPS_PER_PAD = 64 };

/* Windows are scanned in batches, which may read this many records beyond the last hit. */
enum { HIT_PADDING = 9 };

typedef struct {
    float x, pad_height, pad_width;
    float steps_per_cm;
    float half_width; /* from the row's middle to the centre of its first pad */
    float slack;      /* how much of the distortion left at the innermost row is expected here */
} RowGeometry;

typedef struct {
    RowGeometry rows[TPC_ROWS];
    float cos_alpha[TPC_SECTORS], sin_alpha[TPC_SECTORS], alpha[TPC_SECTORS];
} Geometry;

/* A cluster as the search reads it, in one load; prepare/hit.h has the bits. */
typedef struct __attribute__((aligned(8))) {
    int32_t when, where;
} Hit;

/* A run of mutual links. */
typedef struct {
    int32_t hit;
    int16_t plane, rows;
    int32_t length; /* the hits that were free when last counted; 0 once it has been followed */
} LinkChain;

/* The first, middle and last free hit of a chain. */
typedef struct {
    int32_t hit[3], row[3], sector;
    int32_t chain_hit; /* hit[0] as the links know it */
} Seed;

/* What a track has in one pad row. */
typedef struct __attribute__((aligned(8))) {
    int32_t hit; /* or NONE */
    int32_t info;
} Slot;

/* Slot.info. Its top 12 bits name two more hits of the row, by their distance from `hit` in the sorted order. */
enum {
    SLOT_SECTOR = 63,
    SLOT_STEEP = 1 << 6,     /* at high inclination: it does not update the fit */
    SLOT_SPLIT = 1 << 7,     /* the two others are parts of the same crossing; if clear, they are runners-up */
    SLOT_FITTED = 1 << 8,    /* it updated the last fit */
    SLOT_REJECTED = 1 << 9,  /* listed, but no longer on the track */
    SLOT_LOST = 1 << 10,     /* a better track has it */
    SLOT_DOUBTFUL = 1 << 11, /* until the last fit: it fits little better than a chance hit would */
    SLOT_OUTLIER = 1 << 11,  /* from the last fit on: that fit rejected it */
    SLOT_BLURRED = 1 << 12,  /* wider than the track's other clusters, as if merged, or at the edge of the row */
    SLOT_SLANT_SHIFT = 13,   /* 7 bits: path length over pad height, as a float's exponent and top 5 bits */
    SLOT_SLANT = 127 << SLOT_SLANT_SHIFT,
    SLOT_OTHERS_SHIFT = 20,
    SLOT_OTHER_BITS = 6,
    SLOT_OTHERS = 2
};

enum { TRACK_TIMED = 1, TRACK_RETRIED = 2 };

/* A stretch of a particle's path on which the pad row only rises. It has one slot for each of its rows. */
typedef struct {
    int32_t slots; /* row r is at slots + r in the pool */
    int32_t first_row, last_row;
    int32_t hits;  /* rows with a hit; 0 for a track that was removed */
    int32_t time0; /* the collision's tick; a guess unless TRACK_TIMED */
    int32_t flags;
    float score; /* log-likelihood of its hits against chance */
} Track;

/* An end nearer than this to the first or last row has nothing to merge with. */
enum { OPEN_END_ROWS = 4 };

typedef struct {
    Track *at;
    Slot *slots;
    int32_t count, capacity, slots_used, slot_capacity;
} TrackSet;

typedef struct {
    float x, param[5], cov[15];
    int32_t sector;
} StoredState;

typedef struct {
    StoredState inner, outer; /* at the first and last fitted hit */
    StoredState reference;    /* the inner one moved to the reference x, where that works */
    float chi2, dedx_total, dedx_peak;
    int32_t ndf;
} TrackFit;

/* One end of a track, in global coordinates and heading outward. */
typedef struct {
    float x, y, heading_x, heading_y, tgl, curvature;
    int32_t time, row, sector;
} TrackEnd;

/* Where a looper's leg, if continued, is farthest from or nearest to the beam line. */
typedef struct {
    float centre_x, centre_y, radius; /* the radius is signed like the curvature */
    float climb;                      /* |tan(lambda)| */
    float vagueness;                  /* relative error of the radius */
    float distance;                   /* along the circle, from the leg's end */
    int32_t time, leg_time;           /* here, and at the middle of the leg */
    int32_t group;                    /* only turns of one group can meet; NONE if the leg has no such turn */
} Turn;

/* The bits of each kind of sort key. A place key is a group, which stands for a place, and then a time. */
enum {
    SEED_KEY_BITS = 46,
    QUALITY_KEY_BITS = 16,
    ROWS_KEY_BITS = 32,
    REGION_KEY_BITS = 16,
    PLACE_TIME_BITS = 26,
    PLACE_KEY_BITS = 35
};

/* Counters that the host reads. */
typedef struct {
    uint64_t slots;
    int32_t appended, faults;
} Counters;

#endif
