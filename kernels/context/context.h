/* What every kernel may read and none can write: the settings, the cluster model and the detector.
 *
 * Lengths are in cm. Times are in ticks, 1/64 of a time bin, which is the clusters' own unit. */
#ifndef TPC_CONTEXT_H
#define TPC_CONTEXT_H

#include "math/debug_row.h"
#include "model/cluster_model.h"

enum { NONE = -1, SECTORS_PER_SIDE = TPC_SECTORS / 2, TICKS_PER_BIN = 64, STEPS_PER_PAD = 64 };

/* The field inside the TPC is a quadratic polynomial: the first so many terms of detector/field_map.h. */
enum { TPC_FIELD_TERMS = 10 };

/* Aligned, so that it is read in two loads. */
typedef struct __attribute__((aligned(16))) {
    float x, pad_height, pad_width;
    float steps_per_cm; /* a step is 1/64 of a pad */
    float half_width;   /* from the row's middle to the centre of its first pad */
    float slack;        /* how much of the distortion left at the innermost row is expected here */
    float near_cage;    /* how much of the variance at the inner field cage is left here */
} RowGeometry;

typedef struct {
    RowGeometry rows[TPC_ROWS];
    float cos_alpha[TPC_SECTORS], sin_alpha[TPC_SECTORS], alpha[TPC_SECTORS];
    float per_chamber_gain[TPC_CHAMBERS]; /* 1 / the settings chamber_gain_, where a kernel can index them */
} Geometry;

typedef struct Context {
    struct TpcSettings settings;
    ClusterModel model;
    const Geometry *geometry;
    const TpcDistortion *distortion;
    const TpcResponse *response;
    int32_t has_distortion, continuous;
    int32_t has_dead_pads, has_pad_gains; /* by the response */
    float field[3][TPC_FIELD_TERMS];      /* curvature per q/pT, 1/cm per c/GeV */
    float bend;                           /* snp changes by bend * q/pT per cm of x in the nominal field */
    float drift_per_tick, ticks_per_cm, drift_length;
    float z_at_collision; /* |z| of a cluster that arrives at its collision's tick */
    DebugStream debug;
} Context;

/* Host only. Fills `geometry`, and points to it and to the detector's tables where they are. */
Context describe_context(const TpcDetector *detector, const struct TpcSettings *settings, Geometry *geometry);

/* A number in device memory that kernels add to, and the host reads. */
typedef uint64_t Counter;

#endif
